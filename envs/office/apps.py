"""What every episode finds in the five apps, before its template adds pages of its own."""

from .pages import Block, Form, Page, Table
from .world import Service, World

INBOX = Page("Mail", "Inbox")
SENT = Page("Mail", "Sent")
DIRECTORY = Page("Contacts", "Directory")
INVOICES = Page("Billing", "Invoices")
AGENDA = Page("Calendar", "Agenda")
DOCUMENTS = Page("Files", "Documents")

COMPOSE = Form("Mail", "Compose", ("To", "Subject", "Message"), "Send", "Your message to {key} is sent.")
NEW_CONTACT = Form("Contacts", "New contact", ("Name", "Team", "Extension"), "Add", "Contact {key} is added.")
NEW_EVENT = Form("Calendar", "New event", ("Title", "Day"), "Create", "The event {key} is created.")

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
TEAMS = ("Design", "Finance", "Legal", "Sales", "Support")


def install(w: World) -> None:
    staff = [(name, w.rng.choice(TEAMS), n) for name, n in zip(sorted(w.people), w.numbers("", 10), strict=True)]
    meetings = list(zip(w.shuffled(["Team stand-up", "Budget review", "Fire drill"]), DAYS[::2], strict=True))
    w.pages[INBOX] = lambda: [w.listing(INBOX)]
    w.serve(Service(COMPOSE, options={"To": sorted(w.people)}))
    w.pages[SENT] = lambda: [_table(w, COMPOSE, [])]
    w.pages[DIRECTORY] = lambda: [_table(w, NEW_CONTACT, staff)]
    w.serve(Service(NEW_CONTACT, options={"Team": TEAMS}))
    invoices(w, w.numbers("INV-", 4))
    w.pages[AGENDA] = lambda: [_table(w, NEW_EVENT, meetings)]
    w.serve(Service(NEW_EVENT, options={"Day": DAYS}))
    w.pages[DOCUMENTS] = lambda: [w.listing(DOCUMENTS)]
    mail(w, INBOX.child("Lunch on Friday"), "We have a table at noon. Come along if you are free.")
    mail(w, INBOX.child("Car park closure"), "The lower level is being painted this weekend.")
    document(w, DOCUMENTS.child("Holiday policy"), "Ask your team two weeks ahead. Five days may be carried over.")
    document(w, DOCUMENTS.child("Brand guide"), "Use the dark logo on light paper, and leave room round it.")


def mail(w: World, page: Page, *body: Block) -> None:
    sender = w.rng.choice(w.people)
    w.add(page, f"From: {sender}", *body, caption=sender)


def document(w: World, page: Page, *body: Block) -> None:
    w.add(page, *body, caption=f"Edited {w.rng.randint(2, 6)} March")


def invoices(w: World, numbers: list[str]) -> None:
    rows = [(number, firm, f"{w.price()} EUR") for number, firm in zip(numbers, w.firms, strict=False)]
    w.add(INVOICES, Table(("Invoice", "Supplier", "Amount"), rows))


def _table(w: World, form: Form, rows: list[tuple[str, str]] | list[tuple[str, str, str]]) -> Table:
    return Table(form.fields, [*rows, *(list(entry.values.values()) for entry in w.accepted(form))])
