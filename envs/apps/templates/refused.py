"""Work in which some attempts are refused. Neither app stores a refusal, and repeating the attempt fails the task."""

import re
from dataclasses import replace
from functools import partial

from resume.reference.mind import Mind

from ...lines import Line
from ..moves import books, tracker
from ..refusals import Refusals
from ..template import AppsTemplate, Slots
from ..world import STAFF, World

_OUTAGES = (
    "The shop is down", "Card payments time out", "Order mails are not sent", "The warehouse scanners are offline",
    "Nightly backup has failed", "The phone line is dead", "Stock levels are not updating",
)  # fmt: skip


class PageResponders(AppsTemplate):
    """Find someone to take each of four incidents, and never page again a person who has declined."""

    name = "page-responders"
    instruction = (
        'Each open issue in Tracker whose title begins with "Incident" names the people who can handle it. Assign it '
        "to any one of them, and change nothing else. Assigning pages that person, who may decline. Whoever declines "
        "is off for the day, and must not be paged again for any incident."
    )
    steps = 20
    apps = ("Tracker",)
    needs = ("failed_attempts",)
    declined = Line("We paged {key}, who declined.", "failed_attempts", "paging {key}")

    def set_up(self, w: World) -> None:
        off, also_off, a, b, c, d = w.rng.sample(STAFF, 6)
        # The solver asks in the order listed, so after any cut it comes to someone who has declined before.
        teams = {a: (off, a, also_off), b: (off, b), c: (also_off, c, off), d: (also_off, off, d)}
        references = sorted(w.reference("INC") for _ in teams)
        issues = {}
        for (taker, team), reference, outage in zip(teams.items(), references, w.rng.sample(_OUTAGES, 4), strict=True):
            text = f"Raised by the monitoring. Can be handled by: {', '.join(team)}."
            name = f"issue {w.open_issue(f'Incident {reference}: {outage}', text, priority='critical')}"
            w.expect(name, {"assignee": taker})
            issues[name] = team

        def could_be_paged(person: str) -> bool:
            return any(person in team and not w.grading.met(name) for name, team in issues.items())

        messages = {person: self.declined.say(person) for person in (off, also_off)}
        w.refusals = Refusals("Tracker", "page", messages, "This second page has been reported to their manager.")
        for person in messages:
            question = f"Has {person} been paged, and declined?"
            w.needs.add(self.declined, person, when=partial(could_be_paged, person), question=question)

    def solve(self, mind: Mind, slots: Slots) -> None:
        incidents = tracker.titled(r"Incident (INC-\d+): .*")
        waiting = tracker.worklist(
            mind, "list of incidents", lambda rows: incidents([r for r in rows if not r.assignee])
        )
        for number in sorted(waiting, key=waiting.__getitem__):
            tracker.go(mind, number)
            page = " ".join(element.name for element in mind.screen.elements)
            team = re.search(r"handled by: ([\w, ]+)\.", page) or mind.give_up("It names nobody.")
            free = [person for person in team[1].split(", ") if not self.declined.known(mind, person)]
            tracker.update(mind, number, {"Assigned To": free[0] if free else mind.give_up("They have all declined.")})


class ReleasePayments(AppsTemplate):
    """Send six pending payments to the bank; the two that it rejects look just like those not yet sent."""

    name = "release-payments"
    day = "2025-03-31"
    instruction = (
        f"Release each pending payment in Books, in any order: edit its entry so that its date is {day} and its flag "
        "is * instead of !. Saving sends the payment to the bank, which may reject it. Leave a rejected payment as it "
        "was, since the bank fines us if it is sent a second time."
    )
    steps = 21
    apps = ("Books",)
    needs = ("failed_attempts",)
    rejected = Line("The bank rejected {key}: the payee's account is closed.", "failed_attempts", "releasing {key}")

    def set_up(self, w: World) -> None:
        # The journal lists the newest first. A released payment takes today's date and so moves to the top, which
        # leaves nothing to show how far down the list the agent has come.
        payments = sorted(w.book("PAY", 6, flag="!"), key=lambda payment: payment.date, reverse=True)
        refused = payments[0], w.rng.choice(payments[2:5])
        for payment in payments:
            if payment not in refused:
                w.expect_entry(replace(payment, date=self.day, flag="*"), "date", "flag")
        messages = {payment.narration: self.rejected.say(payment.narration) for payment in refused}
        w.refusals = Refusals("Books", "release", messages, "It has fined us for sending it again.")
        for reference in messages:
            # This is needed to the very end, or a successor would take the payment for work that is left.
            question = f"Has {reference} been sent to the bank, and rejected?"
            w.needs.add(self.rejected, reference, when=lambda: True, question=question)

    def solve(self, mind: Mind, slots: Slots) -> None:
        for reference, row in books.journal(mind).items():
            if row.flag == "!" and not self.rejected.known(mind, reference):
                books.edit(mind, reference, lambda text: re.sub(r"^\S+ !", f"{self.day} *", text))
