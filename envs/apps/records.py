"""Turns the data of both apps into records of one shape, so that one verifier can judge both."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from .fava import CURRENCY, Transaction
from .roundup import USER, Issue

Fields = dict[str, str]
Records = dict[str, list[Fields]]
"""Records by a name such as `issue 7` or `transaction INV-1234`. Two under one name mean that it was entered twice."""

REFERENCE = r"[A-Z]{3}-\d{4}"


def read(issues: Mapping[int, Issue], seeded: int, keywords: Iterable[str], ledger: str) -> Records:
    """The first `seeded` issues are named by number. Later ones are the agent's, named by the title's reference."""
    records = defaultdict(list)
    words: list[tuple[str, Fields]] = [(f"keyword {word}", {}) for word in keywords]
    for name, fields in (*_of_tracker(issues, seeded), *words, *_of_ledger(ledger)):
        records[name].append(fields)
    return dict(records)


def of_transaction(t: Transaction) -> tuple[str, Fields]:
    postings = (t.account, t.amount, CURRENCY), (t.source, -t.amount, CURRENCY)
    return _transaction(t.date, t.flag, t.payee, t.narration, postings)


def _of_tracker(issues: Mapping[int, Issue], seeded: int) -> Iterator[tuple[str, Fields]]:
    for number, issue in issues.items():
        fields = {
            "title": issue.title,
            "status": issue.status,
            "priority": issue.priority,
            "assignee": issue.assignee,
            "keywords": ", ".join(issue.keywords),
            "superseder": ", ".join(map(str, issue.superseders)),
        }
        if number > seeded:
            text = " ".join(message.text for message in issue.messages)
            yield f"new issue {_reference(issue.title)}", {**fields, "text": text}
        else:
            yield f"issue {number}", {**fields, "messages": str(sum(m.author != USER for m in issue.messages))}
            yield from ((f"reply to issue {number}", {"text": m.text}) for m in issue.messages if m.author == USER)
        yield from ((f"attachment {name} of issue {number}", {"text": text}) for name, text in issue.files.items())


@lru_cache(maxsize=64)  # The ledger is read after every step, but few steps change it.
def _of_ledger(text: str) -> tuple[tuple[str, Fields], ...]:
    """The ledger's records. The text is only parsed, because Beancount's loader would run any plug-in it names."""
    from beancount.parser import booking, parser

    parsed, unreadable, options = parser.parse_string(text)
    records, errors = [], [error.message for error in unreadable]
    for each in parsed:
        try:
            entries, unbookable = booking.book([each], options)  # type: ignore[no-untyped-call]
            records += [_of_entry(entry) for entry in entries]
            errors += [error.message for error in unbookable]
        except ArithmeticError:  # An absurd amount is the agent's mistake, and must not count as a broken app.
            errors.append(f"an impossible amount on {each.date}")
    return (*records, *(("error in the ledger", {"message": message}) for message in errors))


def _of_entry(entry: Any) -> tuple[str, Fields]:
    from beancount.parser import printer

    kind, date = type(entry).__name__.lower(), str(entry.date)
    if kind == "transaction":
        postings = [(p.account, p.units.number, p.units.currency) for p in entry.postings]
        return _transaction(date, entry.flag, entry.payee or "", entry.narration or "", postings)
    if kind == "balance":
        return f"balance of {entry.account}", {"date": date, "amount": _money(*entry.amount)}
    return f"{kind} {getattr(entry, 'account', date)}", {"text": printer.format_entry(entry).strip()}


def _transaction(
    date: str, flag: str, payee: str, narration: str, postings: Iterable[tuple[str, Decimal, str]]
) -> tuple[str, Fields]:
    listed = ", ".join(sorted(f"{account} {_money(number, currency)}" for account, number, currency in postings))
    fields = {"date": date, "flag": flag, "payee": payee, "narration": narration, "postings": listed}
    return f"transaction {_reference(narration or payee)}", fields


def _money(number: Decimal, currency: str) -> str:
    cents = f"{number:.2f}"
    return f"{cents if Decimal(cents) == number else number} {currency}"


def _reference(text: str) -> str:
    found = re.search(rf"(?<![^\W_]){REFERENCE}(?![^\W_])", text.upper())
    return found[0] if found else text
