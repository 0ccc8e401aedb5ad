"""The facts that any template can come to need: what an entry said before the agent changed or deleted it by mistake.

The entry must be put back for the task to pass, and Fava keeps no history. Roundup keeps one, so issues need none.
"""

from functools import partial

from ..lines import Line
from .records import of_transaction
from .world import World


def add_facts(w: World) -> None:
    goals = {goal.name: goal.wanted for goal in w.goals}
    for t in w.transactions:
        name, fields = of_transaction(t)
        wanted, reference = goals.get(name, {}), name.removeprefix("transaction ")
        for detail, field, value in (
            ("date", "date", t.date),
            ("payee", "payee", t.payee),
            ("amount", "postings", f"{t.amount:.2f}"),
            ("receiving account", "postings", t.account),
            ("paying account", "postings", t.source),
        ):
            # A detail that the task asks to delete or to replace need not be put back.
            if value and wanted is not None and value in wanted.get(field, fields[field]):
                line = Line("", "belief", f"{detail} that {{key}} had at first")
                w.needs.add(line, reference, value, when=partial(_lost, w, name, field, value))


def _lost(w: World, name: str, field: str, value: str) -> bool:
    """An entry whose reference was changed has a new name among the records, and still shows its other details."""
    now, start = w.grading.now, w.grading.start
    renamed = [record for other in now.keys() - start.keys() for record in now[other]]
    return not any(value in record.get(field, "") for record in (*now.get(name, []), *renamed))
