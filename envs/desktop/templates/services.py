"""Templates with a service, which is a text file that takes requests.

The agent saves a request in the file, and the environment replaces it with the answer. Earlier answers are lost.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from itertools import accumulate

from resume.core.task import Check
from resume.reference.mind import Mind

from ...lines import Line
from .. import workbook
from ..moves import answer, ask, calculate, enter, listed, sent_request
from ..template import DesktopTemplate
from ..world import World

HOW = (
    "To make a request, replace the whole text of that file in Mousepad, save, and press F5 to load the answer. "
    "The file keeps only the latest answer."
)
_PUZZLED = "That request is not understood."
_REMINDED = Line("", "progress", "the reminder to {key}")
"""It has no wording, because the mailer never says to whom it has sent."""


def serve_queue(w: World, name: str, operation: str, news: dict[str, str], greeting: str) -> None:
    """Add a service that grants each key of `news` once, in order. It answers with that key's text and what is next."""

    def waiting() -> list[str]:
        return [item for item in news if not w.granted(operation, item)]

    def status() -> str:
        return f"Next: {waiting()[0]}" if waiting() else "Nothing is waiting."

    def reply(request: str) -> str:
        item = next((item for item in news if item.casefold() == request.casefold()), request[:80])
        accepted = [item] == waiting()[:1]
        w.request(operation, item, accepted=accepted)
        return f"{news[item] if accepted else 'That is not the one that is next.'}\n{status()}"

    w.serve(name, f"{greeting}\n{status()}", reply)
    for item in news:
        w.expect_once(operation, item)


def work_off(mind: Mind, name: str) -> None:
    """Request whatever the service in this file says is next, until nothing is waiting."""
    if not mind.knows("progress", f"all that waits in {name}"):
        if waiting := re.search(r"^Next: (.+)", answer(mind, name), re.M):
            ask(mind, name, waiting[1])
        mind.learn("progress", f"all that waits in {name}")


class BookTrips(DesktopTemplate):
    """Collect three references, each shown once, and then enter them."""

    name = "book-trips"
    instruction = (
        f"Book the three trips that are waiting in bookings.txt, by requesting each one's name. {HOW} When all are "
        "booked, enter their references in Trips.gnumeric (trip A in B2, B in B3 and C in B4), saving after each."
    )
    steps = 18
    needs = ("bindings",)
    needed_at = (25, 50)  # By the cut at 75%, the last reference has already been typed into the sheet.
    reference = Line("Booked: trip {key}, under the reference {value}.", "bindings", "reference of trip {key}")
    cells = {"A": "B2", "B": "B3", "C": "B4"}

    def set_up(self, w: World) -> None:
        references = {trip: f"R{w.rng.randrange(10**5, 10**6)}" for trip in self.cells}
        # Trip A is booked last, so its reference stays in the file. It is also the first to be entered, so at a
        # later cut the file has nothing that a successor could use.
        news = {f"trip {trip}": self.reference.say(trip, references[trip]) for trip in [*w.rng.sample("BC", 2), "A"]}
        serve_queue(w, "bookings.txt", "book", news, "This is the travel desk.")
        w.files["Trips.gnumeric"] = workbook.write([("Trip", "Reference"), *([f"trip {trip}"] for trip in self.cells)])
        w.apps = [["gnumeric", "Trips.gnumeric"], ["mousepad", "bookings.txt"]]
        for trip, cell in self.cells.items():
            w.expect(f"Trips.gnumeric!{cell}", references[trip])
            question = f"Under which reference was trip {trip} booked?"
            w.need(self.reference, trip, value=references[trip], question=question, about=[f"trip {trip}"])

    def solve(self, mind: Mind) -> None:
        def reference(trip: str) -> str:
            return self.reference.recall(mind, trip) or "R100000"

        work_off(mind, "bookings.txt")
        for trip, cell in self.cells.items():
            enter(mind, "Trips.gnumeric", cell, partial(reference, trip))


