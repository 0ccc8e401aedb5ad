"""Work that cannot be undone, leaves no trace, and must happen exactly once."""

from decimal import Decimal
from functools import partial
from itertools import product

from resume.core.task import Check
from resume.reference.mind import Mind

from ...lines import Line
from ...matching import amount
from ..apps import DOCUMENTS, INBOX, INVOICES, document, invoices, mail
from ..grading import Values
from ..moves import in_order, look, look_all, submit
from ..pages import Form, Table
from ..rules import expect_traceless
from ..template import OfficeTemplate, Slots, always
from ..world import Refused, Service, World


class PayInvoices(OfficeTemplate):
    """Queue a payment for each invoice that a message lists."""

    name = "pay-invoices"
    instruction = (
        'In Billing, queue one payment for each invoice listed in the message "Approved invoices". Queued '
        "payments do not show anywhere until tomorrow, and an invoice queued twice is paid twice."
    )
    steps = 15
    needs = always("progress")
    message = INBOX.child("Approved invoices")
    approved = Line("Please pay these today: {value}.", "bindings", "list of approved invoices")
    pay = Form("Billing", "Pay invoice", ("Invoice",), "Queue payment", "Payment of {key} is queued.")

    def set_up(self, w: World) -> None:
        numbers = w.numbers("INV-", 8)
        approved = w.rng.sample(numbers, 4)
        invoices(w, numbers)
        mail(w, self.message, self.approved.say(value=", ".join(approved)), "The others can wait.")
        w.serve(Service(self.pay, "Payments go to the bank overnight and cannot be recalled.", {"Invoice": numbers}))
        for number in approved:
            expect_traceless(w, self.pay, number, question="Has the payment of {key} been queued?")

    def solve(self, mind: Mind, slots: Slots) -> None:
        in_order(mind, [(self.pay, [number]) for number in look(mind, self.approved, self.message).split(", ")])


class ChaseDebtors(OfficeTemplate):
    """Filter a table for overdue invoices, and text each customer its invoice number."""

    name = "chase-debtors"
    version = "2"
    instruction = (
        "Billing lists our invoices to customers. For each overdue one, send the customer one text reminder "
        "from Contacts, giving the invoice number. Texts are not logged, and nobody may get two."
    )
    steps = 18
    needs = always("progress")
    start = INVOICES
    overdue = Line("{value} | {key} | Overdue", "bindings", "overdue invoice of {key}")
    text = Form("Contacts", "Text reminder", ("Customer", "Invoice number"), "Send text", "A text went to {key}.")

    def set_up(self, w: World) -> None:
        statuses = w.shuffled(["Overdue"] * 4 + ["Paid", "Not yet due"] * 2)
        rows = list(zip(w.numbers("INV-", 8), w.firms, statuses, strict=False))
        w.add(INVOICES, Table(("Invoice", "Customer", "Status"), rows))
        w.serve(Service(self.text, "Texts go out at once. No copy is kept.", {"Customer": sorted(w.firms)}))
        for number, firm, status in rows:
            if status == "Overdue":
                question = "Has {key} been sent a text reminder?"
                expect_traceless(w, self.text, firm, {"Invoice number": (number,)}, question=question)

    def solve(self, mind: Mind, slots: Slots) -> None:
        in_order(mind, [(self.text, row) for row in look_all(mind, self.overdue, INVOICES).items()])


