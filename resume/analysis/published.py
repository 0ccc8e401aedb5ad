"""Our controls beside the success rates that papers report, to check a reproduction before comparing."""

from collections.abc import Iterable, Sequence

from resume.analysis.leaderboard import Row
from resume.analysis.tables import EMPTY, Table, by_group, caveats, describe, estimate, number
from resume.study import Published


def published_tables(rows: Iterable[Row], published: Sequence[Published]) -> list[Table]:
    tables = []
    for group, members in by_group(row for row in rows if row.cut == "all" and published).items():
        cells = []
        for row in members:
            ours = [row.memory, estimate(row.control_sr, row.control_low, row.control_high), str(row.tasks)]
            theirs = [[number(p.success, ".3f"), p.model, p.source] for p in published if p.memory == row.memory]
            cells += [[*ours, *each] for each in theirs or [[EMPTY] * 3]]
        header = ["Format", "Ours [95%]", "Tasks", "Published", "Its model", "Source"]
        notes = ["Success of the control. The rates are comparable only with the same model and the same tasks."]
        tables.append(Table(f"Alignment: {describe(group)}", header, cells, notes, caveats(group)))
    return tables
