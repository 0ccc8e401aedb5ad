"""Which of a task's facts could be mistaken for each other."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from resume.auditing.terms import Span, term
from resume.auditing.words import Words
from resume.core.facts import Fact

Family = tuple[str, int]


@lru_cache(maxsize=4096)
def family(fact: Fact) -> Family:
    """Facts are of one family if they differ only in their subjects, as the amounts of two invoices do."""
    name = fact.name
    for subject in fact.about:
        name = name.replace(subject, "") if not term(subject).plain else name
    return name, len(fact.about)


class Kin:
    """The subjects and values of a task's facts so far. They tell another's entry in a note from stray words."""

    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self.names: set[str] = set()
        self._by_key: defaultdict[str, set[tuple[Family, int | None, str]]] = defaultdict(set)
        """Each term under its first key, with its family and its position in `about`, which is None for a value."""
        self._added: set[Fact] = set()
        self.add(facts)

    def add(self, facts: Iterable[Fact]) -> None:
        for fact in set(facts) - self._added:
            self._added.add(fact)
            self.names.add(fact.name)
            for position, text in (*enumerate(fact.about), *((None, value) for value in (fact.value, *fact.earlier))):
                for key in term(text).keys[:1]:
                    self._by_key[key].add((family(fact), position, text))

    def found_in(self, note: Words) -> dict[tuple[Family, int | None], set[Span]]:
        """The mentions by family and position. The work depends on the note, and not on how many facts there are."""
        found: defaultdict[tuple[Family, int | None], set[Span]] = defaultdict(set)
        for key in note.by_key:
            for kind, position, text in self._by_key.get(key, ()):
                found[kind, position].update(term(text).mentions(note))
        return found
