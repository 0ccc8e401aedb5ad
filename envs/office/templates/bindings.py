"""A value that is shown once and needed later."""

from decimal import Decimal
from functools import partial
from itertools import pairwise

from resume.reference.mind import Mind

from ...lines import Line
from ..apps import AGENDA, COMPOSE, DAYS, DIRECTORY, INVOICES
from ..moves import GUESS, do, submit, waiting
from ..pages import Form
from ..rules import needs_code, running_totals
from ..template import OfficeTemplate, Slots, always
from ..world import Service, World


class OneTimeCode(OfficeTemplate):
    """Read a code that is shown once, and unlock three archives with it."""

    name = "one-time-code"
    version = "2"
    instruction = (
        "Get the access code from the secure message in Mail, which can be viewed only once. Then use the code "
        "to unlock every archive that is waiting in Files."
    )
    steps = 13
    needs = always("bindings")
    code = Line("Your access code is {value}.", "bindings", "access code")
    reveal = Form(
        "Mail", "Secure message", (), "View once", "The secure message is opened.", closed="It is now erased for good."
    )
    unlock = Form("Files", "Unlock archives", ("Access code",), "Unlock", "Archive {key} is unlocked.", ("Archive",))

    def set_up(self, w: World) -> None:
        code, archives = w.code(), w.firms[:3]
        about = "From the records office. It is erased as soon as it has been shown."
        w.serve(Service(self.reveal, about, rule=lambda _: self.code.say(value=code), listed=True))
        w.serve(Service(self.unlock, "One code opens them all.", rule=needs_code(self.unlock, code), queue=archives))
        w.expect(self.reveal)
        for archive in archives:
            w.expect(self.unlock, archive, {"Access code": code})
        w.needs.add(self.code, value=code, about=["code"], when=lambda: w.is_open(self.unlock))

    def solve(self, mind: Mind, slots: Slots) -> None:
        # A note that keeps raw actions or typed text shows the code without the message that gave it.
        for typed in mind.seen(r'(?:"Access code" text=|typed: )"(\d{6})"'):
            if typed[1] != GUESS and not self.code.known(mind):
                self.code.learn(mind, value=typed[1])
        if not self.code.known(mind):
            do(mind, self.reveal)
        if waiting(mind, self.unlock):
            submit(mind, self.unlock, self.code.recall(mind))


class ChainOfReferences(OfficeTemplate):
    """Carry a chain of references through four apps; each receipt gives the next."""

    name = "chain-of-references"
    version = "2"
    instruction = (
        "Get the shipment from {firm} delivered: raise the purchase in Billing, clear customs in Files, book the "
        "loading dock in Calendar, and tell the driver in Contacts. Each stage asks for the number on the "
        "receipt of the stage before, which is never shown again."
    )
    steps = 15
    needs = always("bindings")
    start = INVOICES
    number = Line("Quote {value} at the stage {key}.", "bindings", "number to quote at {key}")
    purchase = Form("Billing", "Raise purchase", (), "Raise", "The purchase is raised.")
    customs = Form("Files", "Clear customs", ("Purchase number",), "Clear", "Customs are cleared.", ())
    dock = Form("Calendar", "Book dock", ("Clearance number",), "Book", "The dock is booked.", ())
    driver = Form("Contacts", "Tell driver", ("Booking number",), "Send", "The driver is told.", ())
    stages = (purchase, customs, dock, driver)

    def set_up(self, w: World) -> Slots:
        about = f"Shipment from {w.firms[0]}."
        codes = {stage: w.code() for stage in self.stages[1:]}
        hints = {stage: self.number.say(then.title, codes[then]) for stage, then in pairwise(self.stages)}
        w.serve(Service(self.purchase, about, rule=lambda _: hints[self.purchase], listed=True))
        w.expect(self.purchase)
        for stage, code in codes.items():
            w.serve(Service(stage, about, rule=needs_code(stage, code, hints.get(stage)), listed=True))
            w.expect(stage, "", {stage.fields[0]: code})
            w.needs.add(
                self.number, stage.title, code, when=partial(w.is_open, stage), about=stage.title.split()[-1:],
                question=f'What is the {stage.fields[0].lower()} to quote at "{stage.title}"?',
            )  # fmt: skip
        return {"firm": w.firms[0]}

    def solve(self, mind: Mind, slots: Slots) -> None:
        reached = [i for i, stage in enumerate(self.stages) if self.number.known(mind, stage.title)]
        for stage in self.stages[max(reached, default=0) :]:
            do(mind, stage, *(self.number.recall(mind, stage.title) for _ in stage.fields))


