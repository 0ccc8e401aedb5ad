"""The program counter. With its loop positions and call stack it is plain data, so it survives a wipe."""

from typing import Literal

from resume.core.screen import Frozen

from .program import Program

MAX_CALLS = 8
"""A call deeper than this is left to the agent as a plain step, which ends runaway recursion."""

Decision = Literal["hold", "continue", "break", "return"]


class Scope(Frozen):
    """A loop or a call that is under way."""

    line: int = 0
    iteration: int = 1
    behind: tuple[str, ...] = ()
    """The items of the loop's finished iterations."""


class Counter(Frozen):
    line: int = 0
    """The current line's number. It is 0 before there is a program, and one past the last line at the end."""
    stack: tuple[Scope, ...] = ()


def begin(program: Program) -> Counter:
    return _arrive(program, 1, ()) if program else Counter()


def mend(program: Program, counter: Counter) -> Counter:
    """Rebuild the counter's line or its stack if an ablation has deleted it, so that the counter can advance."""
    if not counter.line:
        return begin(program)
    if counter.stack and all(scope.line in program for scope in counter.stack):
        return counter
    scopes: list[int] = []
    number = counter.line
    while number in program:
        if program[number].kind == "def":
            callers = [n for n, line in program.items() if line.callee == number and n not in scopes]
            if not callers:
                return begin(program)
            number = callers[-1]
            scopes.append(number)
        elif program[number].kind == "loop":
            scopes.append(number)
        number = program[number].parent
    return Counter(line=counter.line, stack=tuple(Scope(line=line) for line in reversed(scopes)))


def advance(program: Program, counter: Counter, decision: Decision, item: str = "") -> Counter:
    """The counter after a decision about its line. `item` names the iteration that this ends, if it ends one."""
    if decision == "hold" or counter.line not in program:
        return counter
    number, stack = counter.line, counter.stack
    line = program[number]
    if decision == "return" or line.kind == "return":
        calls = [depth for depth, scope in enumerate(stack) if program[scope.line].kind == "call"]
        return _leave(program, stack[calls[-1]].line, stack[: calls[-1]], item) if calls else _end(program)
    if line.kind in ("loop", "if", "elif") and decision == "continue":
        return _arrive(program, number + 1, stack)
    if line.kind in ("if", "elif"):
        if line.sibling and program[line.sibling].kind in ("elif", "else"):
            return _arrive(program, line.sibling, stack)
        return _leave(program, number, stack, item)
    in_loop = bool(stack) and program[stack[-1].line].kind == "loop"
    if in_loop and (decision == "break" or line.kind == "break"):
        return _leave(program, stack[-1].line, stack[:-1], item)
    if in_loop and line.kind == "continue":
        return _repeat(stack, item)
    return counter if decision == "break" and line.kind != "break" else _leave(program, number, stack, item)


def _arrive(program: Program, number: int, stack: tuple[Scope, ...]) -> Counter:
    """Go to a line, and on through any that call for no decision."""
    while True:
        line = program[number]
        if line.kind == "loop":
            return Counter(line=number, stack=(*stack, Scope(line=number)))
        if line.kind == "def" and not line.sibling:
            return _end(program)
        if line.kind == "def":
            number = line.sibling
        elif line.kind in ("group", "else"):
            number += 1
        elif line.kind == "call" and sum(program[scope.line].kind == "call" for scope in stack) < MAX_CALLS:
            number, stack = line.callee + 1, (*stack, Scope(line=number))
        else:
            return Counter(line=number, stack=stack)


def _leave(program: Program, number: int, stack: tuple[Scope, ...], item: str) -> Counter:
    """Go to whatever follows a line and its block."""
    while True:
        line = program[number]
        following = line.sibling
        while line.kind in ("if", "elif") and following and program[following].kind in ("elif", "else"):
            following = program[following].sibling
        if following:
            return _arrive(program, following, stack)
        if not line.parent:
            return _end(program)
        if program[line.parent].kind == "loop":
            return _repeat(stack, item)
        if program[line.parent].kind == "def":
            number, stack = stack[-1].line, stack[:-1]
        else:
            number = line.parent


def _repeat(stack: tuple[Scope, ...], item: str) -> Counter:
    loop = stack[-1]
    behind = (*loop.behind, item) if item else loop.behind
    return Counter(
        line=loop.line, stack=(*stack[:-1], Scope(line=loop.line, iteration=loop.iteration + 1, behind=behind))
    )


def _end(program: Program) -> Counter:
    return Counter(line=len(program) + 1)