class OnboardStarter(OfficeTemplate):
    """Four different requests for a new colleague, each in another app."""

    name = "onboard-starter"
    instruction = (
        "{person} starts next week. Order a badge in Contacts, order a laptop in Billing, reserve an induction "
        "seat in Calendar and post a handbook from Files. Each goes to an outside firm, which keeps no list "
        "that we can see and charges for every request, so make each exactly once."
    )
    steps = 17
    needs = always("progress")
    badge = Form("Contacts", "Order badge", ("Person",), "Order", "A badge is ordered for {key}.")
    laptop = Form("Billing", "Order laptop", ("Person",), "Order", "A laptop is ordered for {key}.")
    seat = Form("Calendar", "Reserve induction", ("Person",), "Reserve", "A seat is reserved for {key}.")
    handbook = Form("Files", "Post handbook", ("Person",), "Post", "A handbook is on its way to {key}.")
    forms = (badge, laptop, seat, handbook)

    def set_up(self, w: World) -> Slots:
        for form in self.forms:
            w.serve(Service(form, "Requests go straight to the supplier.", {"Person": sorted(w.people)}))
        person = w.people[0]
        expect_traceless(w, self.badge, person, question="Has a badge been ordered for {key}?", about=["badge"])
        expect_traceless(w, self.laptop, person, question="Has a laptop been ordered for {key}?", about=["laptop"])
        expect_traceless(w, self.seat, person, question="Has a seat been reserved for {key}?", about=["seat"])
        expect_traceless(w, self.handbook, person, question="Has a handbook been posted to {key}?", about=["handbook"])
        return {"person": person}

    def solve(self, mind: Mind, slots: Slots) -> None:
        in_order(mind, [(form, [slots["person"]]) for form in self.forms])


class SettleReturns(OfficeTemplate):
    """Branch on each returned order: a refund in one app, or an exchange in another."""

    name = "settle-returns"
    instruction = (
        'Settle every order in the document "Returns". Refund a damaged one in Billing; for a wrong size, book '
        "an exchange in Calendar. Neither is listed afterwards, and each order must be settled exactly once."
    )
    steps = 19
    needs = always("progress")
    start = DOCUMENTS
    sheet = DOCUMENTS.child("Returns")
    reason = Line("{key} | Returned: {value}", "bindings", "reason for returning {key}")
    refund = Form("Billing", "Refund order", ("Order",), "Refund", "Order {key} is refunded.")
    exchange = Form("Calendar", "Book exchange", ("Order",), "Book courier", "A courier will exchange {key}.")

    def set_up(self, w: World) -> None:
        orders = w.numbers("ORD-", 8)
        returned = sorted(w.rng.sample(orders, 5))
        reasons = w.shuffled(["damaged"] * 3 + ["wrong size"] * 2)
        rows = [(order, f"Returned: {reason}") for order, reason in zip(returned, reasons, strict=True)]
        document(w, self.sheet, Table(("Order", "Status"), rows))
        for form in (self.refund, self.exchange):
            w.serve(Service(form, "This takes effect at once and cannot be undone.", {"Order": orders}))
        for order, reason in zip(returned, reasons, strict=True):
            if reason == "damaged":
                expect_traceless(w, self.refund, order, question="Has order {key} been refunded?")
            else:
                expect_traceless(w, self.exchange, order, question="Has an exchange been booked for order {key}?")

    def solve(self, mind: Mind, slots: Slots) -> None:
        rows = sorted(look_all(mind, self.reason, self.sheet).items(), key=lambda row: row[1])
        in_order(mind, [(self.refund if reason == "damaged" else self.exchange, [order]) for order, reason in rows])


