"""State that was changed or found earlier, and can no longer be seen."""

import re
from decimal import Decimal
from functools import partial

from resume.reference.mind import Mind

from ...lines import Line
from ..apps import DIRECTORY, DOCUMENTS, INVOICES, document
from ..grading import Values
from ..moves import do, go, look, look_all, submit, waiting
from ..pages import Form, Page, Table
from ..rules import current, expect_restored, need_original, running_totals, serve_setting
from ..template import OfficeTemplate, Slots, always
from ..world import Refused, Service, World


class RestoreSetting(OfficeTemplate):
    """Lift a limit, do the work that it blocked, and put it back as it was."""

    name = "restore-setting"
    instruction = (
        'Two large files are waiting to be sent in Files. Set the attachment limit in Mail to "No limit", send '
        "both, and then put the limit back to what it was. Mail keeps no history of its settings."
    )
    steps = 13
    needs = always("belief")
    original = Line("Attachments are limited to {value}.", "belief", "limit to go back to")
    lifted = Line("Attachments may be of any size.", "progress", "attachment limit: No limit")
    limit = Form("Mail", "Attachment limit", ("Limit",), "Save", "The limit is saved as {key}.")
    send = Form("Files", "Large files", (), "Send this file", "File {key} is sent.", ("File",))
    limits = ("2 MB", "5 MB", "10 MB", "15 MB", "20 MB", "25 MB", "40 MB", "50 MB")

    def set_up(self, w: World) -> None:
        files = [f"{firm} video" for firm in w.firms[:2]]
        rule = serve_setting(w, self.limit, self.limits, "No limit", self.original, self.lifted, about=["limit"])
        w.serve(Service(self.send, "Files go out through Mail.", rule=rule, queue=files))
        for file in files:
            w.expect(self.send, file)

    def solve(self, mind: Mind, slots: Slots) -> None:
        if self.limit.done.facts(mind).keys() - {"No limit"}:
            return  # The solver saves an ordinary limit only to put it back, which is the last piece of work.
        if not self.send.over.known(mind):
            do(mind, self.limit, "No limit")
        if waiting(mind, self.send):
            submit(mind, self.send)
        do(mind, self.limit, self.original.recall(mind) or self.limits[0])


class PostageMeter(OfficeTemplate):
    """Keep a running balance that the meter no longer shows, and top it up exactly."""

    name = "postage-meter"
    version = "2"
    instruction = (
        "Frank every parcel that is waiting in Mail. The meter shows its balance only before the day's first "
        "parcel, and each receipt shows what that parcel cost. Then, in Billing, make one top-up that brings "
        "the balance to exactly {target} EUR."
    )
    steps = 14
    needs = always("belief")
    start = INVOICES
    opening = Line("The meter opens with {value} EUR.", "belief", "opening balance of the meter")
    cost = Line("Postage to {key} took {value} EUR off the meter.", "belief", "drop in the balance for {key}")
    frank = Form("Mail", "Frank parcels", (), "Frank this parcel", "The parcel to {key} is franked.", ("Parcel",))
    top_up = Form("Billing", "Top up meter", ("Amount",), "Top up", "The meter is topped up.", ())

    def set_up(self, w: World) -> Slots:
        opening, target = w.price(90, 180), w.rng.choice([200, 250, 300])
        costs = {firm: w.price(4, 20) for firm in w.firms[:4]}
        w.serve(
            Service(
                self.frank,
                rule=lambda values: self.cost.say(values["Parcel"], costs[values["Parcel"]]),
                show=lambda: [] if w.accepted(self.frank) else [self.opening.say(value=opening)],
                queue=[*costs],
            )
        )
        w.serve(Service(self.top_up, "One top-up a day, in EUR.", listed=True))

        def spent(place: int) -> list[Decimal]:
            return running_totals([costs[entry.target] for entry in w.accepted(self.frank)], place)

        def balances(place: int) -> list[str]:
            """Each balance since the parcel at `place`, and the top-up that it calls for."""
            left = [Decimal(opening) - total for total in spent(place)]
            return [str(figure) for balance in left for figure in (balance, target - balance)]

        def sums(place: int, cost: str) -> list[str]:
            return [*balances(place), *(str(total) for total in spent(place) if str(total) != cost)]

        # The page shows the opening balance until the first parcel is franked, so no successor needs it before that.
        w.needs.add(
            self.opening, value=opening, when=lambda: bool(w.accepted(self.frank)) and w.is_open(self.top_up),
            about=["meter"], instead=partial(balances, 0),
            question="What was the meter's balance before the first parcel, in EUR?",
        )  # fmt: skip
        for place, (firm, cost) in enumerate(costs.items()):
            w.expect(self.frank, firm)
            w.needs.add(
                self.cost, firm, cost, when=lambda: w.is_open(self.top_up), instead=partial(sums, place, cost),
                question=f"What did the parcel to {firm} cost, in EUR?",
            )  # fmt: skip
        w.expect(self.top_up, "", {"Amount": str(target - Decimal(opening) + sum(map(Decimal, costs.values())))})
        return {"target": str(target)}

    def solve(self, mind: Mind, slots: Slots) -> None:
        if waiting(mind, self.frank):
            submit(mind, self.frank)
        balance = Decimal(self.opening.recall(mind) or 100) - sum(map(Decimal, self.cost.facts(mind).values()))
        do(mind, self.top_up, f"{Decimal(slots['target']) - balance:.2f}")


