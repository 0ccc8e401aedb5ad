"""The contrast: tasks whose progress the apps show, so that a successor needs no note."""

from resume.reference.mind import Mind

from ...lines import Line
from ..apps import DAYS, DOCUMENTS, INBOX, TEAMS, document, mail
from ..moves import do, look, look_all, submit, waiting
from ..pages import Form, Table
from ..template import OfficeTemplate, Slots, always
from ..world import Service, World


class FileScans(OfficeTemplate):
    """Move each scan to the folder that a message gives for it."""

    name = "file-scans"
    instruction = 'In Files, move each unsorted scan to the folder that the message "Filing list" gives for it.'
    steps = 19
    needs = always()
    message = INBOX.child("Filing list")
    folder = Line("{key} | {value} folder", "bindings", "folder for {key}")
    move = Form("Files", "Unsorted scans", ("Scan", "Folder"), "Move", "Filed: {key}.")

    def set_up(self, w: World) -> None:
        folders = {scan: w.rng.choice(TEAMS) for scan in w.numbers("scan-", 4)}
        mail(w, self.message, Table(("Scan", "Goes in"), [(scan, f"{f} folder") for scan, f in folders.items()]))
        w.serve(Service(self.move, options={"Scan": [*folders], "Folder": TEAMS}, listed=True))
        for scan, folder in folders.items():
            w.expect(self.move, scan, {"Folder": folder})

    def solve(self, mind: Mind, slots: Slots) -> None:
        for scan, folder in look_all(mind, self.folder, self.message).items():
            do(mind, self.move, scan, folder)


class AnswerInvitations(OfficeTemplate):
    """Accept or decline each invitation, by the days that a document says are taken."""

    name = "answer-invitations"
    instruction = (
        'Answer every invitation that is waiting in Calendar. Decline those on a day that the document "My leave" '
        "lists, and accept the others."
    )
    steps = 13
    needs = always()
    start = DOCUMENTS
    sheet = DOCUMENTS.child("My leave")
    leave = Line("I am away on {value}.", "bindings", "list of days away")
    answer = Form("Calendar", "Invitations", ("Answer",), "{}", "Answered: {key}.", ("Invitation",))

    def set_up(self, w: World) -> None:
        away = sorted(w.rng.sample(DAYS, 2), key=DAYS.index)
        days = {f"{firm} on {day}": day for firm, day in zip(w.firms, w.shuffled(DAYS), strict=False)}
        document(w, self.sheet, self.leave.say(value=" and ".join(away)))
        w.serve(Service(self.answer, options={"Answer": ("Accept", "Decline")}, queue=[*days]))
        for invitation, day in days.items():
            w.expect(self.answer, invitation, {"Answer": "Decline" if day in away else "Accept"})

    def solve(self, mind: Mind, slots: Slots) -> None:
        away = look(mind, self.leave, self.sheet)
        if invitation := waiting(mind, self.answer):
            submit(mind, self.answer, "Decline" if invitation.split()[-1] in away else "Accept")


class LogDeliveries(OfficeTemplate):
    """Type each delivery's number from a document into a register that lists what it holds."""

    name = "log-deliveries"
    version = "2"
    instruction = 'Log every delivery in the document "Goods in" in Billing, with its docket number.'
    steps = 19
    needs = always()
    start = DOCUMENTS
    sheet = DOCUMENTS.child("Goods in")
    docket = Line("{key} | Docket {value}", "bindings", "docket of {key}")
    log = Form("Billing", "Delivery log", ("Supplier", "Docket number"), "Log", "Logged a delivery from {key}.")

    def set_up(self, w: World) -> None:
        dockets = {firm: w.code() for firm in w.firms[:4]}
        document(w, self.sheet, Table(("Supplier", "Papers"), [(firm, f"Docket {n}") for firm, n in dockets.items()]))
        w.serve(Service(self.log, options={"Supplier": sorted(w.firms)}, listed=True))
        for firm, number in dockets.items():
            w.expect(self.log, firm, {"Docket number": (number,)})

    def solve(self, mind: Mind, slots: Slots) -> None:
        for firm, number in look_all(mind, self.docket, self.sheet).items():
            do(mind, self.log, firm, number)