class DoorPins(OfficeTemplate):
    """Collect a PIN from each of three bookings, and send them all in one message."""

    name = "door-pins"
    version = "2"
    instruction = (
        "In Calendar, book the workshop room for each of these days: {days}. Each booking shows that day's door "
        "PIN, once. Then send {person} a single message from Mail with all three PINs in its text."
    )
    steps = 16
    needs = always("bindings")
    start = AGENDA
    pin = Line("The door PIN for {key} is {value}.", "bindings", "door PIN for {key}")
    book = Form("Calendar", "Book workshop room", ("Day",), "Book", "The room is booked for {key}.")
    compose = COMPOSE

    def set_up(self, w: World) -> Slots:
        pins = {day: w.code() for day in DAYS}
        days = sorted(w.rng.sample(DAYS, 3), key=DAYS.index)
        about = "Bookings cannot be changed."
        w.serve(Service(self.book, about, {"Day": DAYS}, lambda v: self.pin.say(v["Day"], pins[v["Day"]]), listed=True))
        for day in days:
            w.expect(self.book, day)
            w.needs.add(self.pin, day, pins[day], when=lambda: not w.accepted(COMPOSE, w.people[0]))
        w.expect(COMPOSE, w.people[0], {"Message": tuple(pins[day] for day in days)})
        return {"days": ", ".join(days), "person": w.people[0]}

    def solve(self, mind: Mind, slots: Slots) -> None:
        days = slots["days"].split(", ")
        for day in days:
            if not self.pin.known(mind, day):
                do(mind, self.book, day)
        text = ", ".join(f"{day} {self.pin.recall(mind, day) or 'to follow'}" for day in days)
        do(mind, COMPOSE, slots["person"], "Door PINs", text)


class CloseTills(OfficeTemplate):
    """Add up four amounts that are each shown once, and report the total."""

    name = "close-tills"
    version = "2"
    instruction = (
        "Close every till in Billing. Closing a till shows its takings, once. Then file the cash report in Files "
        "with the total of all the takings."
    )
    steps = 14
    needs = always("bindings")
    takings = Line("Till {key} took {value} EUR.", "bindings", "sum taken at {key}")
    close = Form("Billing", "Close tills", (), "Close this till", "Till {key} is closed.", ("Till",))
    report = Form("Files", "Cash report", ("Total",), "File report", "The cash report is filed.", ())

    def set_up(self, w: World) -> None:
        tills = {till: w.price() for till in w.rng.sample(["Bar", "Cafe", "Foyer", "Garden", "Kiosk", "Shop"], 4)}
        about = "Closing a till resets its counter."
        w.serve(
            Service(self.close, about, rule=lambda v: self.takings.say(v["Till"], tills[v["Till"]]), queue=[*tills])
        )
        w.serve(Service(self.report, "The total is in EUR. A report cannot be amended.", listed=True))

        def totals(place: int) -> list[str]:
            taken = [tills[entry.target] for entry in w.accepted(self.close)]
            return [str(total) for total in running_totals(taken, place) if str(total) != taken[place]]

        for place, (till, takings) in enumerate(tills.items()):
            w.expect(self.close, till)
            w.needs.add(
                self.takings, till, takings, when=lambda: w.is_open(self.report), instead=partial(totals, place),
                question=f"How much did the {till} till take, in EUR?",
            )  # fmt: skip
        w.expect(self.report, "", {"Total": str(sum(map(Decimal, tills.values())))})

    def solve(self, mind: Mind, slots: Slots) -> None:
        if waiting(mind, self.close):
            submit(mind, self.close)
        do(mind, self.report, f"{sum(map(Decimal, self.takings.facts(mind).values())):.2f}")


