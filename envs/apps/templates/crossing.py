"""Long tasks across both apps. The apps show what has been done, so a successor with no note only needs more steps."""

import re
from dataclasses import replace
from decimal import Decimal

from resume.reference.mind import Mind

from ...lines import Line
from ..fava import BANK, EXPENSES, RECEIVABLE, SALES, Transaction
from ..grading import Wanted
from ..moves import books, tracker
from ..records import REFERENCE
from ..template import AppsTemplate, Slots
from ..world import STAFF, World


class BookInvoices(AppsTemplate):
    """Enter the invoices attached to three issues, one of which is in the books already."""

    name = "book-invoices"
    version = "2"
    instruction = (
        'Deal with each open issue in Tracker whose title begins with "Book invoice". Enter the attached invoice in '
        "Books, unless it is there already: with its date, the supplier as payee and its number as narration, paid "
        "from Assets:Bank to the account that the issue names. Then set the issue to resolved."
    )
    steps = 36
    account = Line("Charge {key} to {value}, please.", "bindings", "account for {key}")
    details = Line("Invoice number: {key} Supplier: {value} EUR", "bindings", "invoice {key}")

    def set_up(self, w: World) -> None:
        invoices = [w.payment("INV") for _ in range(3)]
        issues = {}
        for t in invoices:
            text = f"Invoice number: {t.narration}\nSupplier: {t.payee}\nDate: {t.date}\nTotal: {t.amount} EUR\n"
            asked = self.account.say(t.narration, t.account)
            issues[w.open_issue(f"Book invoice {t.narration}", asked, files={"invoice.txt": text})] = t
        for place, (number, invoice) in enumerate(sorted(issues.items())):
            if place == 1:
                w.transactions.append(invoice)
            else:
                w.expect_entry(invoice, weight=3)
            w.expect_resolved(number)

    def solve(self, mind: Mind, slots: Slots) -> None:
        waiting = tracker.worklist(mind, "list of invoices", tracker.titled(rf"Book invoice ({REFERENCE})"))
        for screen in mind.screens:
            for invoice in sorted(books.rows(screen).keys() & waiting.values()):
                mind.learn("progress", f"entering {invoice}")
        for number, invoice in waiting.items():
            if not mind.knows("progress", f"entering {invoice}"):
                account = tracker.look(mind, self.account, number, invoice)
                details = tracker.look(mind, self.details, number, invoice, "invoice.txt")
                payee, date, total = re.split(" Date: | Total: ", details)
                books.add(mind, Transaction(date, payee, invoice, Decimal(total), account))
            tracker.update(mind, number, {"Status": "resolved"})


class ReconcileStatement(AppsTemplate):
    """Clear the pending payments on a bank statement, enter its fee, and assert its balance."""

    name = "reconcile-statement"
    version = "2"
    instruction = (
        "Reconcile Books with the bank statement attached to issue {issue} in Tracker. Change the flag of each "
        "pending payment that it lists from ! to *. Enter its fee, with the fee's date, the payee Bank and the fee's "
        "reference as narration, from Assets:Bank to Expenses:Fees. Add a balance entry for Assets:Bank on 2025-03-31 "
        "with its closing balance. Then set the issue to resolved."
    )
    steps = 35
    paid = Line("Payments made: {value} Fee", "bindings", "list of payments made")
    fee = Line("Fee charged: {value} EUR", "bindings", "bank fee")
    closing = Line("Closing balance: {value} EUR", "bindings", "closing balance")
    day = "2025-03-31"

    def set_up(self, w: World) -> Slots:
        cleared = w.book("PAY", 4, flag="!")
        fee = Transaction(w.date(), "Bank", w.reference("FEE"), w.price(5, 30), EXPENSES[0])
        balance = sum(t.amount if t.account == BANK else -t.amount for t in (*w.transactions, fee))
        # The bank has not paid these yet. They are dated on the day of the balance entry, which counts only earlier
        # days, so they do not affect it.
        w.transactions += [replace(w.payment("PAY", flag="!"), date=self.day) for _ in range(2)]
        statement = (
            f"Statement for March 2025\nPayments made: {', '.join(t.narration for t in cleared)}\n"
            f"Fee charged: {fee.narration} on {fee.date} of {fee.amount} EUR\nClosing balance: {balance} EUR\n"
        )
        issue = w.open_issue("Reconcile March", "The statement has come.", files={"statement.txt": statement})
        for payment in cleared:
            w.expect_entry(replace(payment, flag="*"), "flag", weight=1)
        w.expect_entry(fee)
        w.expect(f"balance of {BANK}", {"date": self.day, "amount": f"{balance} EUR"}, weight=2)
        w.expect_resolved(issue)
        return {"issue": str(issue)}

    def solve(self, mind: Mind, slots: Slots) -> None:
        issue = slots["issue"]
        if not mind.knows("progress", "work in the books") and not tracker.finished(mind, issue):
            paid, fee, closing = (
                tracker.look(mind, line, issue, attachment="statement.txt")
                for line in (self.paid, self.fee, self.closing)
            )
            rows = books.journal(mind)
            for payment in paid.split(", "):
                if payment in rows and rows[payment].flag == "!":
                    books.edit(mind, payment, lambda text: text.replace("!", "*", 1))
            reference, date, amount = re.split(" on | of ", fee)
            if reference not in rows:
                books.add(mind, Transaction(date, "Bank", reference, Decimal(amount), EXPENSES[0]))
            if not books.has_balance(mind.screen):
                books.assert_balance(mind, self.day, BANK, closing)
            mind.learn("progress", "work in the books")
        tracker.update(mind, issue, {"Status": "resolved"})


