"""A solver's moves in Fava: reading the journal, and using the dialogs that add an entry and edit an entry's text."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple, NoReturn

from resume.core.screen import Screen
from resume.reference.mind import Mind

from ..fava import CURRENCY, HOST, JOURNAL, Transaction
from ..records import REFERENCE

_ADDRESS = f"http://{HOST}{JOURNAL}"
_ENTRY = re.compile(rf"\d{{4}}-\d\d-\d\d \| (\S+) \| ([^|]*?) ?(({REFERENCE})[^|]*?) \|")
_AMOUNT = re.compile(rf"-?\d+\.\d\d(?= {CURRENCY})")


class Row(NamedTuple):
    link: int
    """The index of the row's date, a link that opens the entry's text. It is valid only while no dialog is open."""
    flag: str
    payee: str
    narration: str
    amount: Decimal | None
    """The amount of the entry's first posting, or None while the journal hides postings."""


def _lines(screen: Screen) -> list[tuple[int, str]]:
    """The journal's lines, each with its element's index. While a dialog is open, one element holds them all."""
    elements = screen.elements if screen.location.partition("#")[0] == _ADDRESS else ()
    return [(i, line) for i, e in enumerate(elements) if e.role == "text" for line in e.name.split("\n")]


def rows(screen: Screen) -> dict[str, Row]:
    """The journal's entries by reference. One line has the date, flag and description, and the next a posting."""
    found = {}
    for (index, line), (_, below) in pairwise([*_lines(screen), (0, "")]):
        if entry := _ENTRY.match(line):
            amount = _AMOUNT.search(below) if below.startswith("|") else None
            found[entry[4]] = Row(index + 1, entry[1], entry[2], entry[3], Decimal(amount[0]) if amount else None)
    return found


def has_balance(screen: Screen) -> bool:
    """Whether the journal shows a balance assertion."""
    return any(" | Bal | " in line for _, line in _lines(screen))


def journal(mind: Mind, postings: bool = False) -> dict[str, Row]:
    """Go to the journal and return its entries, which can be read even behind a dialog. `postings` shows amounts."""
    if mind.screen.location.partition("#")[0] != _ADDRESS:
        mind.act("open_app", "I go to the books.", text="Books")
    listed = rows(mind.screen)
    if postings and all(row.amount is None for row in listed.values()):
        _close_dialog(mind)
        mind.click("Postings", "button")
    return listed


def source(screen: Screen, reference: str) -> str | None:
    """The entry's text, if this screen has it in the editor."""
    return next(
        (e.value for e in screen.elements if (e.role, e.name) == ("textbox", "") and reference in e.value), None
    )


def amount_in(text: str) -> Decimal:
    found = _AMOUNT.search(text)
    return Decimal(found[0]) if found else Decimal(0)


def with_amount(text: str, amount: Decimal) -> str:
    return _AMOUNT.sub(f"{amount:.2f}", text, count=1)


def open_entry(mind: Mind, reference: str) -> str:
    text = source(mind.screen, reference)
    if text is None:
        row = journal(mind).get(reference) or mind.give_up(f"The books have no {reference}.")
        _close_dialog(mind)
        mind.act("click", f"I open {reference}.", row.link)
    return text


def edit(mind: Mind, reference: str, change: Callable[[str], str], finishes: str = "") -> NoReturn:
    """Open the entry, apply `change` to its text and save. Save is disabled until then, so the change is made once.

    Fava shows no confirmation, so the solver notes the piece of work named by `finishes` as done when it clicks Save.
    """
    text = open_entry(mind, reference)
    save = mind.element("Save", "button")
    if save and "disabled" in save.states:
        mind.act("type", f"I rewrite {reference}.", mind.find("", "textbox"), change(text))
    if finishes:
        mind.learn("progress", finishes)
    mind.click("Save", "button")


def add(mind: Mind, t: Transaction) -> NoReturn:
    _open_form(mind, "Transaction", "Payee")
    # The payee is filled in first, because until then its list of suggestions covers the other fields.
    first = {"Payee": t.payee, "Narration": t.narration, "date": t.date, "Account": t.account}
    _fill(mind, first | {"Amount": f"{t.amount:.2f} {CURRENCY}"})
    accounts = [i for i, e in enumerate(mind.screen.elements) if (e.role, e.name) == ("textbox", "Account")]
    if len(accounts) > 1 and mind.screen.elements[accounts[1]].value != t.source:
        mind.act("type", "I fill in the other account.", accounts[1], t.source)
    mind.click("Save", "button")


def assert_balance(mind: Mind, date: str, account: str, amount: str) -> NoReturn:
    _open_form(mind, "Balance", "Number")
    _fill(mind, {"Account": account, "date": date, "Currency": CURRENCY, "Number": amount})
    mind.click("Save", "button")


def _open_form(mind: Mind, kind: str, field: str) -> None:
    journal(mind)
    if not mind.screen.location.endswith("#add-transaction"):
        _close_dialog(mind)
        mind.click("+ (Add Journal Entry)", "link")
    if mind.find(field, "textbox") is None:
        mind.click(kind, "button")


def _fill(mind: Mind, fields: Mapping[str, str]) -> None:
    for name, value in fields.items():
        mind.fill(name, value, "textbox")


def _close_dialog(mind: Mind) -> None:
    if mind.screen.location.partition("#")[2]:
        mind.click("x", "button")
