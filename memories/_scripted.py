"""What the formats' scripted scribes read out of a prompt. They know no task, only how prose is cut up."""

import re
from collections.abc import Sequence

from resume.core.task import Role
from resume.prompts import read_instruction
from resume.reference.facts import read_facts

_STEP = re.compile(r"^# The step\n(.*?)^# Screen after the step$", re.M | re.S)
_CLAUSE_END = re.compile(r"(?<=[.;!?])\s+|,\s+(?:and\s+)?then\s+|\n+")


def clauses(text: str) -> list[str]:
    """The prompt's instruction, cut into its sentences and its `then` clauses."""
    return [clause for part in _CLAUSE_END.split(read_instruction(text)) if (clause := part.strip(" .;"))]


def latest_step(text: str) -> str:
    """The thought, action and error of the step in a scribe's prompt; empty before the first step."""
    match = _STEP.search(text)
    return match[1] if match else ""


def closest(candidates: Sequence[str], text: str) -> int:
    """The index of the first candidate that shares the most words with `text`."""
    words = _words(text)
    return max(range(len(candidates)), key=lambda index: len(words & _words(candidates[index])), default=0)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def stated(text: str, *roles: Role) -> str:
    """The sentences in `text` that state a fact of one of these roles."""
    return " ".join(str(fact) for fact in read_facts(text) if fact.role in roles)
