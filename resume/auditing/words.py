"""Splits a note into words, and knows how far apart any two of them stand."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

PHRASE, CLAUSE, SENTENCE, LINE, ENTRY, APART = range(6)
"""The smallest unit that two words can share. A phrase ends at a comma, and a clause at a semicolon."""

_BREAKS = {
    APART: re.compile(r"\}|\n\s*(?:[-*•#]|\n)"),
    ENTRY: re.compile(r"\n"),
    LINE: re.compile(r"[.!?][\"'`)]*\s"),
    SENTENCE: re.compile(r";|\](?!\s*[=:])"),
    CLAUSE: re.compile(r","),
}
"""By the smallest unit that the words on either side still share, what stands between them."""
_JOINERS = {"and", "but", "then", "while", "whereas"}
_WORD = re.compile(
    r"(?P<email>(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+)"
    # A code such as `K2YNVA` is one word. `INV5594`, `10MB` and `B4` are split, as a note may part them with a space.
    r"|(?P<code>(?<![^\W_])(?![A-Za-z]{1,3}\d+(?![^\W_])|\d+[A-Za-z]{0,3}(?![^\W_]))"
    r"(?:(?=[A-Za-z]*\d)[A-Za-z\d]{4,}|[A-Z]{6,})(?![^\W_]))"
    r"|(?P<date>\d{4}-\d\d-\d\d)"
    r"|(?P<time>[012]?\d:[0-5]\d(?!\d|\.\d))"
    r"|(?P<amount>\d{1,3}(?:[,'’\xa0\u202f]\d{3})+\.\d+|\d{1,3}(?:[. \xa0\u202f]\d{3})+,\d\d(?!\d)"
    r"|\d \d{3}\.\d\d|\d+\.\d+|\d+,\d\d(?!\d|[.,:]\d))"
    r"|(?P<digits>\d{1,2}(?:,\d{3})+(?!\d)|\d+)"
    r"|(?P<word>[^\W\d_]+(?:['’]t\b)?|[$€£¥✓✔✅☑✗✘❌☐⬜⏳])"
)
_ELEMENT = re.compile(r'^\[\d+\] \S+ (".*?)(?: options=\[.*\])?(?: \([^()]*\))? @-?\d+,-?\d+$')
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CURRENCIES = {"eur", "usd", "gbp", "jpy", "chf", "cad", "aud", "sek", "nok", "dkk", "pln", "cny", "inr"}
_COUNTS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_SPELLINGS = {
    **{day[:letters]: day for day in _DAYS for letters in (3, 4, 5)},
    **{word: str(number) for number, word in enumerate(_COUNTS, 2)},
    "€": "eur", "euro": "eur", "euros": "eur", "$": "usd", "£": "gbp", "¥": "jpy", "yen": "jpy", "twice": "2",
}  # fmt: skip


class Word(NamedTuple):
    key: str
    """What all its spellings share: `1,250.00` and `1250` have the same key."""
    kind: str
    """Its shape, such as `amount`, `day`, `name`, `count`, or `6 digits`."""
    text: str
    before: str
    """The spaces and marks between the previous word and this one."""
    units: tuple[int, ...]
    """The number of its phrase, clause, sentence, line and entry."""

    @property
    def numeric(self) -> bool:
        return self.key[0].isdigit() and not self.kind.startswith("code")

    @property
    def has_digits(self) -> bool:
        return any(map(str.isdigit, self.key))


class Line(NamedTuple):
    text: str
    on_screen: bool
    """Whether the line belongs to a screen that the note holds, and so was not written by anyone."""


class Words:
    def __init__(self, text: str) -> None:
        self.lines = [_line(line) for line in text.replace("\\n", "\n").split("\n")]
        self.all: list[Word] = []
        self.by_key: defaultdict[str, list[int]] = defaultdict(list)
        """Where each key stands. A word is listed under its stem too."""
        self.by_kind: defaultdict[str, list[int]] = defaultdict(list)
        text, end, units = "\n".join(line.text for line in self.lines), 0, (0,) * APART
        for place, match in enumerate(_WORD.finditer(text)):
            before, end = text[end : match.start()], match.end()
            key, kind = _read(match)
            if before != " " or key in _JOINERS:
                shared = next((unit for unit, mark in _BREAKS.items() if mark.search(before)), int(key in _JOINERS))
                steps = [before.count("\n") if unit == LINE else unit < shared for unit in range(APART)]
                units = tuple(number + step for number, step in zip(units, steps, strict=True))
            self.all.append(Word(key, kind, match[0], before, units))
            self.by_kind[kind].append(place)
            for each in {key, stem(key)}:
                self.by_key[each].append(place)

    def gap(self, one: int, other: int) -> int:
        """The smallest unit that holds the words at both places."""
        ours, theirs = self.all[one].units, self.all[other].units
        return next((unit for unit in range(APART) if ours[unit:] == theirs[unit:]), APART)

    def around(self, place: int, unit: int) -> range:
        """The places of all the words in the same unit as this one."""
        start, stop, units = place, place + 1, self.all[place].units[unit:]
        while start and self.all[start - 1].units[unit:] == units:
            start -= 1
        while stop < len(self.all) and self.all[stop].units[unit:] == units:
            stop += 1
        return range(start, stop)

    def keys(self, places: range) -> list[str]:
        return [word.key for word in self.all[max(places.start, 0) : max(places.stop, 0)]]

    def line(self, place: int) -> Line:
        return self.lines[self.all[place].units[LINE]]


def keys_in(text: str) -> set[str]:
    """The keys and stems in a note. Most of its sentences were in the note before, so each is split only once."""
    return set().union(*map(_keys_in_sentence, re.split(r"\n|(?<=\.) ", text)))


@lru_cache(maxsize=16384)
def _keys_in_sentence(text: str) -> frozenset[str]:
    return frozenset(Words(text).by_key)


@lru_cache(maxsize=16384)
def stem(key: str) -> str:
    return re.sub(r"(?:ing|ed|es|e|s)$", "", key) if len(key) > 4 and key.isalpha() else key


def _line(text: str) -> Line:
    """An element keeps its name and value. Its index, its position and a list's options say nothing of the task."""
    if text.startswith(("<screen ", "</screen>")):
        return Line("", True)
    element = _ELEMENT.match(text)
    return Line(f"- {element[1]}", True) if element else Line(text, False)


def _read(match: re.Match[str]) -> tuple[str, str]:
    """The key and the kind of a word."""
    text, kind = match[0], match.lastgroup or ""
    if kind == "amount":
        whole, cents = re.split(r"[.,](?=\d+$)", text)
        return (re.sub(r"\D", "", whole) + "." + cents.rstrip("0")).rstrip("."), kind
    if kind == "digits":
        digits = text.replace(",", "")
        return digits, "count" if len(digits) < 4 else f"{len(digits)} digits"
    if kind == "code" and text.casefold() not in _SPELLINGS and text.casefold() not in _DAYS:
        return text.casefold(), f"code of {len(text)}"
    if kind not in ("word", "code"):
        return text.casefold().removeprefix("0" if kind == "time" and len(text) == 5 else ""), kind
    key = text.casefold().replace("’", "'")
    key = _SPELLINGS.get(key, key)
    if key.isdigit() or key in _DAYS or key in _CURRENCIES:
        return key, "count" if key.isdigit() else "day" if key in _DAYS else "currency"
    return key, "name" if text[0].isupper() and not text.isupper() else "word"
