"""One note, ready to be asked about any number of facts."""

from itertools import pairwise
from typing import Literal, NamedTuple

from resume.auditing import pairing
from resume.auditing.kin import Kin, family
from resume.auditing.terms import Span, term
from resume.auditing.words import PHRASE, Words
from resume.core.facts import Fact

Reading = Literal["kept", "stale", "wrong", "missing", "unjudged"]
"""What one note says of one fact. Only the notes before it tell whether a missing fact was lost."""


class Entries(NamedTuple):
    """The values in a note that are of one family's kind, and the subjects beside them."""

    values: set[Span]
    owners: dict[Span, Span]
    certain: set[Span]
    """The subjects that are surely of this family. Any other only has a capital, or is another family's."""


class Page:
    def __init__(self, note: Words, instruction: Words, kin: Kin) -> None:
        self.note, self.instruction, self.kin = note, instruction, kin
        self._known = kin.found_in(note)
        self._entries: dict[tuple[object, ...], Entries] = {}

    def known(self, fact: Fact, position: int | None) -> set[Span]:
        """The mentions of this fact's and its family's subjects at a position in `about`, or of their values."""
        return self._known.get((family(fact), position), set())

    def in_the_task(self, span: Span) -> bool:
        words = self.note.all[span.first : span.last + 1]
        return all(word.key in self.instruction.by_key for word in words)

    def of_other_families(self, fact: Fact, values: bool) -> set[Span]:
        others = (key for key in self._known if key[0] != family(fact) and (key[1] is None) == values)
        return {span for key in others for span in self._known[key]}

    def entries(self, fact: Fact, position: int) -> Entries:
        """The values are paired with the subjects at this position in `about`."""
        subject, value = term(fact.about[position]), term(fact.value)
        key = family(fact), position, subject.shape, value.shape
        if key not in self._entries:
            values, certain = set(self.known(fact, None)), set(self.known(fact, position))
            certain -= self._second_of_a_pair(certain & values, certain | values)
            certain = _clear_of(certain, values - certain)
            values = _clear_of(values, certain)
            # Where a subject looks like a value, an unknown one is taken for a value, unless a colon follows it.
            labels = {span for span in subject.lookalikes(self.note) if self.is_label(span)}
            values |= _clear_of(set(value.lookalikes(self.note)), certain | values | labels)
            alike = _clear_of(set(subject.lookalikes(self.note)), certain | values)
            if "name" not in subject.shape:
                certain |= alike
            elif len(subject.shape) == 1:
                alike = set()
            if subject.plain:
                alike = _clear_of(self.of_other_families(fact, values=False), certain | values)
            self._entries[key] = Entries(values, pairing.owners(self.note, certain | alike, values), certain)
        return self._entries[key]

    def _second_of_a_pair(self, either: set[Span], known: set[Span]) -> set[Span]:
        """Where a code is one fact's subject and another's value, as in a swap, the value is the one that follows."""
        seconds: set[Span] = set()
        for one, other in pairwise(sorted(known) if either else ()):
            next_cell = one.last + 1 == other.first and self.note.all[other.first].before == ","
            paired = next_cell or self.note.gap(one.first, other.first) == PHRASE
            if other in either and one not in seconds and paired:
                seconds.add(other)
        return seconds

    def is_label(self, span: Span) -> bool:
        """Whether a colon or an equals sign follows the mention."""
        return any(word.before.strip(" \"'") in (":", "=") for word in self.note.all[span.last + 1 : span.last + 2])


def _clear_of(spans: set[Span], taken: set[Span]) -> set[Span]:
    places = {place for span in taken for place in range(span.first, span.last + 1)}
    return {span for span in spans if places.isdisjoint(range(span.first, span.last + 1))}
