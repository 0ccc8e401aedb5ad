"""Finds a value or a subject among a note's words, and finds the others that look like it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from resume.auditing.words import Word, Words, stem

_OPENERS = {"the", "a", "an", "in", "on", "to", "for", "from", "then", "and", "at", "no", "not", "next", "now"}
"""These have a capital at the start of a sentence, and are no part of a name."""


class Span(NamedTuple):
    """The places of the first and the last word of a mention."""

    first: int
    last: int


class Term:
    """A code, an amount, a name or a few plain words."""

    def __init__(self, text: str) -> None:
        self.words = words = Words(text).all
        self.plain = all(word.kind == "word" and word.text.islower() for word in words)
        """Plain words, such as `code`, match in any inflection, and a note may well use other words for them."""
        self.short = len(words) == 1 and words[0].kind == "count" and len(words[0].key) < 3
        self._currency = next((word.key for word in words if word.kind == "currency"), None)
        numbers = [word for word in words if word.numeric]
        self._money = len(numbers) == 1 and len(words) == 1 + bool(self._currency)
        self._money &= bool(self._currency) or any(word.kind == "amount" for word in words)
        self._prefix = None
        self.core = numbers if self._money else words
        """The words that must be there: `card 1311`, `INV-1311` and `relay Oslo` are known by their last."""
        if len(words) == 2 and not self._money and not words[0].numeric:
            if words[1].numeric and len(words[1].text) > 2:
                self._prefix, self.core = words[0].key, words[1:]
            elif words[0].text.islower() and words[1].kind == "name":
                self.core = words[1:]
        self.keys = [stem(word.key) if self.plain else word.key for word in self.core]

    def mentions(self, note: Words) -> list[Span]:
        size, found = len(self.keys), []
        for first in note.by_key.get(self.keys[0], ()) if self.keys else ():
            keys = note.keys(range(first, first + size))
            if ([*map(stem, keys)] if self.plain else keys) == self.keys:
                found.append(Span(first, first + size - 1))
            elif self._is_name and size == 2 and note.all[first].kind == "name" and not _name_goes_on(note, first):
                found.append(Span(first, first))  # A first name will do for the whole.
        return [span for span in found if self._stands_alone(note, span) and self._in_its_currency(note, span)]

    def lookalikes(self, note: Words) -> list[Span]:
        """Everything of the same shape, the term itself included. Plain words have no shape."""
        if self._money:
            beside = (near for place in note.by_kind.get("currency", ()) for near in (place - 1, place + 1))
            whole = [place for place in beside if 0 <= place < len(note.all) and note.all[place].numeric]
            return [Span(place, place) for place in sorted({*note.by_kind.get("amount", ()), *whole})]
        if self._is_name:
            return list(self._names(note))
        anchor = next((n for n, word in enumerate(self.core) if word.kind not in ("word", "name")), None)
        if anchor is None:
            return []
        starts = (place - anchor for place in note.by_kind.get(self.core[anchor].kind, ()))
        spans = (Span(first, first + len(self.core) - 1) for first in starts if first >= 0)
        return [span for span in spans if self._fits(note, span) and self._stands_alone(note, span)]

    @property
    def shape(self) -> tuple[str, ...]:
        return ("amount",) if self._money else tuple(word.kind for word in self.core)

    @property
    def _is_name(self) -> bool:
        return bool(self.core) and all(word.kind == "name" for word in self.core)

    def _names(self, note: Words) -> Iterator[Span]:
        for last in note.by_kind.get("name", ()):
            first = last - len(self.core) + 1
            if first < 0 or _name_goes_on(note, last) or note.all[first].key in _OPENERS:
                continue
            if note.all[first].kind == "name" and all(_name_goes_on(note, place) for place in range(first, last)):
                yield Span(first, last)

    def _fits(self, note: Words, span: Span) -> bool:
        def alike(ours: Word, theirs: Word) -> bool:
            if ours.kind not in ("word", "name"):
                return ours.kind == theirs.kind
            return ours.key == theirs.key or (ours.text.isupper() and theirs.text.isupper())

        theirs = note.all[span.first : span.last + 1]
        return len(theirs) == len(self.core) and all(map(alike, self.core, theirs))

    def _stands_alone(self, note: Words, span: Span) -> bool:
        """`5594` is no mention of `INV-5594` in `ORD-5594`, and `4` is none of the number in `B4`."""
        word, previous = note.all[span.first], note.all[span.first - 1]
        if not (span.first and word.numeric and word.before in ("", "-")) or word.kind == "amount":
            return True
        if previous.numeric or previous.kind == "currency" or previous.key in (self._prefix, "x"):
            return True
        return _follows_a_code(note, span.first)

    def _in_its_currency(self, note: Words, span: Span) -> bool:
        if not (self._money and self._currency):
            return True
        beside = [word for word in note.all[max(span.first - 1, 0) : span.last + 2] if word.kind == "currency"]
        return not beside or any(word.key == self._currency or word.text == "$" for word in beside)


term = lru_cache(maxsize=4096)(Term)


def _follows_a_code(note: Words, place: int) -> bool:
    """A code is whole without what follows it, so the hyphens in `R58YHP-open-7040` only part the cells of a row."""
    while place and note.all[place].before == "-":
        place -= 1
        if note.all[place].kind.startswith("code") and note.all[place].has_digits:
            return True
    return False


def _name_goes_on(note: Words, place: int) -> bool:
    return any(word.kind == "name" and word.before == " " for word in note.all[place + 1 : place + 2])
