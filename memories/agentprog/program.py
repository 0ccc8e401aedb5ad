"""The semantic task program: indented pseudocode, parsed for its control flow and never executed."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

MAX_LINES = 200

Kind = Literal["step", "group", "loop", "if", "elif", "else", "def", "call", "break", "continue", "return"]

_HEADERS: dict[Kind, re.Pattern[str]] = {
    "loop": re.compile(r"(for|while|repeat|until|loop)\b", re.I),
    "elif": re.compile(r"(elif|else,? if|otherwise,? if)\b", re.I),
    "if": re.compile(r"(if|unless)\b", re.I),
    "else": re.compile(r"(else|otherwise)\b", re.I),
}
_JUMPS: dict[Kind, re.Pattern[str]] = {
    "break": re.compile(r"break\.?$", re.I),
    "continue": re.compile(r"continue\.?$", re.I),
    # A `return` must stand alone or name a variable, because "Return to the inbox" is a plain step.
    "return": re.compile(r"return(\.?$| \{)", re.I),
}
_DEF = re.compile(r"(?:def|function) (\w+)", re.I)
_CALL = re.compile(r"(?:\{?\w+\}? ?= ?)?(?:call (\w+)|(\w+)\()", re.I)
_NUMBER = re.compile(r"^(\s*)\d+[.)] (?:\s*\d+[.)] )*")


@dataclass(frozen=True)
class Line:
    text: str
    kind: Kind
    depth: int
    parent: int
    """The line whose block holds this one, or 0."""
    sibling: int
    """The next line of the same block, or 0."""
    callee: int
    """For a call, the function's `def` line."""


Program = dict[int, Line]
"""Lines by their numbers, which start at 1."""


@lru_cache(maxsize=256)
def parse(source: str) -> Program:
    """Any text is a program: what is not recognised as control flow is a plain step."""
    texts, parents = _nest(source)
    blocks: dict[int, list[int]] = {}
    for number, parent in parents.items():
        blocks.setdefault(parent, []).append(number)
    top = blocks.get(0, [])
    defs = {number: match[1] for number in top if number in blocks and (match := _DEF.match(texts[number]))}
    if top and len(defs) == len(top):
        del defs[top[-1]]  # Nothing would run, so the last function is the main one.
    functions = {name: number for number, name in defs.items()}
    siblings = {a: b for block in blocks.values() for a, b in pairwise(block)}
    program: Program = {}
    for number, text in texts.items():
        parent, callee = parents[number], 0
        kind: Kind
        if number in defs:
            kind = "def"
        elif number in blocks:
            kind = next((name for name, pattern in _HEADERS.items() if pattern.match(text)), "group")
        elif (call := _CALL.match(text)) and (callee := functions.get(call[1] or call[2], 0)):
            kind = "call"
        else:
            kind = next((name for name, pattern in _JUMPS.items() if pattern.match(text)), "step")
        depth = program[parent].depth + 1 if parent else 0
        program[number] = Line(text, kind, depth, parent, siblings.get(number, 0), callee)
    return program


def unparse(program: Program) -> str:
    return "\n".join("  " * line.depth + line.text for line in program.values())


def _nest(source: str) -> tuple[dict[int, str], dict[int, int]]:
    """Each line's text and parent: the nearest line above it that is indented less."""
    texts: dict[int, str] = {}
    parents: dict[int, int] = {}
    open_blocks: list[tuple[int, int]] = []
    lines = (_NUMBER.sub(r"\1", line) for line in source.expandtabs(4).splitlines())
    code = [line for line in lines if line.strip() and not line.lstrip().startswith(("#", "```"))]
    for number, line in enumerate(code[:MAX_LINES], 1):
        indent = len(line) - len(line.lstrip())
        while open_blocks and open_blocks[-1][0] >= indent:
            open_blocks.pop()
        texts[number] = line.strip()
        parents[number] = open_blocks[-1][1] if open_blocks else 0
        open_blocks.append((indent, number))
    return texts, parents