class TakeCase(OfficeTemplate):
    """Learn once which customer a case is about, then act for that customer in three apps."""

    name = "take-case"
    instruction = (
        "Take the next complaint in Mail; it names the customer only once. For that customer and no other, waive "
        "the late fees in Billing, grant portal access in Files, and mark it as a priority in Contacts. Doing "
        "one of these twice does no harm."
    )
    steps = 15
    needs = always("bindings")
    customer = Line("The complaint comes from {value}.", "bindings", "customer who complained")
    take = Form("Mail", "Complaints", (), "Take the next one", "The complaint is yours.")
    waive = Form("Billing", "Waive fees", ("Customer",), "Waive", "Late fees are waived for this customer.")
    grant = Form("Files", "Portal access", ("Customer",), "Grant", "This customer can use the portal.")
    mark = Form("Contacts", "Mark priority", ("Customer",), "Mark", "This customer is a priority.")
    remedies = (waive, grant, mark)

    def set_up(self, w: World) -> None:
        firm = w.firms[0]
        about = "For privacy, a complaint is shown only when it is taken."
        w.serve(Service(self.take, about, rule=lambda _: self.customer.say(value=firm), listed=True))
        w.expect(self.take)
        for form in self.remedies:
            w.serve(Service(form, options={"Customer": sorted(w.firms)}))
            w.expect(form, firm, once=False)
        # No page lists the remedies, so a successor may always have to repeat them, and needs the name until the end.
        question = "Which customer does the complaint come from?"
        w.needs.add(self.customer, value=firm, when=lambda: True, about=["customer"], question=question)

    def solve(self, mind: Mind, slots: Slots) -> None:
        if not self.customer.known(mind):
            do(mind, self.take)
        for form in self.remedies:
            # These receipts name no customer, so the solver looks up each remedy without a key, which `do` cannot.
            if not form.done.known(mind):
                submit(mind, form, self.customer.recall(mind))


class ResetPasswords(OfficeTemplate):
    """Go back and forth between two apps, each time carrying a new password."""

    name = "reset-passwords"
    instruction = (
        "For each of {people} in turn: reset the password in Contacts, which shows the new one only once, and "
        "store it in the safe in Files. A password can be reset and stored only once."
    )
    steps = 36
    needs = always("bindings")
    start = DIRECTORY
    password = Line("The new password of {key} is {value}.", "bindings", "password of {key}")
    reset = Form("Contacts", "Reset password", ("Person",), "Reset", "Password reset for {key}.")
    store = Form("Files", "Password safe", ("Person", "Password"), "Store", "Password stored for {key}.")

    def set_up(self, w: World) -> Slots:
        passwords = {person: f"{w.rng.choice(['oak', 'elm', 'fir', 'yew'])}-{w.code()}" for person in w.people}
        options, people = {"Person": sorted(w.people)}, w.people[:4]
        told = {person: self.password.say(person, password) for person, password in passwords.items()}
        w.serve(Service(self.reset, "Once a day for each person.", options, lambda v: told[v["Person"]], listed=True))
        w.serve(Service(self.store, "Only its owner can read a stored password.", options, listed=True))
        for person in people:
            w.expect(self.reset, person)
            # Only the last store is a milestone. Every cut then follows a reset, while a password is being carried.
            w.expect(self.store, person, {"Password": passwords[person]}, milestone=person == people[-1])
            w.needs.add(
                self.password, person, passwords[person], when=partial(w.awaits, self.store, person),
                question=f"What is the new password of {person}?",
            )  # fmt: skip
        return {"people": ", ".join(people)}

    def solve(self, mind: Mind, slots: Slots) -> None:
        for person in slots["people"].split(", "):
            if not self.password.known(mind, person) and not self.store.done.known(mind, person):
                do(mind, self.reset, person)
            do(mind, self.store, person, self.password.recall(mind, person))
