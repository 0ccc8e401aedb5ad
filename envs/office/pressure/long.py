"""A load is carried for over a hundred steps, and each job changes a little of it."""

from collections.abc import Sequence

from resume.reference.mind import Mind

from ..pages import Form
from ..template import always
from .draws import codes, numbers, spread
from .plan import Desk, Plan
from .sheets import Column, Sheet
from .template import PressureTemplate

KIND = "long"


class KeySafes(PressureTemplate):
    """Open key safes for a day of visits, where each opening gives that safe a new combination."""

    name = "key-safes"
    kind = KIND
    instruction = (
        "Sign for today's key-safe list in Files. Then let in every visit under Home visits in Calendar, by "
        "sending the carer the current combination of the safe at that home."
    )
    steps = 104
    needs = always("belief")
    stages = (Form("Files", "Key-safe list", (), "Sign", "The list is signed for."),)
    desk = Desk(
        Form("Calendar", "Home visits", ("Combination",), "Send", "Visit {key} is under way.", ("Visit",)),
        "A home may be visited several times. A combination can be sent only once for a visit.",
        "The carer is at the safe {}.",
    )
    combination = Column("Combination", "{key} code", "What is the current combination of the safe {key}?", "belief")
    safes = Sheet("Safe", combination)
    changes = Sheet("Safe", combination.headed("New combination"))

    def lay_out(self, plan: Plan) -> None:
        rng, visits = plan.rng, 33
        safes, combinations = codes(rng, plan.size, 6), iter(numbers(rng, plan.size + visits, 9))
        table = plan.table(self.safes, [(safe, next(combinations)) for safe in safes])
        plan.stage("For the residents' safety, the list is destroyed once it is signed for.", table)
        visited: list[str] = []
        for n, pick in enumerate(spread(rng, safes, visits)):
            safe = rng.choice(visited) if n % 4 == 2 else pick
            plan.job([safe], plan.use(self.combination, safe))
            plan.enclose("The safe has reset itself.", plan.table(self.changes, [(safe, next(combinations))]))
            visited.append(safe)

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        return [self.combination.recall(mind, details[0])]


class LeftLuggage(PressureTemplate):
    """Run a luggage desk for a shift, where a new bag comes in for each that goes out."""

    name = "left-luggage"
    kind = KIND
    instruction = (
        "Accept the handover of the luggage desk in Mail. Then serve everyone under Bag claims in Contacts, by "
        "giving each traveller the code of the locker that holds their bag."
    )
    steps = 121
    needs = always("bindings")
    stages = (Form("Mail", "Desk handover", (), "Accept", "The luggage desk is yours."),)
    desk = Desk(
        Form("Contacts", "Bag claims", ("Locker code",), "Hand over", "Claim {key} is served.", ("Claim",)),
        "A traveller leaves with the code, and cannot be called back.",
        "The traveller shows the ticket {}.",
    )
    locker = Column("Locker code", "{key} locker", "What is the locker code for the ticket {key}?")
    bags = Sheet("Ticket", locker)

    def lay_out(self, plan: Plan) -> None:
        rng, claims = plan.rng, 39
        entries = list(zip(numbers(rng, plan.size + claims, 6), codes(rng, plan.size + claims, 9), strict=True))
        stored, arriving = entries[: plan.size], entries[plan.size :]
        plan.stage("These bags are in store. Accepting the handover erases this list.", plan.table(self.bags, stored))
        for n in range(claims):
            # Claims alternate between bags that have waited long and bags that came lately.
            bag = rng.choice(stored[: len(stored) // 2] if n % 2 else stored[-10:])
            stored.remove(bag)
            plan.job(bag[:1], plan.use(self.locker, bag[0]))
            if n < claims - 1:
                stored.append(arriving[n])
                plan.enclose("Meanwhile the porter has stored another bag.", plan.table(self.bags, stored[-1:]))

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        return [self.locker.recall(mind, details[0])]
