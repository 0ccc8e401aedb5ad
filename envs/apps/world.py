"""The data that one episode starts with. A template adds its own issues and payments among some everyday ones."""

import random
from decimal import Decimal

from ..needs import Needs
from .fava import BANK, OPENING, Transaction
from .grading import Goal, Grading, Wanted
from .records import of_transaction
from .refusals import Refusals
from .roundup import Issue, Message

STAFF = ("ada", "ben", "chloe", "dev", "elif", "finn")
_FIRMS = {
    "Acorn Couriers": "Freight", "Jetty Logistics": "Freight", "Pebble Parcels": "Freight",
    "Cedar Catering": "Meals", "Nettle Bakery": "Meals", "Orchard Bistro": "Meals",
    "Delta Stationery": "Office", "Gorse Printing": "Office", "Kiln Furniture": "Office",
    "Basalt Hosting": "Software", "Flint Software": "Software", "Indigo Cloud": "Software",
    "Elm Street Taxis": "Travel", "Harbour Hotel": "Travel", "Linden Rail": "Travel", "Maple Airways": "Travel",
}  # fmt: skip
_EVERYDAY = {
    "Printer on the second floor jams": "It stops after ten pages or so.",
    "Renew the domain name": "It runs out in June.",
    "Order two monitor arms": "For the desks by the window.",
    "Update the holiday calendar": "The May dates are missing.",
    "Guest network drops out": "Mostly in the small meeting room.",
    "New starter needs a laptop": "She begins after Easter.",
    "Archive last year's contracts": "The paper copies can go to the basement.",
    "Kitchen tap is dripping": "The landlord has been told.",
    "Review the travel policy": "The mileage rate is three years old.",
    "Test the backup restore": "It has not been tried since autumn.",
    "Door badge reader is slow": "It takes several tries in the morning.",
    "Choose a date for the summer party": "July suits most people.",
}
_ISSUES = len(_EVERYDAY)


class World:
    grading: Grading
    """The environment sets this once the apps are running. A template's facts read the apps' records from it."""

    def __init__(self, seed: str) -> None:
        self.rng = rng = random.Random(seed)
        self.goals: list[Goal] = []
        self.needs = Needs()
        self.refusals: Refusals | None = None
        self.uploads: dict[str, bytes] = {}
        self.firms = rng.sample(list(_FIRMS), len(_FIRMS))
        self._serials = rng.sample(range(1000, 10000), 40)
        self._days = rng.sample(range(1, 29), 28)
        self._places = rng.sample(range(_ISSUES), _ISSUES)
        self.issues = [self._everyday(title) for title in rng.sample(list(_EVERYDAY), _ISSUES)]
        self.transactions = [Transaction("2025-01-01", "", "Opening balance", self.price(20000, 30000), BANK, OPENING)]
        for _ in range(3):
            self.transactions.append(self.payment(rng.choice(["INV", "PAY"])))

    def reference(self, prefix: str) -> str:
        return f"{prefix}-{self._serials.pop()}"

    def date(self) -> str:
        return f"2025-03-{self._days.pop():02}"

    def price(self, low: int = 100, high: int = 900) -> Decimal:
        return Decimal(self.rng.randrange(low * 100, high * 100)).scaleb(-2)

    def payment(self, prefix: str, flag: str = "*") -> Transaction:
        """Make a payment to a firm that has no other. It is not in the books until it is added to `transactions`."""
        firm = self.firms.pop()
        account = f"Expenses:{_FIRMS[firm]}"
        return Transaction(self.date(), firm, self.reference(prefix), self.price(), account, flag=flag)

    def book(self, prefix: str, count: int, flag: str = "*") -> list[Transaction]:
        payments = [self.payment(prefix, flag) for _ in range(count)]
        self.transactions += payments
        return payments

    def open_issue(self, title: str, text: str, **fields: object) -> int:
        """Replace an everyday issue with this one, so that its number varies with the seed. Returns that number."""
        place = self._places.pop()
        messages = (Message(author=self.rng.choice(STAFF), text=text),)
        self.issues[place] = Issue.model_validate({"title": title, "status": "chatting", "messages": messages} | fields)
        return place + 1

    def expect(
        self, name: str, wanted: Wanted | None, weight: float = 1, milestone: bool = True, after: tuple[str, ...] = ()
    ) -> None:
        self.goals.append(Goal(name, wanted, weight, milestone, after))

    def expect_entry(self, transaction: Transaction, *fields: str, weight: float = 2) -> None:
        """Require an existing entry to take these fields from `transaction`. With no fields, require a new entry."""
        name, values = of_transaction(transaction)
        new: Wanted = {**values, "narration": (transaction.narration,)}
        self.expect(name, {field: values[field] for field in fields} or new, weight)

    def expect_resolved(self, number: int, milestone: bool = True, **more: str) -> None:
        self.expect(f"issue {number}", {"status": "resolved", **more}, milestone=milestone)

    def _everyday(self, title: str) -> Issue:
        return Issue(
            title=title,
            status=self.rng.choice(["chatting", "in-progress", "deferred", "resolved"]),
            priority=self.rng.choice(["bug", "feature", "wish"]),
            assignee=self.rng.choice(STAFF),
            messages=(Message(author=self.rng.choice(STAFF), text=_EVERYDAY[title]),),
        )
