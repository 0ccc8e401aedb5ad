"""The reader that needs no model. It looks for a fact's literal value, whatever the wording around it."""

import re
from functools import cached_property
from typing import NamedTuple

from resume.auditing.events import read_event
from resume.auditing.kin import Kin
from resume.auditing.page import Page, Reading
from resume.auditing.terms import term
from resume.auditing.values import read_value
from resume.auditing.words import Words
from resume.core.facts import SENTENCES, YES, Fact

_STATEMENT = re.compile(
    "|".join(
        re.escape(shape).replace(r"\{subject\}", "([^`\n]+)").replace(r"\{value\}", "([^`\n]*)")
        for shape in SENTENCES.values()
    )
)


class Shown(NamedTuple):
    """A note as its reader sees it."""

    text: str
    pictures: tuple[str, ...] = ()
    """The content hashes of its pictures."""


class Literal:
    """Reads one note. `kin` must already hold every fact that it will be asked about."""

    def __init__(self, note: Shown, instruction: Words, kin: Kin) -> None:
        self._note, self._instruction, self._kin = note, instruction, kin
        statements = ([group for group in match.groups() if group is not None] for match in self._statements)
        self._stated = {name: value[0] if value else YES for name, *value in statements}
        """The oracle and `reference` state a fact under its name, which leaves no doubt. The last statement counts."""

    def read(self, fact: Fact) -> Reading:
        reading = self._in_text(fact)
        if reading != "kept" and any(term(value).mentions(self.words) for value in fact.instead):
            return "kept"
        return "unjudged" if reading == "missing" and self._note.pictures else reading

    @cached_property
    def words(self) -> Words:
        return Words(self._note.text)

    def _in_text(self, fact: Fact) -> Reading:
        if (stated := self._stated.get(fact.name)) is not None:
            if fact.value in (YES, stated):
                return "kept"
            if stated in fact.earlier:
                return "stale"
        if not self.words.all:
            return "missing"
        if fact.value != YES:
            return read_value(self._values, fact) if term(fact.value).keys else "unjudged"
        return read_event(self._events, fact) if fact.about else "unjudged"

    @property
    def _statements(self) -> list[re.Match[str]]:
        return list(_STATEMENT.finditer(self._note.text))

    @cached_property
    def _values(self) -> Page:
        return Page(self.words, self._instruction, self._kin)

    @cached_property
    def _events(self) -> Page:
        """A statement of a value, or of another fact by its name, does not say that anything else happened."""

        def unless_explained(match: re.Match[str]) -> str:
            name, *value = (group for group in match.groups() if group is not None)
            return "" if value or name in self._kin.names else match[0]

        rest = _STATEMENT.sub(unless_explained, self._note.text)
        return self._values if rest == self._note.text else Page(Words(rest), self._instruction, self._kin)
