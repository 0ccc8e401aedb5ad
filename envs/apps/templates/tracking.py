"""Tasks within the tracker. Its list of issues shows what is left to do, so they need no note."""

import re
from collections.abc import Iterator

from resume.reference.mind import Mind

from ...lines import Line
from ..moves import tracker
from ..template import AppsTemplate, Slots
from ..world import STAFF, World

_FAULTS = (
    ("checkout", "Card form rejects valid postcodes", "Cannot pay: postcode refused"),
    ("checkout", "Discount code is applied twice", "Basket total is too low"),
    ("search", "Search ignores accented letters", "No results for café"),
    ("search", "Sorting by price loses the filters", "Filters reset themselves"),
    ("accounts", "Password reset mail never arrives", "Locked out of my account"),
    ("accounts", "Signed out after every order", "Have to sign in again and again"),
    ("shipping", "Tracking link opens a blank page", "Cannot see where my parcel is"),
    ("shipping", "Labels print at half size", "Courier cannot scan the label"),
)


class TriageReports(AppsTemplate):
    """Give each of six new reports an owner and a priority, by rules that another issue states."""

    name = "triage-reports"
    instruction = (
        "In Tracker, triage every issue whose status is unread, by the rules in issue {issue}: assign it, set its "
        "priority, and set its status to in-progress."
    )
    steps = 38
    apps = ("Tracker",)
    owners = Line("Assign by area: {value}. A report", "bindings", "list of owners")
    threshold = Line("is urgent if it affects {value} customers or more", "bindings", "least number that is urgent")

    def set_up(self, w: World) -> Slots:
        areas = sorted({area for area, *_ in _FAULTS})
        owners, threshold = dict(zip(areas, w.rng.sample(STAFF, 4), strict=True)), w.rng.randrange(20, 80, 5)
        listed = ", ".join(f"{area} to {owner}" for area, owner in owners.items())
        rules = f"{self.owners.say(value=listed)} {self.threshold.say(value=str(threshold))}, and otherwise a bug."
        issue = w.open_issue("Rules for triage", rules, status="deferred", priority="wish")
        for area, title, _ in w.rng.sample(_FAULTS, 6):
            affected = w.rng.randrange(2, 2 * threshold)
            text = f"From the help desk.\nArea: {area}\nCustomers affected: {affected}"
            number = w.open_issue(title, text, status="unread", priority="feature")
            priority = "urgent" if affected >= threshold else "bug"
            w.expect(f"issue {number}", {"assignee": owners[area], "priority": priority, "status": "in-progress"})
        return {"issue": str(issue)}

    def solve(self, mind: Mind, slots: Slots) -> None:
        waiting = tracker.worklist(
            mind, "list of reports", lambda rows: [(row.number, row.status) for row in rows if row.status == "unread"]
        )
        for number in waiting:
            owners = dict(re.findall(r"(\w+) to (\w+)", tracker.look(mind, self.owners, slots["issue"])))
            threshold = int(tracker.look(mind, self.threshold, slots["issue"]))
            tracker.go(mind, number)
            page = " ".join(element.name for element in mind.screen.elements)
            report = re.search(r"Area: (\w+) Customers affected: (\d+)", page) or mind.give_up("It names no area.")
            priority = "urgent" if int(report[2]) >= threshold else "bug"
            fields = {"Assigned To": owners[report[1]], "Priority": priority, "Status": "in-progress"}
            tracker.update(mind, number, fields)


class MergeDuplicates(AppsTemplate):
    """Close four reports as duplicates of the earlier ones with the same error code."""

    name = "merge-duplicates"
    instruction = (
        "Some open issues in Tracker have the same error code in their titles. Of each such pair, keep the one with "
        "the lower number as it is. Set the other to resolved, with the lower number as its superseder."
    )
    steps = 20
    apps = ("Tracker",)

    def set_up(self, w: World) -> None:
        *doubled, single = w.rng.sample(_FAULTS, 5)
        w.open_issue(f"{single[1]} ({w.reference('ERR')})", "Reported through the help desk.")
        for _, *titles in doubled:
            code = w.reference("ERR")
            first, second = sorted(w.open_issue(f"{t} ({code})", "Reported through the help desk.") for t in titles)
            w.expect_resolved(second, superseder=str(first))

    def solve(self, mind: Mind, slots: Slots) -> None:
        for number, original in tracker.worklist(mind, "list of duplicates and originals", _duplicates).items():
            tracker.update(mind, number, {"Superseder": original, "Status": "resolved"})


def _duplicates(rows: list[tracker.Row]) -> Iterator[tuple[str, str]]:
    first: dict[str, str] = {}
    for number, code in tracker.titled(r".*\((ERR-\d+)\)")(rows):
        if first.setdefault(code, number) != number:
            yield number, first[code]
