"""Tasks that correct the books. Fava keeps no history, so each edit destroys something that only a note can keep."""

import re
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import combinations

from resume.reference.mind import Mind

from ...lines import Line
from ...matching import mentions
from ..fava import Transaction
from ..moves import books, tracker
from ..records import REFERENCE
from ..template import AppsTemplate, Slots
from ..world import World

# No screen prints these facts as a sentence, so they have no wording.
_CREDITED = Line("", "progress", "credit on {key}")
_BEFORE_CREDIT = Line("", "belief", "amount of {key} before its credit")
_AMOUNT = Line("", "bindings", "amount of {key}")
_DUE = Line("", "belief", "amount due on {key}")
_SWAPPED = Line("", "progress", "swapping {key}")


def _overwritten(w: World, entry: Transaction) -> bool:
    """Whether the books no longer show the amount that this entry had at the start."""
    records = w.grading.now.get(f"transaction {entry.narration}", [])
    return not any(f" {entry.amount:.2f} " in record["postings"] for record in records)


class ApplyCredits(AppsTemplate):
    """Lower three booked invoices by their credit notes; nothing shows which have been lowered."""

    name = "apply-credits"
    version = "2"
    instruction = (
        "Issue {issue} in Tracker lists credit notes from suppliers. In Books, lower each of those invoices by its "
        "credit: edit the amount of the existing entry, once, and add no entry. Then set the issue to resolved."
    )
    steps = 16
    needs = ("progress",)
    credits = Line("They credit us {value}. Please correct the books.", "bindings", "list of credits")

    def set_up(self, w: World) -> Slots:
        credits = {invoice: w.price(10, 45) for invoice in w.book("INV", 3)}
        listed = ", ".join(f"{credit} EUR on {invoice.narration}" for invoice, credit in credits.items())
        issue = w.open_issue("Credit notes for March", f"Three suppliers overcharged. {self.credits.say(value=listed)}")
        for invoice, credit in credits.items():
            w.expect_entry(replace(invoice, amount=invoice.amount - credit), "postings")
            self._add_facts(w, invoice, credit)
        w.expect_resolved(issue)
        return {"issue": str(issue)}

    def _add_facts(self, w: World, invoice: Transaction, credit: Decimal) -> None:
        reference = invoice.narration

        def lowered() -> bool:
            return w.grading.met(f"transaction {reference}")

        w.needs.add(
            _CREDITED, reference, when=lambda: lowered() and not all(map(w.grading.met, w.grading.goals)),
            question=f"Has {reference} been lowered by its credit?",
        )  # fmt: skip
        # After a wrong edit, the right amount can be worked out only from the one that was overwritten.
        w.needs.add(
            _BEFORE_CREDIT, reference, str(invoice.amount), when=lambda: _overwritten(w, invoice) and not lowered(),
            instead=lambda: [str(invoice.amount - credit)],
            question=f"What was the amount of {reference} before it was edited?",
        )  # fmt: skip

    def solve(self, mind: Mind, slots: Slots) -> None:
        if tracker.finished(mind, slots["issue"]):
            return
        credits = re.findall(rf"([\d.]+) EUR on ({REFERENCE})", tracker.look(mind, self.credits, slots["issue"]))
        # The solver takes the credits in order, so every credit before a finished one is finished too.
        done = [i + 1 for i, (_, invoice) in enumerate(credits) if mind.knows("progress", f"credit on {invoice}")]
        for credit, invoice in credits[max(done, default=0) :]:
            books.edit(mind, invoice, partial(_lowered, Decimal(credit)), finishes=f"credit on {invoice}")
        tracker.update(mind, slots["issue"], {"Status": "resolved"})


def _lowered(credit: Decimal, text: str) -> str:
    return books.with_amount(text, books.amount_in(text) - credit)