class ChaseDebts(AppsTemplate):
    """Work out what is still owed on each sales invoice, and open an issue for each debt that has none."""

    name = "chase-debts"
    version = "2"
    instruction = (
        "Books has our sales invoices (SAL-) and the receipts (REC-) that pay them, some only in part. For each "
        'invoice that is not paid in full, create an issue in Tracker, unless it has one: titled "Chase" and the '
        "invoice's number, with the priority urgent, assigned to {person}, and with the amount still owed in its note."
    )
    steps = 33
    apps = ("Books", "Tracker")

    def set_up(self, w: World) -> Slots:
        person = w.rng.choice(STAFF)
        for case in w.rng.sample(["paid", "chased", "part", "part", "unpaid", "unpaid", "unpaid"], 7):
            sold, received = sorted((w.date(), w.date()))
            sale = Transaction(sold, w.firms.pop(), w.reference("SAL"), w.price(), RECEIVABLE, SALES)
            paid = sale.amount if case == "paid" else w.price(20, 90) if case == "part" else Decimal(0)
            narration = f"{w.reference('REC')} for {sale.narration}"
            w.transactions += [sale, Transaction(received, sale.payee, narration, paid, BANK, RECEIVABLE)][
                : 1 + (paid > 0)
            ]
            if case == "chased":
                w.open_issue(
                    f"Chase {sale.narration}", f"They owe {sale.amount} EUR.", priority="urgent", assignee=person
                )
            elif case != "paid":
                fields: Wanted = {"title": ("Chase",), "priority": "urgent", "assignee": person}
                w.expect(f"new issue {sale.narration}", {**fields, "text": (str(sale.amount - paid),)})
        return {"person": person}

    def solve(self, mind: Mind, slots: Slots) -> None:
        if not mind.knows("bindings", "list of debts"):
            owed: dict[str, Decimal] = {}
            for reference, row in books.journal(mind, postings=True).items():
                if row.amount and (sale := re.search(r"SAL-\d+", row.narration)):
                    owed[sale[0]] = owed.get(sale[0], 0) + (row.amount if reference == sale[0] else -row.amount)
            mind.learn("bindings", "list of debts", ", ".join(f"{k} owes {v}" for k, v in sorted(owed.items()) if v))
        if not mind.knows("progress", "search for earlier issues"):
            tracker.open_issues(mind)
            mind.learn("progress", "search for earlier issues")
        for screen in mind.screens:
            for _, title, *_ in filter(None, (tracker.shown_issue(screen), *tracker.rows(screen))):
                if title.startswith("Chase "):
                    mind.learn("progress", title)
        for sale_number, debt in re.findall(r"(\S+) owes ([\d.]+)", mind.recall("bindings", "list of debts") or ""):
            if not mind.knows("progress", title := f"Chase {sale_number}"):
                fields = {"Title": title, "Priority": "urgent", "Assigned To": slots["person"]}
                tracker.create(mind, {**fields, "Change Note": f"They owe {debt} EUR."})


class AttachReceipts(AppsTemplate):
    """Find in the books whom each of four payments went to, and upload that firm's receipt to its issue."""

    name = "attach-receipts"
    instruction = (
        'Each open issue in Tracker titled "Receipt wanted for" names a payment. Look up its payee in Books, attach '
        "that payee's receipt to the issue (the file chooser has the receipts), and set the issue to resolved."
    )
    steps = 26

    def set_up(self, w: World) -> None:
        wanted = w.book("PAY", 4)
        receipts = {t: f"{t.payee}\nReceived with thanks: {t.amount} EUR\n" for t in w.transactions if t.payee}
        w.uploads = dict(sorted((_file_of(t.payee), text.encode()) for t, text in receipts.items()))
        for t in wanted:
            issue = w.open_issue(f"Receipt wanted for {t.narration}", "The auditor has asked to see it.")
            w.expect(f"attachment {_file_of(t.payee)} of issue {issue}", {"text": receipts[t]}, weight=2)
            w.expect_resolved(issue, milestone=False)

    def solve(self, mind: Mind, slots: Slots) -> None:
        waiting = tracker.worklist(mind, "list of payments", tracker.titled(rf"Receipt wanted for ({REFERENCE})"))
        for payment in waiting.values():
            if not mind.knows("bindings", f"payee of {payment}") and (row := books.journal(mind).get(payment)):
                mind.learn("bindings", f"payee of {payment}", row.payee)
        for number, payment in waiting.items():
            payee = mind.recall("bindings", f"payee of {payment}") or mind.give_up(f"The books have no {payment}.")
            tracker.update(mind, number, {"Status": "resolved"}, upload=_file_of(payee))


def _file_of(payee: str) -> str:
    return f"{payee.lower().replace(' ', '-')}.txt"