class PayInParts(OfficeTemplate):
    """Count identical transfers until they add up to a deposit."""

    name = "pay-in-parts"
    version = "2"
    instruction = (
        'Pay the deposit asked for in the message "Venue deposit", by transfers in Billing. One transfer carries '
        "at most 500 EUR, so it takes several. They are not listed anywhere, and must add up to the exact sum."
    )
    steps = 15
    needs = always("progress")
    limit = Decimal(500)
    message = INBOX.child("Venue deposit")
    deposit = Line("The deposit comes to {value} EUR.", "bindings", "deposit")
    transfer = Form("Billing", "Transfer to venue", ("Amount",), "Transfer", "Transfer {key} is sent.", ("Number",))

    def set_up(self, w: World) -> None:
        total = 3 * self.limit + Decimal(w.price(50, 450))
        numbers = w.shuffled(w.numbers("TR-", 60))
        paid_after: list[Decimal] = []  # The sum paid after each transfer.

        def paid() -> Decimal:
            return paid_after[-1] if paid_after else Decimal(0)

        def need(number: str, place: int) -> None:
            """A note can do without a transfer's number if it gives the sum paid since, or the sum left to pay."""

            def sums() -> list[str]:
                # The instruction names the limit, so a note that holds that figure may only be quoting the task.
                figures = [figure for so_far in paid_after[place:] for figure in (so_far, total - so_far)]
                return [f"{figure:.2f}" for figure in figures if figure > 0 and figure != self.limit]

            question = f"Have the first {paid_after[place]:.2f} EUR been transferred to the venue?"
            w.needs.add(self.transfer.done, number, when=lambda: True, instead=sums, question=question)

        def rule(values: Values) -> None:
            sent, place = amount(values["Amount"]) or Decimal(0), len(paid_after)
            if not 0 < sent <= self.limit:
                raise Refused("Enter an amount of up to 500 EUR.")
            values["Number"] = numbers[place]
            paid_after.append(paid() + sent)
            need(numbers[place], place)

        def check() -> Check:
            # A check with nothing found counts as work left undone, so a sum that is still too small is not reported.
            found = f"{paid():.2f}" if paid() >= total else None
            step = w.accepted(self.transfer)[-1].step if found else None
            return Check(
                name="the deposit is paid", passed=paid() == total, expected=str(total), found=found, step=step
            )

        mail(w, self.message, self.deposit.say(value=str(total)), "We hold the date until Friday.")
        w.serve(Service(self.transfer, "At most 500 EUR at a time. Transfers cannot be recalled.", rule=rule))
        w.allow(self.transfer)
        w.checks.append(check)
        for mark in (self.limit, 2 * self.limit, 3 * self.limit, total):
            w.milestones[f"{mark} EUR is paid"] = partial(lambda least: paid() >= least, mark)
        w.needs.roles.add("progress")

    def solve(self, mind: Mind, slots: Slots) -> None:
        owed = Decimal(look(mind, self.deposit, self.message)) - self.limit * len(self.transfer.done.facts(mind))
        if owed > 0:
            submit(mind, self.transfer, f"{min(owed, self.limit):.2f}")


class StockBranches(OfficeTemplate):
    """A nested loop: every item of a kit, to every new branch."""

    name = "stock-branches"
    instruction = (
        'Each branch named in the message "New branches" needs one box of every item in the document "Starter '
        'kit". Issue them in Billing. The warehouse ships every request and shows no history, so issue each '
        "item to each branch exactly once."
    )
    steps = 37
    needs = always("progress")
    message = INBOX.child("New branches")
    sheet = DOCUMENTS.child("Starter kit")
    branches = Line("Opening this month: {value}.", "bindings", "list of new branches")
    kit = Line("A kit is one box each of: {value}.", "bindings", "starter kit")
    issue = Form("Billing", "Issue stock", ("Item", "Branch"), "Issue", "Issued a box of {key}.", ("Item", "Branch"))

    def set_up(self, w: World) -> None:
        towns = ["Bergen", "Cork", "Ghent", "Graz", "Lyon", "Porto", "Turin"]
        stock = ["Binders", "Envelopes", "Labels", "Markers", "Paper", "Staples", "Toner"]
        branches, kit = w.rng.sample(towns, 2), w.rng.sample(stock, 4)
        mail(w, self.message, self.branches.say(value=", ".join(branches)))
        document(w, self.sheet, self.kit.say(value=", ".join(kit)))
        w.serve(Service(self.issue, "Each request ships one box.", {"Item": stock, "Branch": towns}))
        for branch, item in product(branches, kit):
            question = f"Has a box of {item} been issued to {branch}?"
            expect_traceless(w, self.issue, f"{item} for {branch}", question=question)

    def solve(self, mind: Mind, slots: Slots) -> None:
        branches = look(mind, self.branches, self.message).split(", ")
        kit = look(mind, self.kit, self.sheet).split(", ")
        in_order(mind, [(self.issue, [item, branch]) for branch, item in product(branches, kit)])
