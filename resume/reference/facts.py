"""The short sentences in which the reference agent states what it learns, one shape for each role."""

import re
from typing import NamedTuple

from resume.core.facts import SENTENCES
from resume.core.task import Role

_PATTERNS = {
    role: re.compile(re.escape(shape).replace(r"\{subject\}", "([^`\n]+)").replace(r"\{value\}", "([^`\n]*)"))
    for role, shape in SENTENCES.items()
}


class Fact(NamedTuple):
    role: Role
    subject: str
    value: str = ""

    def __str__(self) -> str:
        return SENTENCES[self.role].format(subject=self.subject, value=self.value)


def read_facts(text: str) -> list[Fact]:
    """The facts stated in `text`, in order of first mention. A later value replaces an earlier one."""
    found = sorted(
        (match.start(), Fact(role, *match.groups()))
        for role, pattern in _PATTERNS.items()
        for match in pattern.finditer(text)
    )
    return list({(fact.role, fact.subject): fact for _, fact in found}.values())
