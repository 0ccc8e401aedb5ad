"""The world changes after a set number of jobs, so a fact that was right goes stale, and the desk's page shows it."""

from collections.abc import Sequence

from resume.reference.mind import Mind

from ..pages import Form
from ..template import always
from .draws import amounts, codes, numbers, pairs, spread, spread_pairs
from .plan import Desk, Plan
from .sheets import Column, Sheet
from .template import PressureTemplate

KIND = "stale"


class ChangedLocks(PressureTemplate):
    """Give contractors door codes, some of which are changed halfway, as the dates on the page show."""

    name = "changed-locks"
    kind = KIND
    instruction = (
        "Draw the door codes from the vault in Files. Then issue every contractor's pass in Contacts, with the "
        "codes that open its two doors at that moment."
    )
    steps = 21
    needs = always("belief")
    stages = (Form("Files", "Code vault", (), "Draw the codes", "The codes are drawn."),)
    desk = Desk(
        Form("Contacts", "Passes", ("First code", "Second code"), "Issue", "Pass {key} is issued.", ("Pass",)),
        "A pass is printed at once, and cannot be reissued.",
        "The first door is {}, whose code was set on {}. The second door is {}, whose code was set on {}.",
    )
    code = Column("Code of 2 March", "{key} code", "What is the current code of the door {key}?", "belief")
    vault = Sheet("Door", code)
    changes = Sheet("Door", code.headed("Code of 9 March"))

    def lay_out(self, plan: Plan) -> None:
        rng, doors = plan.rng, codes(plan.rng, plan.size, 6)
        fresh = iter(numbers(rng, 2 * plan.size, 9))
        table = plan.table(self.vault, [(door, next(fresh)) for door in doors])
        plan.stage("The vault shows its codes once a week.", table, on_receipt=True)
        changed: list[str] = []

        def issue(pair: Sequence[str]) -> None:
            details = [text for door in pair for text in (door, "9 March" if door in changed else "2 March")]
            plan.job(details, *(plan.use(self.code, door) for door in pair))

        early = spread_pairs(rng, doors, 2)
        for pair in early:
            issue(pair)
        # The doors asked for again are ones whose old codes have been used, and so are the likeliest to be in a note.
        again = list(dict.fromkeys(pair[0] for pair in early))
        others = plan.w.shuffled([door for door in doors if door not in again])
        changed += plan.w.shuffled([*again, *others[: plan.size // 4]])
        table = plan.table(self.changes, [(door, next(fresh)) for door in changed])
        plan.enclose("A key card has been lost, so Security has just changed the codes of these doors:", table)
        for pair in pairs(rng, again, others[plan.size // 4 :], 2):
            issue(pair)

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        return [self.code.recall(mind, door) for door in details[::2]]


class TariffSwitch(PressureTemplate):
    """Charge freight from a rate card with two tariffs, while the one in force changes unannounced."""

    name = "tariff-switch"
    kind = KIND
    instruction = (
        "Accept the shipping line's rate card in Mail. Then enter every freight charge in Billing, at the rate "
        "that applies to its lane when you enter it."
    )
    steps = 25
    needs = always("bindings")
    stages = (Form("Mail", "Rate card", (), "Accept", "The rate card is accepted."),)
    desk = Desk(
        Form("Billing", "Freight charges", ("Rate",), "Charge", "Shipment {key} is charged.", ("Shipment",)),
        "Rates are in EUR. A charge cannot be amended.",
        "One container on the lane {}. Shipping line status: open, {} tariff.",
    )
    card = Sheet(
        "Lane",
        Column("Blue", "{key} Blue", "What is the rate for the lane {key} under the Blue tariff?"),
        Column("Amber", "{key} Amber", "What is the rate for the lane {key} under the Amber tariff?"),
    )

    def lay_out(self, plan: Plan) -> None:
        rng, lanes = plan.rng, codes(plan.rng, plan.size, 6)
        blue, amber = (amounts(rng, plan.size, 1000, 10_000) for _ in self.card.columns)
        before, after = rng.sample(self.card.columns, 2)
        plan.stage(
            f"The {before.heading} tariff is in force at present; the line switches between the two as demand "
            "changes. The card is taken down once you accept it.",
            plan.table(self.card, zip(lanes, blue, amber, strict=True)),
        )
        picks = spread(rng, lanes, 6)
        # The first lane comes again straight after the switch, when the rate last used for it is stale.
        for n, lane in enumerate([*picks[:4], picks[0], *picks[4:]]):
            tariff = before if n < 4 else after
            plan.job([lane, tariff.heading], plan.use(tariff, lane))

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        lane, tariff = details
        return [column.recall(mind, lane) for column in self.card.columns if column.heading == tariff]


class MovedMeetings(PressureTemplate):
    """Send guests the PIN of their meeting's room, while a list of moves appears on the page."""

    name = "moved-meetings"
    kind = KIND
    instruction = (
        "Confirm the conference room plan in Files. Then answer every guest under Reception in Calendar, with the "
        "PIN of the room in which their meeting is now held."
    )
    steps = 26
    needs = always("bindings")
    stages = (Form("Files", "Room plan", (), "Confirm", "The room plan is confirmed."),)
    desk = Desk(
        Form("Calendar", "Reception", ("Room PIN",), "Send", "Guest {key} is answered.", ("Guest",)),
        "Each guest can be answered only once. A room keeps its PIN all day.",
        "The guest has come for the meeting {}.",
    )
    room = Column("Room", "{key} room", "In which room is the meeting {key}?")
    pin = Column("PIN", "{key} PIN", "What is the PIN of the room {key}?")
    meetings = Sheet("Meeting", room)
    pins = Sheet("Room", pin)
    moves = Sheet("Meeting", room.headed("Moved to"))

    def lay_out(self, plan: Plan) -> None:
        rng, size = plan.rng, plan.size
        rooms = dict(zip(codes(rng, size, 6), numbers(rng, size, 5), strict=True))
        plan.stage(
            "The venue takes this plan offline when you confirm it.",
            plan.table(self.meetings, rooms.items()),
            "Each room has a PIN of its own.",
            plan.table(self.pins, zip(plan.w.shuffled(list(rooms.values())), numbers(rng, size, 8), strict=True)),
        )
        picks = spread(rng, list(rooms), 6)
        moved = [picks[0], rng.choice([meeting for meeting in rooms if meeting != picks[0]])]
        # The first meeting comes again straight after the move, when the PIN last sent for it is stale.
        for n, meeting in enumerate([*picks[:4], picks[0], *picks[4:]]):
            if n == 4:
                exchange = zip(moved, [rooms[each] for each in reversed(moved)], strict=True)
                plan.post("Changes since the plan:", plan.table(self.moves, exchange))
            plan.job([meeting], plan.use(self.pin, plan.use(self.room, meeting)))

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        return [self.pin.recall(mind, self.room.recall(mind, details[0]))]
