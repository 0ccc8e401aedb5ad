"""The reference scribe's replies to the bundled formats that ask for more than text in fields.

Each script writes every fact once, by the rule in `fields`: in the part of the note that has the fact's role, else in
an untagged part, else beside another role. It adds only what the format needs in order to store the fact.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

from pydantic import BaseModel

from resume.core.task import Role
from resume.core.view import read_screens
from resume.reference.facts import Statement, has_value, in_latest_step, known_to_scribe, prose, read_facts
from resume.reference.fields import fill

Reply = dict[str, Any]

_VARIABLE = re.compile(r"^\{v(\d+)\} = (.*)$", re.M)
_ANCHOR = re.compile(r"^#(\d+) (\[.*)$", re.M)
_ENTRY = re.compile(r"^  \[(\d+)\] (.*)$", re.M)
_STEP_NUMBER = re.compile(r"^The latest step is number (\d+)\.$", re.M)
_ANCHOR_TYPES: dict[Role, str] = {
    "progress": "subgoal",
    "bindings": "context_info",
    "failed_attempts": "exception",
    "belief": "state_change",
}


def _agentprog_plan(schema: type[BaseModel], text: str) -> Reply:
    """The shortest program that can record progress, which AgentProg keeps as a loop's finished iterations."""
    return {"program": "while work is left:\n  Do the next part"}


def _agentprog_revision(schema: type[BaseModel], text: str) -> Reply:
    """Each finished part ends an iteration. Failed attempts have no field, so they join the belief state."""
    new = in_latest_step(text)
    enter = {"line": 1, "decision": "continue"}  # The format ignores this move if the counter is already in the loop.
    moves = [enter]
    for fact in _of(new, "progress"):
        moves += [{"line": 2, "decision": "continue", "item": str(fact)}, enter]
    values = _numbered(_of(new, "bindings"), _VARIABLE, text)
    return {
        "belief": [str(fact) for fact in _of(known_to_scribe(text), "belief", "failed_attempts")],
        "variables": [{"name": f"v{number}", "value": str(fact)} for number, fact in values],
        "moves": [*moves, {"line": 2, "decision": "hold"}],
    }


def _androtmem_changes(schema: type[BaseModel], text: str) -> Reply:
    """Each fact becomes an anchor, in place of any about the same thing. It has no link, so it is never put away."""
    anchors = list(_numbered(in_latest_step(text), _ANCHOR, text))
    return {
        "added": [{"id": number, "type": _ANCHOR_TYPES[fact.role], "content": str(fact)} for number, fact in anchors],
        "dropped": [number for number, _ in anchors],  # The format ignores a number that no anchor has yet.
    }


def _memento_judgement(schema: type[BaseModel], text: str) -> Reply:
    """A step is salient if it states a fact. The crop shows the elements from which the facts were probably read."""
    new = in_latest_step(text)
    names = [element.name for screen in read_screens(text)[:1] for element in screen.elements] if new else []
    return {
        "salience": float(bool(new)),
        "event": prose(fact for fact in new if not has_value(fact.role)),
        "values": prose(fact for fact in new if has_value(fact.role)),
        "region": {"screen": "before", "elements": _closest(names, new)},
    }


def _memgui_management(schema: type[BaseModel], text: str) -> Reply:
    """The other two roles go in `latest`, the only untagged text. Each reply replaces it, so each restates them."""
    new, now = in_latest_step(text), max(map(int, _STEP_NUMBER.findall(text)), default=1)
    values = _numbered(_of(new, "bindings"), _ENTRY, text)
    return {
        "fold": {"first": now, "last": now, "summary": prose(_of(new, "progress"))},
        "operations": [{"id": str(number), "content": str(fact)} for number, fact in values],
        "latest": {"observation": prose(_of(known_to_scribe(text), "failed_attempts", "belief"))},
    }


def _mga_account(schema: type[BaseModel], text: str) -> Reply:
    """Two parts have the role `failed_attempts`. The first is commentary, which the format drops before all else."""
    return fill(schema, known_to_scribe(text), avoid=["behaviour_patterns"])


SCRIPTS: dict[str, Callable[[type[BaseModel], str], Reply]] = {
    "resume.memories.agentprog.replies.Plan": _agentprog_plan,
    "resume.memories.agentprog.replies.Revision": _agentprog_revision,
    "resume.memories.androtmem.Changes": _androtmem_changes,
    "resume.memories.memento.Judgement": _memento_judgement,
    "resume.memories.memgui.Management": _memgui_management,
    "resume.memories.mga.Account": _mga_account,
}
"""The script for each reply schema. The schemas are given by name because the engine never imports a format."""


def _of(facts: Sequence[Statement], *roles: Role) -> list[Statement]:
    return [fact for fact in facts if fact.role in roles]


def _numbered(facts: Sequence[Statement], entry: re.Pattern[str], text: str) -> Iterator[tuple[int, Statement]]:
    """Each fact with the number of the note's entry about the same thing, or else with an unused number.

    `entry` finds the number and the content of each entry in the prompt.
    """
    entries = [(int(number), content) for number, content in entry.findall(text)] if facts else []
    held = {fact.key: number for number, content in entries for fact in read_facts(content)}
    unused = count(max((number for number, _ in entries), default=0) + 1)
    for fact in facts:
        yield held.get(fact.key) or next(unused), fact


def _closest(names: Sequence[str], facts: Sequence[Statement]) -> list[int]:
    """For each fact, the index of the first name that shares the most words with it."""
    candidates = [_words(name) for name in names]
    wanted = (_words(f"{fact.subject} {fact.value}") for fact in facts)
    shared = ([len(words & candidate) for candidate in candidates] for words in wanted)
    return [counts.index(max(counts)) for counts in shared if counts]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))