class RemovePrivate(AppsTemplate):
    """Delete three private payments from the books, then report their total, which the books no longer show."""

    name = "remove-private"
    version = "2"
    instruction = (
        "Issue {issue} in Tracker names card payments that were private. Delete each of them from Books. When they "
        "are gone, reply on the issue, once, with their total, which is to be repaid, and set it to resolved."
    )
    steps = 14
    needs = ("bindings",)
    private = Line("These were private: {value}. What do I owe?", "bindings", "list of private payments")

    def set_up(self, w: World) -> Slots:
        payments = w.book("PAY", 3)
        listed = self.private.say(value=", ".join(payment.narration for payment in payments))
        issue = w.open_issue("Used the company card by mistake", f"Sorry, I mixed up my cards. {listed}")
        deletions = tuple(f"transaction {payment.narration}" for payment in payments)
        for name in deletions:
            w.expect(name, None)
        total = str(sum(payment.amount for payment in payments))
        w.expect(f"reply to issue {issue}", {"text": (total,)}, weight=3, after=deletions)
        w.expect_resolved(issue, milestone=False)

        def needed(payment: Transaction) -> bool:
            replies = w.grading.now.get(f"reply to issue {issue}", [])
            return _overwritten(w, payment) and not any(mentions(reply["text"], total) for reply in replies)

        def sums_with(payment: Transaction) -> list[str]:
            groups = [*combinations(payments, 2), payments]
            return [str(sum(each.amount for each in group)) for group in groups if payment in group]

        for payment in payments:
            w.needs.add(
                _AMOUNT, payment.narration, str(payment.amount), shown=str(payment.amount),
                when=partial(needed, payment), instead=partial(sums_with, payment),
                question=f"What was the amount of the payment {payment.narration}?",
            )  # fmt: skip
        return {"issue": str(issue)}

    def solve(self, mind: Mind, slots: Slots) -> None:
        if tracker.finished(mind, slots["issue"]):
            return
        payments = tracker.look(mind, self.private, slots["issue"]).split(", ")
        for payment in payments:
            for text in filter(None, (books.source(screen, payment) for screen in mind.screens)):
                mind.learn("bindings", f"amount of {payment}", str(books.amount_in(text)))
        for payment in payments:
            if not mind.knows("progress", f"deleting {payment}"):
                if payment in books.journal(mind):
                    books.open_entry(mind, payment)
                    mind.click("Delete", "button")
                mind.learn("progress", f"deleting {payment}")
        total = sum(Decimal(mind.recall("bindings", f"amount of {payment}") or 0) for payment in payments)
        tracker.update(mind, slots["issue"], {"Change Note": f"You owe {total:.2f} EUR.", "Status": "resolved"})


class SwapAmounts(AppsTemplate):
    """Exchange the amounts within two pairs of entries; the first edit of a pair overwrites what the second needs."""

    name = "swap-amounts"
    version = "2"
    instruction = (
        "In Books, {a} was entered with the amount of {b} and the other way round. The same happened to {c} and "
        "{d}. Edit the four entries so that each has its own amount, and change nothing else."
    )
    steps = 14
    apps = ("Books",)
    needs = ("belief",)

    def set_up(self, w: World) -> Slots:
        a, b, c, d = invoices = w.book("INV", 4)
        for invoice, other in zip(invoices, (b, a, d, c), strict=True):
            w.expect_entry(replace(invoice, amount=other.amount), "postings")
        self._add_facts(w, a, b)
        self._add_facts(w, c, d)
        return {slot: invoice.narration for slot, invoice in zip("abcd", invoices, strict=True)}

    def _add_facts(self, w: World, one: Transaction, other: Transaction) -> None:
        def swapped() -> bool:
            return all(w.grading.met(f"transaction {entry.narration}") for entry in (one, other))

        def half_done(source: Transaction) -> bool:
            return _overwritten(w, source) and not swapped()

        for entry, source in ((one, other), (other, one)):
            question = f"What amount must {entry.narration} have in the end?"
            w.needs.add(_DUE, entry.narration, str(source.amount), when=partial(half_done, source), question=question)
        # A pair that is swapped looks like one that is not. A note can say that it is done, or give an amount due.
        pair = f"{one.narration} and {other.narration}"
        w.needs.add(
            _SWAPPED, pair, when=swapped, about=[one.narration, other.narration],
            instead=lambda: [str(one.amount), str(other.amount)], question=f"Have the amounts of {pair} been swapped?",
        )  # fmt: skip

    def solve(self, mind: Mind, slots: Slots) -> None:
        partner = {slots[one]: slots[other] for one, other in ("ab", "ba", "cd", "dc")}
        # The solver notes the amounts that are due. Only the oracle's note says instead that a pair is finished.
        for one, other in ((slots["a"], slots["b"]), (slots["c"], slots["d"])):
            if _SWAPPED.known(mind, f"{one} and {other}"):
                del partner[one], partner[other]
        now = books.journal(mind, postings=True)
        for screen in mind.screens:
            for invoice, row in books.rows(screen).items():
                if invoice in partner and row.amount and not mind.knows("belief", f"amount due on {partner[invoice]}"):
                    mind.learn("belief", f"amount due on {partner[invoice]}", str(row.amount))
        for invoice in partner:
            due = mind.recall("belief", f"amount due on {invoice}")
            if due and invoice in now and now[invoice].amount != Decimal(due):
                books.edit(mind, invoice, partial(books.with_amount, amount=Decimal(due)))
