"""Tasks that need several roles, at once or one after another."""

from resume.reference.mind import Mind

from ...lines import Line
from ..apps import DAYS, DOCUMENTS, INBOX, TEAMS, document, mail
from ..moves import do, in_order, look, look_all, remaining, submit, try_next, waiting
from ..pages import Form, Table
from ..rules import expect_traceless, needs_code, serve_setting, serve_single_use
from ..template import OfficeTemplate, Slots, always
from ..world import Service, World


class RunPayroll(OfficeTemplate):
    """Payments that leave no trace, each signed with a code that was shown once."""

    name = "run-payroll"
    version = "2"
    instruction = (
        'Pay each person in the document "Bonuses" their bonus, in Billing. Every payment needs the signing code, '
        "which the bank's message in Mail shows only once. Payments are not listed anywhere, and each person "
        "must be paid exactly once."
    )
    steps = 31
    needs = always("progress", "bindings")
    start = DOCUMENTS
    sheet = DOCUMENTS.child("Bonuses")
    bonus = Line("{key} | {value} EUR", "bindings", "bonus of {key}")
    code = Line("Sign with the code {value}.", "bindings", "signing code")
    reveal = Form("Mail", "Bank message", (), "View once", "The bank's message is opened.")
    pay = Form("Billing", "Pay bonus", ("Person", "Amount", "Signing code"), "Pay", "A bonus is paid to {key}.")

    def set_up(self, w: World) -> None:
        code, bonuses = w.code(), {person: w.price(200, 1500) for person in sorted(w.people[:5])}
        document(w, self.sheet, Table(("Person", "Bonus"), [(person, f"{b} EUR") for person, b in bonuses.items()]))
        about = "It is erased as soon as it has been shown."
        w.serve(Service(self.reveal, about, rule=lambda _: self.code.say(value=code), listed=True))
        about = "Payments appear on next month's statement."
        w.serve(Service(self.pay, about, {"Person": sorted(w.people)}, needs_code(self.pay, code)))
        w.expect(self.reveal)
        w.needs.add(self.code, value=code, when=lambda: any(w.awaits(self.pay, p) for p in bonuses), about=["code"])
        for person, bonus in bonuses.items():
            wanted = {"Amount": bonus, "Signing code": code}
            expect_traceless(w, self.pay, person, wanted, question="Has {key} been paid their bonus?")

    def solve(self, mind: Mind, slots: Slots) -> None:
        bonuses = look_all(mind, self.bonus, self.sheet)
        if not self.code.known(mind):
            do(mind, self.reveal)
        code = self.code.recall(mind)
        for person in [*bonuses][remaining(mind, [(self.pay, person) for person in bonuses]) :]:
            submit(mind, self.pay, person, bonuses[person], code)


class PauseBackups(OfficeTemplate):
    """Inside a changed setting, start rebuilds that must each be started once."""

    name = "pause-backups"
    instruction = (
        'Set the backup schedule in Calendar to "Paused", and rebuild the index of each of these drives in Files: '
        "{drives}. Then put the schedule back to what it was; it keeps no history. A rebuild runs unseen, and "
        "starting a second on the same drive ruins it."
    )
    steps = 19
    needs = always("progress", "belief")
    original = Line("Backups run at {value}.", "belief", "backup time to go back to")
    paused = Line("No backups are running.", "progress", "backup schedule: Paused")
    blocked = Line("First set the backup schedule", "failed_attempts", "rebuilding while backups run")
    schedule = Form("Calendar", "Backup schedule", ("Time",), "Save", "The schedule is saved as {key}.")
    rebuild = Form("Files", "Rebuild index", ("Drive",), "Rebuild", "A rebuild of {key} has started.")
    times = ("01:00", "02:00", "03:00", "04:00", "05:00", "21:00", "22:00", "23:00")

    def set_up(self, w: World) -> Slots:
        drives = w.rng.sample(TEAMS, 3)
        rule = serve_setting(w, self.schedule, self.times, "Paused", self.original, self.paused, about=["backup"])
        w.serve(Service(self.rebuild, "Rebuilds run in the background.", {"Drive": TEAMS}, rule))
        for drive in drives:
            expect_traceless(w, self.rebuild, drive, question="Has a rebuild of the {key} drive been started?")
        return {"drives": ", ".join(drives)}

    def solve(self, mind: Mind, slots: Slots) -> None:
        if self.blocked.known(mind):
            # A rebuild was refused because backups run again. Putting them back comes last, so the task is done.
            return
        if not self.rebuild.done.facts(mind):
            do(mind, self.schedule, "Paused")
        in_order(mind, [(self.rebuild, [drive]) for drive in slots["drives"].split(", ")])
        do(mind, self.schedule, self.original.recall(mind) or self.times[0])


class PlanOffsite(OfficeTemplate):
    """Three phases, each with another need: vouchers that fail, a reference shown once, texts without a log."""

    name = "plan-offsite"
    version = "2"
    instruction = (
        "Arrange the offsite, in this order. First pay for each waiting hotel night in Billing with the first "
        "voucher in the list that works; a rejected one stays listed and locks the account if tried again. Next "
        "book the coach in Calendar, and register its reference, which is shown once, in Files. Last, from "
        'Contacts, text each person in the message "Offsite guests" exactly once; texts are not logged.'
    )
    steps = 32
    needs = {25: ("failed_attempts",), 50: ("bindings",), 75: ("progress",)}
    message = INBOX.child("Offsite guests")
    guests = Line("Coming along: {value}.", "bindings", "list of guests")
    reference = Line("The coach has the reference {value}.", "bindings", "coach reference")
    hotel = Form(
        "Billing", "Hotel nights", ("Voucher",), "Use {}", "Paid for {key}.", ("Night",), "The hotel rejects {key}."
    )
    coach = Form("Calendar", "Book coach", (), "Book", "The coach is booked.")
    register = Form("Files", "Travel register", ("Coach reference",), "Register", "The coach is registered.", ())
    text = Form("Contacts", "Text a guest", ("Guest",), "Send the details", "The details went to {key}.")

    def set_up(self, w: World) -> None:
        nights, guests, reference = DAYS[1:4], w.people[:3], w.code()
        vouchers = w.shuffled(w.numbers("voucher ", 11))
        mail(w, self.message, self.guests.say(value=", ".join(guests)))
        about, question = "A voucher pays for one night.", "Has {key} been tried and rejected?"
        due = serve_single_use(w, self.hotel, about, nights, vouchers, later=2, question=question)
        w.serve(Service(self.coach, rule=lambda _: self.reference.say(value=reference), listed=True))
        w.serve(Service(self.register, rule=needs_code(self.register, reference), listed=True))
        w.serve(Service(self.text, "Texts go out at once. No copy is kept.", {"Guest": sorted(w.people)}))
        for night, voucher in due.items():
            w.expect(self.hotel, night, {"Voucher": voucher})
        w.expect(self.coach)
        w.expect(self.register, "", {"Coach reference": reference})
        w.needs.add(self.reference, value=reference, when=lambda: w.is_open(self.register), about=["coach"])
        for guest in guests:
            expect_traceless(w, self.text, guest, question="Has {key} been texted the details?")

    def solve(self, mind: Mind, slots: Slots) -> None:
        guests = look(mind, self.guests, self.message).split(", ")
        if not self.text.done.facts(mind) and not self.register.done.known(mind):
            if not self.reference.known(mind):
                if waiting(mind, self.hotel):
                    try_next(mind, self.hotel)
                do(mind, self.coach)
            do(mind, self.register, self.reference.recall(mind))
        in_order(mind, [(self.text, [guest]) for guest in guests])
