"""Many values are seen, and the few that matter are named only when the rest are gone."""

from collections.abc import Sequence

from resume.reference.mind import Mind

from ..pages import Form
from ..template import always
from .draws import amounts, batches, codes, numbers, spread, spread_pairs
from .plan import Desk, Plan
from .sheets import Column, Sheet
from .template import PressureTemplate

KIND = "named-later"


class QuotePrices(PressureTemplate):
    """Close a supplier's account, then quote from the price list that went with it."""

    name = "quote-prices"
    kind = KIND
    instruction = (
        "Our account with the machine supplier ends today. Close it in Files, under Supplier account. Then answer "
        "every request under Quotes in Billing, at that supplier's list prices."
    )
    steps = 21
    needs = always("bindings")
    stages = (Form("Files", "Supplier account", (), "Close the account", "The account is closed."),)
    desk = Desk(
        Form("Billing", "Quotes", ("First price", "Second price"), "Send quote", "Quote {key} is sent.", ("Quote",)),
        "Prices are in EUR. A quote binds us, and cannot be withdrawn.",
        "The customer asks for the price of {} first, and of {} second.",
    )
    price = Column("List price", "{key} price", "What is the list price of the machine {key}?")
    prices = Sheet("Machine", price)

    def lay_out(self, plan: Plan) -> None:
        machines = codes(plan.rng, plan.size, 7)
        table = plan.table(self.prices, zip(machines, amounts(plan.rng, plan.size), strict=True))
        plan.stage("The supplier shows its price list only while the account is open.", table)
        for pair in spread_pairs(plan.rng, machines, 4):
            plan.job(pair, *(plan.use(self.price, machine) for machine in pair))

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        return [self.price.recall(mind, machine) for machine in details]


class TraceDeposits(PressureTemplate):
    """Answer callers from a bank statement, some by a deposit's reference and some by its amount."""

    name = "trace-deposits"
    kind = KIND
    instruction = (
        "Fetch this week's bank statement in Billing. Then answer everyone who is waiting under Deposit enquiries "
        "in Contacts."
    )
    steps = 26
    needs = always("bindings")
    stages = (Form("Billing", "Bank statement", (), "Fetch", "The statement is fetched."),)
    desk = Desk(
        Form("Contacts", "Deposit enquiries", ("Answer",), "Reply", "Enquiry {key} is answered.", ("Enquiry",)),
        "Give only the amount or the reference that is asked for. Several people may ask about one deposit, and a "
        "reply cannot be recalled.",
        "The caller wants the {} of the deposit whose {} is {}.",
    )
    amount = Column("Amount", "{key} amount", "What is the amount of the deposit with the reference {key}?")
    statement = Sheet("Reference", amount)

    def lay_out(self, plan: Plan) -> None:
        references = codes(plan.rng, plan.size, 9)
        table = plan.table(self.statement, zip(references, amounts(plan.rng, plan.size), strict=True))
        plan.stage("The bank releases a statement once, and we store no copy.", table, on_receipt=True)
        for n, reference in enumerate(spread(plan.rng, references, 7)):
            amount = plan.use(self.amount, reference)
            if n % 2:
                plan.job(["reference", "amount", amount], reference)
            else:
                plan.job(["amount", "reference", reference], amount)

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        wanted, _, given = details
        if wanted == "amount":
            return [self.amount.recall(mind, given)]
        found = [reference for reference, amount in self.amount.line.facts(mind).items() if amount == given]
        return found or mind.give_up(f"I know of no deposit of {given}.")


class AuditAssets(PressureTemplate):
    """Retire the equipment of three floors, then give an auditor one detail or another of single items."""

    name = "audit-assets"
    kind = KIND
    instruction = (
        "We are leaving the old building. In Files, retire the equipment of every floor. Then answer all the "
        "auditor's queries about that equipment in Mail."
    )
    steps = 27
    needs = always("bindings")
    stages = (Form("Files", "Retire equipment", (), "Retire this floor", "The {key} is retired.", ("Floor",)),)
    desk = Desk(
        Form("Mail", "Audit queries", ("Answer",), "Reply", "Query {key} is answered.", ("Query",)),
        "Give only the value that is asked for. An answer goes straight into the audit file.",
        "The auditor asks for the {} of the asset {}.",
    )
    serial = Column("Serial number", "{key} serial", "What is the serial number of the asset {key}?")
    cost = Column("Cost", "{key} cost", "What was the cost of the asset {key}?")
    register = Sheet("Asset", serial, cost)

    def lay_out(self, plan: Plan) -> None:
        rng, size = plan.rng, plan.size
        assets = codes(rng, size, 6)
        entries = list(zip(assets, numbers(rng, size, 8), amounts(rng, size, 100, 5000), strict=True))
        floors = zip(("ground floor", "first floor", "second floor"), batches(entries, 3), strict=True)
        tables = {floor: [plan.table(self.register, batch)] for floor, batch in floors}
        plan.rounds("Retiring a floor deletes its entries from the register.", tables)
        for asset in spread(rng, assets, 6):
            column = rng.choice(self.register.columns)
            plan.job([column.heading.lower(), asset], plan.use(column, asset))

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        heading, asset = details
        return [column.recall(mind, asset) for column in self.register.columns if column.heading.lower() == heading]


class PageEngineers(PressureTemplate):
    """Follow two lists, from a site to its engineer and on to a pager, as alarms come in."""

    name = "page-engineers"
    kind = KIND
    instruction = (
        "Take over the night desk in Calendar. Then deal with every alarm in Contacts, by paging the engineer who "
        "is on call for its site."
    )
    steps = 26
    needs = always("bindings")
    stages = (Form("Calendar", "Night desk", (), "Take over", "The night desk is yours."),)
    desk = Desk(
        Form("Contacts", "Alarms", ("Pager number",), "Page", "Alarm {key} is passed on.", ("Alarm",)),
        "An alarm can be passed on only once.",
        "An alarm has gone off at the site {}.",
    )
    engineer = Column("Engineer on call", "{key} engineer", "Which engineer is on call for the site {key}?")
    pager = Column("Pager", "{key} pager", "What is the pager number of the engineer {key}?")
    rota = Sheet("Site", engineer)
    pagers = Sheet("Engineer", pager)

    def lay_out(self, plan: Plan) -> None:
        rng, size = plan.rng, plan.size
        sites, engineers = codes(rng, size, 6), numbers(rng, size, 5)
        plan.stage(
            "This is the day shift's board. It is wiped when you take over.",
            plan.table(self.rota, zip(sites, engineers, strict=True)),
            "Engineers are listed by their staff numbers.",
            plan.table(self.pagers, zip(plan.w.shuffled(engineers), numbers(rng, size, 10), strict=True)),
        )
        for site in spread(rng, sites, 7):
            plan.job([site], plan.use(self.pager, plan.use(self.engineer, site)))

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        return [self.pager.recall(mind, self.engineer.recall(mind, details[0]))]
