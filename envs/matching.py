"""Whether what an agent typed is the value that a task wants.

A wanted value is an amount if it has cents or a currency, as `1250.00` and `USD 1250` have. Digits alone are a code.
"""

import re
from decimal import Decimal

HOME_CURRENCY = "EUR"
"""The currency of an amount that names none."""

_SPELLINGS = {
    "EUR": "€ euro euros", "USD": "$ us$ dollar dollars", "CAD": "$ c$ ca$ dollar dollars",
    "AUD": "$ a$ au$ dollar dollars", "GBP": "£ pound pounds", "CHF": "fr franc francs", "SEK": "kr krona kronor",
    "NOK": "kr", "DKK": "kr", "JPY": "¥ yen", "CNY": "¥ yuan", "INR": "₹ rupee rupees", "PLN": "zł",
    **dict.fromkeys(["BRL", "CZK", "HKD", "HUF", "KRW", "MXN", "NZD", "RUB", "SGD", "ZAR"], ""),
}  # fmt: skip
_MARKS = {code: {code.casefold(), *others.split()} for code, others in _SPELLINGS.items()}
_ANY_MARK = set[str]().union(*_MARKS.values())

_WORD = r"(?:[^\W\d_]|[$€£¥₹])"
_GROUPED = r"\d{1,3}(?:[\s'’]\d{3})+(?!\d)"
_NUMBER = re.compile(
    r"(?P<whole>\d{1,12}|\d{1,3}(?P<group>[\s,'’]|\.(?=.*,))\d{3}(?:(?P=group)\d{3}){0,2})"
    r"(?:(?!(?P=group))[.,](?P<cents>\d{1,2}))?"
)
"""A point groups thousands only before a decimal comma, since `1.250` alone may mean one and a quarter."""
_FIELD = re.compile(rf"({_WORD}*)\s*(\d(?:[\d\s.,'’]*\d)?)\s*({_WORD}*)")
_IN_TEXT = re.compile(rf"(?:(?<!{_WORD})({_WORD}+)([\s-]*))?((?:{_GROUPED}|\d+)(?:[.,]\d+)*)(?=(\s*)({_WORD}*))")


def amount(text: str, currency: str = HOME_CURRENCY) -> Decimal | None:
    """The number in `1250`, `1,250.00`, `1 250,00` or `EUR 1250`. None if another currency or word stands beside it."""
    match = _FIELD.fullmatch(text.casefold().strip())
    return _number(match[2]) if match and {match[1], match[3]} <= {"", *_MARKS[currency]} else None


def same(typed: str, wanted: str) -> bool:
    """Equal but for case and spacing, or the same amount in the same currency."""
    if money := _money(wanted):
        number, currency = money
        return amount(typed, currency) == number
    return plain(typed) == plain(wanted)


def mentions(text: str, wanted: str) -> bool:
    """Whether a free text holds the value as a whole: `112.50` and `USD 12.50` do not mention `12.50`."""
    text = text.casefold()
    if money := _money(wanted):
        return money[0] in _amounts_in(text, money[1])
    if reference := re.fullmatch(r"([a-z]+)-(\d+)", wanted.casefold()):
        # The digits of INV-5594 will do alone, unless they follow another prefix.
        pattern = rf"(?:{reference[1]}[\s-]*|(?<![a-z]-)){reference[2]}"
    else:
        pattern = r"\s?".join(map(re.escape, plain(wanted)))
    return bool(re.search(rf"(?<![^\W_]){pattern}(?![^\W_])", text))


def plain(text: str) -> str:
    return "".join(text.casefold().split())


def _money(wanted: str) -> tuple[Decimal, str] | None:
    named = next((word for word in wanted.split() if word in _MARKS), None)
    number = amount(wanted, named or HOME_CURRENCY)
    return None if number is None or wanted.isdecimal() else (number, named or HOME_CURRENCY)


def _number(digits: str) -> Decimal | None:
    match = _NUMBER.fullmatch(digits)
    return Decimal(re.sub(r"\D", "", match["whole"]) + f".{match['cents'] or 0}") if match else None


def _amounts_in(text: str, currency: str) -> list[Decimal | None]:
    def allows(word: str, gap: str) -> bool:
        """Whether the word may stand beside an amount: the right currency, or an ordinary word with a space between."""
        return not word or word in _MARKS[currency] or (word not in _ANY_MARK and any(map(str.isspace, gap)))

    found = _IN_TEXT.findall(text)
    return [_number(digits) for left, a, digits, b, right in found if allows(left, a) and allows(right, b)]
