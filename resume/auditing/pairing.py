"""Decides whose value each value in a note is, from where it stands among the subjects."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import groupby, pairwise

from resume.auditing.terms import Span
from resume.auditing.words import APART, LINE, PHRASE, SENTENCE, Words

REACH = 12
"""A value belongs to a subject in another sentence only within so many words."""
_GOES_ON = {"it", "its", "now", "corrected", "correction", "changed", "updated", "revised", "actually"}


def owners(note: Words, subjects: Iterable[Span], values: Iterable[Span]) -> dict[Span, Span]:
    """For each value that stands beside a subject, that subject."""
    return _Pairing(note, sorted(subjects), sorted(values)).owners()


class _Pairing:
    def __init__(self, note: Words, subjects: list[Span], values: list[Span]) -> None:
        self._note, self._subjects, self._values = note, subjects, values
        self._is_subject = set(subjects)
        self._mentions = sorted([*subjects, *values])
        self._ends: dict[tuple[int, ...], tuple[Span, Span]] = {}
        """The first and the last mention in each phrase, clause, sentence, line and entry."""
        for span in self._mentions:
            for unit in range(APART + 1):
                self._ends[self._unit(span, unit)] = self._ends.get(self._unit(span, unit), (span,))[0], span
        self._valued = {self._unit(value, unit) for value in values for unit in (PHRASE, SENTENCE)}

    def owners(self) -> dict[Span, Span]:
        nearest = {value: owner for value in self._values if (owner := self._nearest(value))}
        return nearest | self._in_order()

    def _unit(self, span: Span, unit: int) -> tuple[int, ...]:
        return self._note.all[span.first].units[unit:]

    def _nearest(self, value: Span) -> Span | None:
        note, at = self._note, bisect_left(self._subjects, value)
        left, right = self._subjects[at - 1] if at else None, self._subjects[at] if self._subjects[at:] else None
        to_left, to_right = (note.gap(side.first, value.first) if side else APART + 1 for side in (left, right))
        if left and left.last + 1 == value.first and note.all[value.first].before.strip(" \"'") in (":", "="):
            return left
        if right and (to_right < to_left or (to_right == to_left and self._values_lead(value, to_right))):
            taken = to_right > PHRASE and self._unit(right, PHRASE) in self._valued
            if not taken and (to_right < LINE or (to_right < APART and right.first - value.last <= REACH)):
                return right
        if left is None or to_left < LINE:
            return left
        opening = note.keys(range(note.around(value.first, SENTENCE).start, value.first))
        free = self._unit(left, SENTENCE) not in self._valued or not _GOES_ON.isdisjoint(opening[:2])
        return left if free and value.first - left.last <= REACH else None

    def _values_lead(self, value: Span, unit: int) -> bool:
        """Whether this run of entries has each value before its subject, as in `12.50 for A 9.10 for B`."""
        first, last = self._ends[self._unit(value, unit)]
        return first not in self._is_subject and last in self._is_subject

    def _in_order(self) -> dict[Span, Span]:
        """A list of subjects that a list of as many values follows, as in `A and B cost 10 and 12`."""
        runs = [list(run) for _, run in groupby(self._mentions, self._is_subject.__contains__)]
        paired: dict[Span, Span] = {}
        for subjects, values in pairwise(runs):
            lists = len(subjects) == len(values) > 1 and self._is_list(subjects) and self._is_list(values)
            if lists and subjects[0] in self._is_subject and values[0].first - subjects[-1].last <= REACH:
                paired.update(zip(values, subjects, strict=True))
        return paired

    def _is_list(self, spans: list[Span]) -> bool:
        note = self._note
        for one, other in pairwise(spans):
            between = note.all[one.last + 1 : other.first]
            fillers = all(word.key == "and" or word.kind == "currency" or word.text.isupper() for word in between)
            if not fillers or ">" in note.all[other.first].before or note.gap(one.first, other.first) > SENTENCE:
                return False
        return True
