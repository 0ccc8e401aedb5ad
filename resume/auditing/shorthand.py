"""Tells when a note may hold a fact in a form that a search for its literal value cannot find."""

import re
import unicodedata
from functools import cached_property, lru_cache

from resume.auditing.terms import term
from resume.auditing.words import Words
from resume.core.facts import YES, Fact

PACKED_SHARE = 1 / 3
"""A note is packed if so many of its signs cannot be read. Packed entries still have legible keys between them."""
_RUN = re.compile(r"[A-Za-z0-9]{16,}")


class Shorthand:
    def __init__(self, note: Words, instruction: Words) -> None:
        self._note, self._instruction = note, instruction
        self._text = " ".join(line.text for line in note.lines if not line.on_screen)

    def may_hide(self, fact: Fact) -> bool:
        return self._is_packed(fact) or self._is_shortened(fact)

    def _is_packed(self, fact: Fact) -> bool:
        """Letters and digits that run on for longer than the fact's own codes are several entries written as one."""
        longest = max(map(len, (fact.value, *fact.about)))
        unread = self._foreign + sum(run for run in self._runs if run > longest)
        return unread > PACKED_SHARE * (len(self._text) - self._text.count(" "))

    @cached_property
    def _runs(self) -> list[int]:
        return [len(run) for run in _RUN.findall(self._text) if not (run.isalpha() or run.isdigit())]

    @cached_property
    def _foreign(self) -> int:
        """How many letters are of a script that the task does not use."""
        if self._text.isascii():
            return 0
        usual = {"LATIN", *(_script(sign) for word in self._instruction.all for sign in word.text)}
        return sum(sign.isalpha() and _script(sign) not in usual for sign in self._text)

    def _is_shortened(self, fact: Fact) -> bool:
        """Whether an amount lacks its decimal point, or the start of a code stands for it, alone or run together."""
        subjects = (word for subject in fact.about for word in term(subject).words)
        codes = (word for word in subjects if word.kind.startswith("code") and word.has_digits)
        absent = (code.text for code in codes if code.key not in self._note.by_key)
        starts = [code[:size] for code in absent for size in range(3, len(code)) if code[:size] in self._text]
        if fact.value == YES:
            return any(re.search(rf"\b{start}(?:\b|\d{{6}})", self._text) for start in starts)
        amounts = (re.sub(r"\D", "", word.text) for word in term(fact.value).words if word.kind == "amount")
        run_together = any(start + fact.value in self._text for start in starts)
        return run_together or any(amount in self._note.by_key for amount in amounts)


@lru_cache(maxsize=4096)
def _script(sign: str) -> str:
    return unicodedata.name(sign, "").partition(" ")[0]
