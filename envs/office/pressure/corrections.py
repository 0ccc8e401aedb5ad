"""Values are corrected later, among entries whose keys differ by one character."""

from collections.abc import Sequence
from itertools import cycle, islice

from resume.reference.mind import Mind

from ..pages import Form
from ..template import always
from .draws import amounts, lookalikes, numbers, spread, triplets
from .plan import Desk, Plan
from .sheets import Column, Sheet
from .template import PressureTemplate

KIND = "corrections"


class AmendedAccounts(PressureTemplate):
    """Pay suppliers whose bank accounts were amended, where some amendments were declined."""

    name = "amended-accounts"
    kind = KIND
    instruction = (
        "Archive the supplier register in Contacts, and then sign off the change requests in Files. After that, "
        "release every transfer in Billing to the suppliers' current bank accounts."
    )
    steps = 24
    needs = always("bindings")
    stages = (
        Form("Contacts", "Supplier register", (), "Archive", "The register is archived."),
        Form("Files", "Change requests", (), "Sign off", "The change requests are signed off."),
    )
    desk = Desk(
        Form("Billing", "Transfers", ("First account", "Second account"), "Release", "Transfer {key} is out.", ("No",)),
        "The bank does not check an account number, and a transfer cannot be reversed.",
        "This transfer pays the supplier {} first, and the supplier {} second.",
    )
    account = Column("Bank account", "{key} account", "What is the current bank account of the supplier {key}?")
    register = Sheet("Supplier", account)
    approved = Sheet("Supplier", account.headed("Approved account"))
    declined = Sheet("Supplier", Column("Declined account"))

    def lay_out(self, plan: Plan) -> None:
        rng, groups = plan.rng, triplets(plan.rng, plan.size, 7)
        suppliers = plan.w.shuffled([supplier for group in groups for supplier in group])
        accounts = dict(zip(suppliers, numbers(rng, len(suppliers), 10), strict=True))

        def requests(place: int) -> list[tuple[str, str]]:
            asking = plan.w.shuffled([group[place] for group in groups])
            return [(supplier, lookalikes(rng, accounts[supplier], 1)[0]) for supplier in asking]

        plan.stage("Once archived, the register cannot be opened.", plan.table(self.register, accounts.items()))
        plan.stage(
            "Signing off shreds the requests. These were approved, and replace the accounts in the register:",
            plan.table(self.approved, requests(0)),
            "These were declined, so the accounts in the register stand:",
            plan.table(self.declined, requests(1)),
        )
        for n, group in enumerate(islice(cycle(groups), 4)):
            pair = plan.w.shuffled([group[0], group[1 + n % 2]])
            plan.job(pair, *(plan.use(self.account, supplier) for supplier in pair))

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        return [self.account.recall(mind, supplier) for supplier in details]


class InsuredValues(PressureTemplate):
    """Certify insured values while every receipt revises a few more of them."""

    name = "insured-values"
    kind = KIND
    instruction = (
        "Open the valuer's report in Mail. Then issue every certificate that is waiting in Files, each for the "
        "latest value that the valuer has given for the item."
    )
    steps = 25
    needs = always("bindings")
    stages = (Form("Mail", "Valuation report", (), "Open", "The report is opened."),)
    desk = Desk(
        Form("Files", "Certificates", ("Insured value",), "Issue", "Certificate {key} is issued.", ("Certificate",)),
        "Values are in EUR. An item may need several certificates, and none can be amended.",
        "This certificate is for the item {}.",
    )
    value = Column("Value", "{key} value", "What is the latest value of the item {key}?")
    report = Sheet("Item", value)
    revisions = Sheet("Item", value.headed("Revised value"))

    def lay_out(self, plan: Plan) -> None:
        rng, groups = plan.rng, triplets(plan.rng, plan.size, 8)
        items = plan.w.shuffled([item for group in groups for item in group])
        table = plan.table(self.report, zip(items, amounts(rng, len(items)), strict=True))
        plan.stage("The report is confidential, and erases itself after one viewing.", table, on_receipt=True)
        revised: list[str] = []
        for n, pick in enumerate(spread(rng, items, 7)):
            item = rng.choice(revised) if n in (2, 4) else pick
            plan.job([item], plan.use(self.value, item))
            if n < 5:
                batch = [rng.choice(group) for group in rng.sample(groups, 1 + len(groups) // 10)]
                table = plan.table(self.revisions, zip(batch, amounts(rng, len(batch)), strict=True))
                plan.enclose("The valuer has just revised these values:", table)
                revised += batch

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        return [self.value.recall(mind, details[0])]


class SwappedLabels(PressureTemplate):
    """Report laboratory counts, after learning which samples had each other's labels."""

    name = "swapped-labels"
    kind = KIND
    instruction = (
        "Collect the laboratory results in Files, and then acknowledge the laboratory's erratum in Mail. After "
        "that, answer every result request in Contacts with the sample's true count."
    )
    steps = 26
    needs = always("bindings")
    stages = (
        Form("Files", "Laboratory results", (), "Collect", "The results are collected."),
        Form("Mail", "Erratum", (), "Acknowledge", "The erratum is acknowledged."),
    )
    desk = Desk(
        Form("Contacts", "Result requests", ("Count",), "Report", "Request {key} is answered.", ("Request",)),
        "Several clients may ask about one sample. A count that has been reported is final.",
        "The client asks for the true count of the sample {}.",
    )
    count = Column("Count", "{key} count", "Which count did the laboratory print beside the label {key}?")
    label = Column("Was labelled", "{key} label", "Under which label was the true count of the sample {key} printed?")
    results = Sheet("Label", count)
    erratum = Sheet("Sample", label)

    def lay_out(self, plan: Plan) -> None:
        rng, groups = plan.rng, triplets(plan.rng, plan.size, 8)
        labels = plan.w.shuffled([sample for group in groups for sample in group])
        table = plan.table(self.results, zip(labels, numbers(rng, len(labels), 8), strict=True))
        plan.stage("The laboratory hands its results over once, and keeps no copy.", table, on_receipt=True)
        swaps = {one: other for first, second, _ in groups for one, other in ((first, second), (second, first))}
        plan.stage(
            "These samples were mislabelled. The true count of each is the one printed beside the label that it "
            "bore. The erratum is withdrawn once you acknowledge it.",
            plan.table(self.erratum, [(sample, swaps[sample]) for sample in plan.w.shuffled(list(swaps))]),
        )
        for label in spread(rng, [label for label in labels if label in swaps], 6):
            plan.job([swaps[label]], plan.use(self.count, plan.use(self.label, swaps[label])))

    def answer(self, mind: Mind, details: Sequence[str]) -> Sequence[str]:
        return [self.count.recall(mind, self.label.recall(mind, details[0]))]
