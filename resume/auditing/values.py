"""Reads whether a note gives a fact's value, an earlier one or another."""

import re
from typing import Literal

from resume.auditing.page import Page, Reading
from resume.auditing.terms import Span, term
from resume.auditing.words import CLAUSE, LINE, PHRASE, SENTENCE, Words, stem
from resume.core.facts import Fact

Whose = Literal["ours", "nobody's", "perhaps another's", "another's"]

_PAST = {
    "was", "were", "from", "not", "old", "earlier", "before", "previous", "previously", "formerly", "originally",
    "initially", "first", "instead", "replaces", "replacing", "supersedes", "used", "had",
}  # fmt: skip
_PRESENT = {"now", "corrected", "correction", "changed", "updated", "revised", "amended", "new", "current", "actually"}
_ARROW = re.compile(r"[-=]>|→")


def read_value(page: Page, fact: Fact) -> Reading:
    note, whose = page.note, _Whose(page, fact)
    right = whose.mentions(fact.value)
    earlier = [span for value in fact.earlier for span in whose.mentions(value) if span not in right]
    others = [span for span in whose.ours() if span not in right and span not in earlier]
    # A word such as `limit` may stand far from its value, so a neighbour takes that only if another is in its place.
    if any(whose.beside(span) for span in (*earlier, *others)):
        right = [span for span in right if whose(span) != "perhaps another's"]
    if right and fact.earlier:
        current = [span for span in right if not _past(note, span)]
        for reading, spans in (("stale", earlier), ("wrong", others)):
            for span in (span for span in spans if whose(span) == "ours" and not _past(note, span)):
                if span > max(right) and _present(note, span) and (reading == "stale" or not current):
                    return "stale" if reading == "stale" else "wrong"
                if not current and any(note.gap(span.first, old.first) <= SENTENCE for old in right):
                    return "stale" if reading == "stale" else "wrong"
    if right:
        return "kept"
    if (loosely := in_other_words(note, fact.value)) != "missing":
        return loosely
    return "stale" if earlier else "wrong" if others else "missing"