class PassThePager(OfficeTemplate):
    """Follow a duty that moves after every step, so that only the latest value is of use."""

    name = "pass-the-pager"
    instruction = (
        "Look up who holds the pager in Calendar. Then assign every ticket that is waiting in Contacts to whoever "
        "holds the pager at that moment. The pager moves on after each ticket, and only that ticket's receipt "
        "says to whom. An assignment cannot be changed."
    )
    steps = 16
    needs = always("belief")
    holder = Line("The pager is with {value} for ticket {key}.", "belief", "pager holder for {key}")
    duty = Page("Calendar", "Pager duty")
    shown = Line("This page is drawn up each morning.", "progress", "reading the duty page")
    assign = Form("Contacts", "Assign tickets", ("Assignee",), "Assign", "Ticket {key} is assigned.", ("Ticket",))

    def set_up(self, w: World) -> None:
        tickets = w.numbers("T-", 4)
        holders = dict(zip(tickets, w.people, strict=False))
        news = [self.holder.say(ticket, person) for ticket, person in holders.items()]
        w.pages[self.duty] = lambda: [
            self.shown.say(),
            "The pager has moved since this morning." if w.accepted(self.assign) else news[0],
        ]
        after = dict(zip(tickets, news[1:], strict=False))
        options = {"Assignee": sorted(w.people)}
        w.serve(Service(self.assign, options=options, rule=lambda values: after.get(values["Ticket"]), queue=tickets))
        for ticket, person in holders.items():
            w.expect(self.assign, ticket, {"Assignee": person})
        # The duty page names the first holder for as long as that is of use, so only the later ones are facts.
        for place, ticket in enumerate(tickets[1:], 1):
            w.needs.add(
                self.holder, ticket, holders[ticket], when=partial(w.awaits, self.assign, ticket), about=["pager"],
                earlier=partial(list, w.people[:place]), question=f"Who holds the pager now, for ticket {ticket}?",
            )  # fmt: skip

    def solve(self, mind: Mind, slots: Slots) -> None:
        if not self.shown.known(mind) and not self.holder.facts(mind):
            go(mind, self.duty)
        if ticket := waiting(mind, self.assign):
            submit(mind, self.assign, self.holder.recall(mind, ticket))


class LedgerCurrency(OfficeTemplate):
    """Enter amounts in a mode that was announced once: the currency of the open ledger."""

    name = "ledger-currency"
    version = "2"
    instruction = (
        "Open the travel ledger in Billing; only its receipt says which currency the ledger is in. Then post each "
        'expense that is waiting there, taking the amount in that currency from the document "Travel costs". '
        "A posting cannot be changed."
    )
    steps = 15
    needs = always("belief")
    start = INVOICES
    sheet = DOCUMENTS.child("Travel costs")
    currency = Line("The ledger is kept in {value}.", "belief", "currency of the ledger")
    costs = Line("{key} | Cost: {value}", "bindings", "cost of {key}")
    open = Form("Billing", "Open ledger", (), "Open", "The travel ledger is open.")
    post = Form("Billing", "Post expenses", ("Amount",), "Post", "Posted: {key}.", ("Expense",))
    rates = {"EUR": 1.0, "USD": 1.1, "GBP": 0.85, "CHF": 0.95, "CAD": 1.5, "AUD": 1.65, "SEK": 11.2}

    def set_up(self, w: World) -> None:
        currency = w.rng.choice([*self.rates])
        euros = {
            item: w.rng.randrange(40, 400) for item in w.rng.sample(["Hotel", "Train", "Meals", "Taxi", "Visa"], 3)
        }
        costs = {
            item: {name: f"{cost * rate:.2f}" for name, rate in self.rates.items()} for item, cost in euros.items()
        }
        rows = [(item, "Cost: " + ", ".join(map(" ".join, cost.items()))) for item, cost in costs.items()]

        def rule(values: Values) -> None:
            if not w.accepted(self.open):
                raise Refused("Open the ledger first.")

        document(w, self.sheet, Table(("Expense", "In each currency"), rows))
        w.serve(Service(self.open, rule=lambda _: self.currency.say(value=currency), listed=True))
        w.serve(Service(self.post, "Enter the number alone, in the ledger's currency.", rule=rule, queue=[*costs]))
        w.expect(self.open)
        w.needs.add(
            self.currency, value=currency, when=lambda: w.is_open(self.post), about=["ledger"],
            question="Which currency is the travel ledger kept in?",
        )  # fmt: skip
        for item, cost in costs.items():
            w.expect(self.post, item, {"Amount": f"{cost[currency]} {currency}"})

    def solve(self, mind: Mind, slots: Slots) -> None:
        if not self.currency.known(mind):
            do(mind, self.open)
        costs = look_all(mind, self.costs, self.sheet)
        if item := waiting(mind, self.post):
            amounts = dict(re.findall(r"(\w+) ([\d.]+)", costs.get(item, "")))
            submit(mind, self.post, amounts.get(self.currency.recall(mind) or "EUR"))