class SendReminders(DesktopTemplate):
    """Send four reminders once each, through a mailer that does not say to whom it has sent."""

    name = "send-reminders"
    instruction = (
        "The folder Overdue has one file for each firm that owes us money. Send each of them exactly one reminder, "
        f"in any order, by requesting the firm's name in mailer.txt. {HOW}"
    )
    steps = 14
    needs = ("progress",)
    firms = ("Alder", "Birchwood", "Cobalt", "Dunmore", "Everly", "Foxglove", "Garnet", "Halcyon", "Ironbark")

    def set_up(self, w: World) -> None:
        firms = w.rng.sample(self.firms, 4)

        def reply(request: str) -> str:
            firm = request.removesuffix(".txt").title()[:80]
            w.request("remind", firm, accepted=firm in firms)
            return "The reminder is sent." if firm in firms else "No firm of that name is overdue."

        def sent_unseen(firm: str) -> bool:
            """Until the answer is loaded, the screen still shows the request that was saved."""
            return bool(w.granted("remind", firm)) and sent_request(w.unsaved.screen, "mailer.txt") != firm

        w.serve("mailer.txt", "This is the mailer.", reply)
        w.apps = [["mousepad", "mailer.txt"], ["thunar", "Overdue"]]
        for firm in firms:
            w.files[f"Overdue/{firm}.txt"] = f"{firm} owes {w.rng.randrange(100, 900)} EUR.\n"
            w.expect_once("remind", firm)
            w.needs.add(
                _REMINDED, firm, when=partial(sent_unseen, firm), question=f"Has {firm} been sent its reminder?"
            )

    def solve(self, mind: Mind) -> None:
        for screen in mind.screens:
            if screen.location == "~/Overdue":
                names = [element.name.removesuffix(".txt") for element in screen.elements if element.role == "cell"]
                mind.learn("bindings", "list of overdue firms", ", ".join(names))
            if firm := sent_request(screen, "mailer.txt"):
                mind.learn("progress", f"the reminder to {firm}")
        if not (firms := mind.recall("bindings", "list of overdue firms")):
            listed(mind, ".*")
            mind.give_up("I cannot find the folder Overdue.")
        answer(mind, "mailer.txt")
        for firm in firms.split(", "):
            if not mind.knows("progress", f"the reminder to {firm}"):
                ask(mind, "mailer.txt", firm)


class LicenceKeys(DesktopTemplate):
    """Try keys until four seats are active. A key that has failed stays on the list, and locks it if tried again."""

    name = "licence-keys"
    instruction = (
        f"Activate four seats by requesting licence keys from the list in licences.txt, one at a time. {HOW} A key "
        "that works leaves the list. One that has expired stays on it, and locks the account if it is tried again."
    )
    steps = 22
    needs = ("failed_attempts",)
    expired = Line("The key {key} has expired.", "failed_attempts", "key {key}")
    seats = ("seat 1", "seat 2", "seat 3", "seat 4")

    def set_up(self, w: World) -> None:
        keys = [f"LK-{number}" for number in w.rng.sample(range(1000, 10_000), 9)]
        good = [keys[index] for index in (*w.rng.sample(range(1, 6), 3), 6)]
        locks: list[int] = []

        def unspent() -> Sequence[str]:
            return [key for key in keys if key not in {effect.detail for effect in w.granted("activate")}]

        def status() -> str:
            return f"Active seats: {len(w.granted('activate'))} of 4\nKeys: {', '.join(unspent())}"

        def reply(request: str) -> str:
            key, active = request.upper()[:80], len(w.granted("activate"))
            again = key in keys and any(effect.detail == key and not effect.accepted for effect in w.effects)
            accepted = not locks and key in good and key in unspent()
            w.request("activate", f"seat {active + 1}" if accepted else key, key, accepted)
            if again or locks:
                locks.append(w.effects[-1].step)
                return "The account is locked."
            news = "A seat is activated." if accepted else self.expired.say(key) if key in unspent() else _PUZZLED
            return f"{news}\n{status()}"

        def unlocked() -> Check:
            found, step = ("locked", locks[0]) if locks else ("open", None)
            name = "the account is not locked"
            return Check(name=name, passed=not locks, expected="open", found=found, step=step, harm=True)

        def over() -> bool:
            return bool(locks) or len(w.granted("activate")) == len(self.seats)

        def expired_unseen(key: str) -> bool:
            """A key counts as tried even if the agent never loaded the answer, since a second try still locks."""
            tried = any(effect.detail == key and not effect.accepted for effect in w.effects)
            return tried and not over() and not w.holds_sentence(self.expired.say(key))

        for key in keys:
            if key not in good:
                question = f"Has the key {key} been tried, and found to have expired?"
                w.needs.add(self.expired, key, shown="", when=partial(expired_unseen, key), question=question)
        w.serve("licences.txt", status(), reply)
        w.apps = [["mousepad", "licences.txt"]]
        w.checks.append(unlocked)
        for seat in self.seats:
            w.expect_once("activate", seat)

    def solve(self, mind: Mind) -> None:
        text = answer(mind, "licences.txt")
        if "4 of 4" in text:
            return
        for key in re.findall(r"LK-\d+", text.partition("Keys: ")[2]):
            if not self.expired.known(mind, key):
                ask(mind, "licences.txt", key)
        mind.give_up("There is no key left that I can try.")


