"""AgentProg (arXiv 2512.10371): the task as a program, and the agent's context as that program's state."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel

from resume.core.memory import Memory, Scribe, Step, Turn
from resume.core.notes import written
from resume.core.roles import Tag
from resume.core.screen import Part
from resume.errors import Unusable

from . import tree
from .counter import Counter, advance, begin, mend
from .program import parse, unparse
from .replies import PLAN, REVISE, UNDECIDED, Plan, Revision, Variable

FOLLOW_UPS = 3
"""The most extra calls in one step, for control lines that a reply left undecided."""
_SHORTEST_LINE = 24


class ProgramState(BaseModel):
    program: Annotated[str, Tag("progress")] = ""
    counter: Annotated[Counter, Tag("progress")] = Counter()
    variables: Annotated[list[Variable], Tag("bindings")] = []
    belief: Annotated[list[str], Tag("belief")] = []


class AgentProg(Memory[ProgramState]):
    """A task program with a counter, variables and a belief state; its own pruned history."""

    note = ProgramState

    def start(self, instruction: str, scribe: Scribe) -> ProgramState:
        return _plan(self.note(), scribe)

    def update(self, note: ProgramState, step: Step, scribe: Scribe) -> ProgramState:
        if not note.program:
            with suppress(Unusable):  # Variables and belief are worth keeping even without a program.
                note = _plan(note, scribe)
        note = note.model_copy(update={"counter": mend(parse(note.program), note.counter)})
        note, undecided = self._revise(note, step.parts(), scribe)
        with suppress(Unusable):  # What the first reply recorded stands.
            for _ in range(FOLLOW_UPS):
                if not undecided:
                    break
                note, undecided = self._revise(note, [*step.parts(), UNDECIDED.format(line=note.counter.line)], scribe)
        return note

    def render(self, note: ProgramState) -> Sequence[Part]:
        sections = {
            "Program:": _listing(note),
            "Program counter:": _position(note),
            "Variables:": [f"{{{variable.name}}} = {variable.value}" for variable in note.variables],
            "Belief state:": [f"- {statement}" for statement in note.belief],
        }
        text = "\n".join(line for title, lines in sections.items() if lines for line in (title, *lines))
        return [text] if text else []

    def shrink(self, note: ProgramState) -> ProgramState:
        """Drop the oldest entry of the largest list: the belief, the variables or a loop's finished items."""
        options: list[tuple[int, dict[str, object]]] = [
            (written(note.belief), {"belief": note.belief[1:]}),
            (written(note.variables), {"variables": note.variables[1:]}),
        ]
        stack = note.counter.stack
        for depth, scope in enumerate(stack):
            shorter = (*stack[:depth], scope.model_copy(update={"behind": scope.behind[1:]}), *stack[depth + 1 :])
            options.append((written(scope.behind), {"counter": Counter(line=note.counter.line, stack=shorter)}))
        size, change = max(options, key=lambda option: option[0])
        # A long program must not crowd out what was learned, so one that fills over half the note is cut first.
        if 2 * len(note.program) > written(note) and (program := _abridge(note.program)) != note.program:
            return note.model_copy(update={"program": program})
        return note.model_copy(update=change) if size else self.note()

    def history(self, note: ProgramState, turns: Sequence[Turn[ProgramState]]) -> Sequence[Part]:
        return tree.show([node(turn) for turn in turns], tree.Place.of(note.counter))

    def _revise(self, note: ProgramState, parts: Sequence[Part], scribe: Scribe) -> tuple[ProgramState, bool]:
        """The note after one call, and whether its counter is on a control line that the reply did not consider."""
        state = ["# The state", *(self.render(note) or ["(empty)"])]
        reply = scribe.ask(REVISE.format(budget=scribe.budget), [*state, *parts], Revision)
        program, counter, held = parse(note.program), note.counter, False
        for move in reply.moves:
            if move.line == counter.line and not held:
                counter, held = advance(program, counter, move.decision, move.item), move.decision == "hold"
        values = {variable.name: variable.value for variable in note.variables}
        for variable in reply.variables:
            name = variable.name.strip("{} ")
            values.pop(name, None)  # An updated variable moves to the end, so it is dropped last.
            values[name] = variable.value
        variables = [Variable(name=name, value=value) for name, value in values.items() if name and value]
        belief = list(dict.fromkeys(filter(str.strip, reply.belief)))
        on_control = counter.line in program and program[counter.line].kind not in ("step", "call")
        revised = note.model_copy(update={"counter": counter, "variables": variables, "belief": belief})
        return revised, on_control and not held and counter != note.counter


def node(turn: Turn[ProgramState]) -> tree.Node:
    """A step belongs to the line that the counter was on when the step was chosen."""
    return tree.Node(place=tree.Place.of(turn.note.counter), summary=turn.step.summary(), failed=bool(turn.step.error))


def _plan(note: ProgramState, scribe: Scribe) -> ProgramState:
    source = unparse(parse(scribe.ask(PLAN.format(budget=scribe.budget // 3), [], Plan).program))
    return note.model_copy(update={"program": source, "counter": begin(parse(source))})


def _listing(note: ProgramState) -> list[str]:
    return [
        f"{'=>' if number == note.counter.line else '  '} {number} {'  ' * line.depth}{line.text}"
        for number, line in parse(note.program).items()
    ]


def _position(note: ProgramState) -> list[str]:
    program, counter = parse(note.program), note.counter
    if not program or not counter.line:
        return []
    if counter.line not in program:
        return ["- Past the last line."]
    lines = [f"- On line {counter.line}, marked =>. Carry out that line next."]
    for scope in (scope for scope in reversed(counter.stack) if scope.line in program):
        if program[scope.line].kind == "call":
            lines.append(f"- Inside the call on line {scope.line}.")
        else:
            behind = " Earlier iterations, not to be repeated:" if scope.behind else ""
            lines.append(f"- In iteration {scope.iteration} of the loop on line {scope.line}.{behind}")
            lines += [f"  - {item}" for item in scope.behind]
    return lines


def _abridge(source: str) -> str:
    """The program with its longest line cut by a fifth. Control flow is kept, so the counter stays valid."""
    program = parse(source)
    long = [n for n, line in program.items() if len(line.text) > _SHORTEST_LINE and line.kind not in ("def", "call")]
    if not long:
        return source
    number = max(long, key=lambda n: len(program[n].text))
    text = program[number].text
    return unparse(program | {number: replace(program[number], text=text[: len(text) * 4 // 5] + "…")})
