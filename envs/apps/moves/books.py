"""Fava's journal, and the two dialogs over it: the one that adds an entry, and the one that edits an entry's text."""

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
    """The index of its date, which follows the row and opens its text. It holds only while no dialog is open."""
    flag: str
    payee: str
    narration: str
    amount: Decimal | None
    """Of its first posting. None while the journal hides postings."""


def _lines(screen: Screen) -> list[tuple[int, str]]:
    """The journal's lines of text, each with its element's index. Behind a dialog, one element holds many."""
    elements = screen.elements if screen.location.partition("#")[0] == _ADDRESS else ()
    return [(i, line) for i, e in enumerate(elements) if e.role == "text" for line in e.name.split("\n")]


def rows(screen: Screen) -> dict[str, Row]:
    """By reference. A row holds a date, a flag and a description, and the next line its first posting."""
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
    """The rows, which can be read behind a dialog too."""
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
    """Save stays disabled until the text has been changed. Fava confirms nothing, so saving is what `finishes`."""
    text = open_entry(mind, reference)
    save = mind.element("Save", "button")
    if save and "disabled" in save.states:
        mind.act("type", f"I rewrite {reference}.", mind.find("", "textbox"), change(text))
    if finishes:
        mind.learn("progress", finishes)
    mind.click("Save", "button")


def add(mind: Mind, t: Transaction) -> NoReturn:
    _open_form(mind, "Transaction", "Payee")
    # The payee comes first, because its suggestions cover other fields until it is typed.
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
