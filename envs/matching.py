"""Whether what an agent typed is the value that a task wants."""

import re
from decimal import Decimal

_AMOUNT = re.compile(r"(?:[a-z]{3}|[$€£])?(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?:[.,](\d{1,2}))?(?:[a-z]{3}|[$€£])?")


def amount(text: str) -> Decimal | None:
    """The number in `1250`, `1,250.00`, `1 250,00` or `EUR 1250`."""
    match = _AMOUNT.fullmatch(plain(text))
    return Decimal(f"{match[1].replace(',', '')}.{match[2] or 0}") if match else None


def same(typed: str, wanted: str) -> bool:
    """Equal but for case, spacing and the way that a number is written."""
    return plain(typed) == plain(wanted) or (amount(wanted) is not None and amount(typed) == amount(wanted))


def plain(text: str) -> str:
    return "".join(text.casefold().split())