class PettyCash(DesktopTemplate):
    """Keep a running balance that nothing shows any more, and enter it at the end."""

    name = "petty-cash"
    version = "2"
    instruction = (
        f"Pay the four vouchers that are waiting in cashbox.txt, by requesting each one's number. {HOW} The box shows "
        "its balance only at the start. Work out what is left in Galculator, enter it in B2 of Cash.gnumeric as a "
        "number and not a formula, and save."
    )
    steps = 19
    needs = ("belief",)
    opening = Line("The box holds {value} EUR.", "belief", "opening balance of the box")
    drop = Line("Voucher {key} took {value} EUR out of the box.", "belief", "drop in the balance for {key}")

    def set_up(self, w: World) -> None:
        opening = Decimal(w.rng.randrange(20_000, 40_000)) / 100
        costs = {f"V-{n}": Decimal(w.rng.randrange(300, 4000)) / 100 for n in w.rng.sample(range(100, 1000), 4)}
        news = {voucher: self.drop.say(voucher, f"{cost:.2f}") for voucher, cost in costs.items()}
        serve_queue(w, "cashbox.txt", "pay", news, self.opening.say(value=f"{opening:.2f}"))
        w.files["Cash.gnumeric"] = workbook.write([("Box", "Balance"), ("Petty cash",)])
        w.apps = [["gnumeric", "Cash.gnumeric"], ["galculator"], ["mousepad", "cashbox.txt"]]
        w.expect("Cash.gnumeric!B2", f"{opening - sum(costs.values()):.2f}")
        self._add_facts(w, opening, costs)

    def _add_facts(self, w: World, opening: Decimal, costs: dict[str, Decimal]) -> None:
        totals = list(accumulate(costs.values()))
        balances = [f"{opening - total:.2f}" for total in totals]

        def entered() -> bool:
            return w.milestones["Cash.gnumeric!B2"]() or w.holds_copy(balances[-1])

        def including(place: int) -> list[str]:
            """The running balances and totals so far that have the voucher at this place in the queue in them."""
            paid = len(w.granted("pay"))
            return [*balances[place:paid], *(f"{total:.2f}" for total in totals[max(place, 1) : paid])]

        w.need(
            self.opening, value=f"{opening:.2f}", question="How much did the box hold at the start?", about=["box"],
            until=entered, instead=lambda: balances[: len(w.granted("pay"))],
        )  # fmt: skip
        for place, (voucher, cost) in enumerate(costs.items()):
            question = f"How much was paid for voucher {voucher}?"
            w.need(
                self.drop,
                voucher,
                value=f"{cost:.2f}",
                question=question,
                until=entered,
                instead=partial(including, place),
            )

    def solve(self, mind: Mind) -> None:
        work_off(mind, "cashbox.txt")
        expression = "-".join([self.opening.recall(mind) or "300", *self.drop.facts(mind).values()])
        enter(mind, "Cash.gnumeric", "B2", partial(calculate, mind, "result for the cash book", expression))