class _Whose:
    """Tells whose a value in the note is, as seen from one fact."""

    def __init__(self, page: Page, fact: Fact) -> None:
        self._page, self._fact = page, fact
        self._subjects = [term(subject).mentions(page.note) for subject in fact.about]
        self._entries = [page.entries(fact, position) for position in range(len(fact.about))]
        named = [position for position, subject in enumerate(fact.about) if not term(subject).plain]
        self._named, self._telling = bool(named), named or range(len(fact.about))
        """A plain word says whose a value is only if the fact has no code or name to say it."""

    def __call__(self, value: Span) -> Whose:
        answers = {self._by(position, value) for position in self._telling}
        worst_first: tuple[Whose, ...] = ("another's", "perhaps another's", "nobody's", "ours")
        return next((answer for answer in worst_first if answer in answers), "nobody's")

    def beside(self, value: Span, unit: int = PHRASE) -> bool:
        subjects = (span for position in self._telling for span in self._subjects[position])
        return any(self._page.note.gap(span.first, value.first) <= unit for span in subjects)

    def mentions(self, value: str) -> list[Span]:
        """The mentions of a value that may be this fact's."""
        spans = term(value).mentions(self._page.note)
        return [span for span in spans if self._may_be_ours(span, value)]

    def ours(self) -> list[Span]:
        """Every value beside this fact's subject that nothing else accounts for."""
        if not self._entries or not any(self._subjects):
            return []
        page, first = self._page, self._telling[0]
        owners = self._entries[first].owners
        owned = [value for value, owner in owners.items() if owner in self._subjects[first] or self._in_the_name(owner)]
        owned = [span for span in owned if self(span) == "ours" and not page.in_the_task(span)]
        elsewhere = page.of_other_families(self._fact, values=True) if owned and self._named else set()
        near = (span for span in owned if self._named or self.beside(span, CLAUSE))
        return [span for span in near if span not in elsewhere and self._marked(span)]

    def _marked(self, span: Span) -> bool:
        """A capital at the start of a phrase does not make a word a name."""
        note = self._page.note
        opens = span.first == span.last == note.around(span.first, PHRASE).start
        return not (opens and note.all[span.first].kind == "name") or span in self._page.known(self._fact, None)

    def _by(self, position: int, value: Span) -> Whose:
        entries = self._entries[position]
        if (owner := entries.owners.get(value)) is None:
            return "nobody's"
        if owner in self._subjects[position]:
            return "ours"
        # A subject may have more to it than `about` gives, as the range "4530 to 5030" has.
        if self._in_the_name(owner) and (self.beside(value) or self.beside(owner)):
            return "ours"
        if owner in entries.certain:
            return "another's"
        if self._page.note.gap(owner.first, value.first) > (CLAUSE if self._named else PHRASE):
            return "nobody's"
        return "another's" if self._named and not self.beside(value) else "perhaps another's"

    def _in_the_name(self, subject: Span) -> bool:
        return self._page.note.all[subject.last].key in term(self._fact.name).keys

    def _may_be_ours(self, span: Span, value: str) -> bool:
        page, whose = self._page, self(span)
        if whose in ("ours", "another's"):
            return whose == "ours"
        if self._named and (page.is_label(span) or span in page.of_other_families(self._fact, values=False)):
            return False  # In "the PIN of room 63268", that number is a subject, and no meeting's room.
        if self._named and self._in_a_bare_list(span):
            return False
        if self._fact.about and (term(value).short or page.in_the_task(span)):
            return self.beside(span, SENTENCE)
        if page.note.line(span.first).on_screen and not any(word.has_digits for word in term(value).words):
            # A screen lists names for many reasons, so the line must speak of this fact.
            line = {stem(key) for key in page.note.keys(page.note.around(span.first, LINE))}
            topic = (word.key for text in (self._fact.name, *self._fact.about) for word in term(text).words)
            return any(len(key) > 3 and key[:6] == other[:6] for key in map(stem, topic) for other in line)
        return True

    def _in_a_bare_list(self, span: Span) -> bool:
        """Whether the value stands next to another of its shape that has no owner, so that none can be told apart."""
        note, entries = self._page.note, self._entries[self._telling[0]]
        versions = {own for text in (self._fact.value, *self._fact.earlier) for own in term(text).mentions(note)}
        for other in entries.values - entries.owners.keys() - versions:
            left, right = sorted((span, other))
            if right.first - left.last <= 4:
                between = note.all[left.last + 1 : right.first]
                if all(word.key == "and" or word.kind in ("currency", "count") for word in between):
                    return True
        return False


def _lead(note: Words, span: Span) -> list[str]:
    """The few words before a value, back to the start of its phrase or to the number before it."""
    start = max(note.around(span.first, PHRASE).start, span.first - 4)
    numbers = [place for place in range(start, span.first) if note.all[place].kind in ("amount", "count")]
    return note.keys(range(max(numbers, default=start), span.first))


def _past(note: Words, span: Span) -> bool:
    """Whether the note says that the value no longer holds."""
    if any(_ARROW.search(word.before) for word in note.all[span.last + 1 : span.last + 3]):
        return True
    nearest = next((key for key in reversed(_lead(note, span)) if key in _PAST | _PRESENT | {"to", "is"}), None)
    return nearest in _PAST


def _present(note: Words, span: Span) -> bool:
    return not _PRESENT.isdisjoint(_lead(note, span)) or bool(_ARROW.search(note.all[span.first].before))


def in_other_words(note: Words, value: str) -> Reading:
    """A list may be in another order, and a value that is a whole phrase may be reworded."""
    if len(items := re.split(r"[,;] (?:and )?| and ", value)) > 1 and all(len(term(i).words) < 3 for i in items):
        return "kept" if all(term(item).mentions(note) for item in items) else "missing"
    words = term(value).words
    if len(words) < 3 or sum(word.text.islower() for word in words) < 2:
        return "missing"
    telling = [word for word in words if len(word.key) > 3 or not word.text.islower()]
    absent = [word for word in telling if stem(word.key) not in note.by_key]
    if 2 * len(absent) > len(telling) or any(word.has_digits for word in absent):
        return "missing"
    return "unjudged"