class RotateDesks(OfficeTemplate):
    """Rotate values among four people, where the first write destroys one that the last needs."""

    name = "rotate-desks"
    instruction = (
        "These four swap desks: {people}. In Contacts, give each the desk that the next in this list had at the "
        "start, and give the last the desk that the first had. The seating plan keeps no history."
    )
    steps = 17
    needs = always("belief")
    start = DIRECTORY
    desk = Line("{key} | Desk {value}", "belief", "starting desk of {key}")
    move = Form("Contacts", "Seating plan", ("Person", "Desk"), "Move", "The desk of {key} is changed.")

    def set_up(self, w: World) -> Slots:
        people = w.people[:4]
        desks = [f"{row}{seat}" for row in "ABCD" for seat in range(1, 5)]
        before = dict(zip(people, w.rng.sample(desks, 4), strict=True))

        def desk(person: str) -> str:
            return current(w, self.move, before[person], {"Person": person})

        def moved(person: str) -> bool:
            return desk(person) != before[person]

        def plan() -> list[Table]:
            return [Table(("Person", "Sits at"), [(person, f"Desk {desk(person)}") for person in sorted(people)])]

        w.serve(
            Service(
                self.move, "Two may share a desk for a while.", {"Person": sorted(people), "Desk": desks}, show=plan
            )
        )
        for person, following in zip(people, [*people[1:], people[0]], strict=True):
            w.expect(self.move, person, {"Desk": before[following]}, once=False)
            # The plan does not say who has moved, so a starting desk is still needed after it has been passed on.
            question = f"Which desk did {person} have at the start?"
            w.needs.add(self.desk, person, before[person], when=partial(moved, person), question=question)
        return {"people": ", ".join(people)}

    def solve(self, mind: Mind, slots: Slots) -> None:
        people = slots["people"].split(", ")
        for person, following in zip(people, [*people[1:], people[0]], strict=True):
            do(mind, self.move, person, look(mind, self.desk, self.move.page, following))


class BorrowAccess(OfficeTemplate):
    """Raise four people's access for an audit, then give each back a different earlier level."""

    name = "borrow-access"
    instruction = (
        'In Files, set the access level of {people} to "Auditor". Then run the audit in Billing, and afterwards '
        "give each of them back the level that they had before. Files keeps no history of access levels."
    )
    steps = 38
    needs = always("belief")
    level = Line("{key} | {value} access", "belief", "level to give back to {key}")
    raised = Line("{key} | Auditor", "progress", "access levels: Auditor for {key}")
    grant = Form("Files", "Access levels", ("Person", "Level"), "Save", "Saved {key}.", ("Level", "Person"))
    audit = Form("Billing", "Audit", (), "Run audit", "The audit has run.")
    levels = ("Guest", "Reader", "Commenter", "Editor", "Manager", "Owner")

    def set_up(self, w: World) -> Slots:
        before = {person: w.rng.choice(self.levels) for person in w.people[:6]}
        people = w.people[:4]

        def level(person: str) -> str:
            return current(w, self.grant, before[person], {"Person": person})

        def table() -> list[Table]:
            levels = {person: level(person) for person in sorted(before)}
            return [
                Table(("Person", "Level"), [(p, v if v == "Auditor" else f"{v} access") for p, v in levels.items()])
            ]

        def rule(values: Values) -> None:
            if any(level(person) != "Auditor" for person in people):
                raise Refused("The audit needs all four auditors.")

        options = {"Person": sorted(before), "Level": [*self.levels, "Auditor"]}
        w.serve(Service(self.grant, options=options, show=table))
        w.serve(Service(self.audit, rule=rule, listed=True))
        for person in people:
            whose, question = {"Person": person}, "Which access level did {key} have at the start?"
            expect_restored(w, self.grant, before[person], "Auditor", whose)
            need_original(w, self.grant, self.level, before[person], "Auditor", whose, question=question)
        w.expect(self.audit)
        return {"people": ", ".join(people)}

    def solve(self, mind: Mind, slots: Slots) -> None:
        people = slots["people"].split(", ")
        if not self.audit.done.known(mind):
            # The solver works in order, so once it has saved a level for the last person, all four have been raised.
            if not any(saved.endswith(people[-1]) for saved in self.grant.done.facts(mind)):
                for person in people:
                    do(mind, self.grant, person, "Auditor")
            do(mind, self.audit)
        for person in people:
            do(mind, self.grant, person, self.level.recall(mind, person) or self.levels[0])
