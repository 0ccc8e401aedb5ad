"""Reads one cell of an episodes table, as spreadsheets, data frames and people spell it.

Each function raises ValueError with what the cell should have been.
"""

import re
import unicodedata
from decimal import Decimal

from resume.analysis.csv_out import FORMULA

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "nil", "\\n", "-", "–", "—"}
TRUE = {"true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero"}
FALSE = {"false", "f", "no", "n", "falsch", "faux", "falso"}
DECIMAL = re.compile(r"[+-]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})(e[+-]?\d{1,3})?", re.IGNORECASE)
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.\s'’])\d{3}(?:\1\d{3})*((?!\1)[.,]\d+)?")


def clean(cell: str) -> str:
    """Strip padding, invisible marks, and the apostrophe that keeps a spreadsheet from running the cell."""
    text = unicodedata.normalize("NFC", cell).strip().strip("\ufeff\u200b\x1a").strip()
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def word(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", text.casefold())


def flag(text: str) -> bool:
    if text.casefold() in TRUE | FALSE:
        return text.casefold() in TRUE
    if not re.fullmatch(r"[01]([.,]0+)?", text):
        raise ValueError("write 1 or 0")
    return text[0] == "1"


def number(text: str) -> float:
    value = float(_decimal(text.removesuffix("%").strip("$ \xa0"), whole=False) / (100 if text.endswith("%") else 1))
    if not 0 <= value < float("inf"):
        raise ValueError("write a number that is not negative")
    return value


def fraction(text: str) -> float:
    if (value := number(text)) > 1:
        raise ValueError("write a fraction from 0 to 1")
    return value


def integer(text: str) -> int:
    value = _decimal(text, whole=True)
    if value != value.to_integral_value() or abs(value) > 10**40:
        raise ValueError("write a whole number")
    return int(value)


def cut(text: str) -> int | None:
    """Read a cut that is written as a percentage or as a fraction. Zero means that there is no cut."""
    value = _decimal(text.removesuffix("%").strip(), whole=False)
    if not text.endswith("%"):
        if value == 1 and text != "1":
            raise ValueError("it could be 1% or 100%; write a whole percentage from 1 to 99")
        value *= 100 if value < 1 else 1
    if abs(value - round(value)) > Decimal("1e-4") or not 0 <= round(value) <= 99:
        raise ValueError("write a whole percentage from 1 to 99, such as 25")
    return round(value) or None


def _decimal(text: str, whole: bool) -> Decimal:
    text = text.replace("−", "-")
    if grouped := GROUPED.fullmatch(text):
        mark, decimals = grouped.groups()
        if mark not in ".," or decimals or text.count(mark) > 1 or (whole and not text.endswith("000")):
            text = text.replace(mark, "")
        elif whole or mark == ",":
            raise ValueError(f"'{mark}' could mark thousands or decimals; write the number without separators")
    text = text.replace(",", ".")
    if not DECIMAL.fullmatch(text):
        raise ValueError("write a number")
    return Decimal(text)
