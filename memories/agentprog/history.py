"""AgentProg with its execution tree inside the note, so that a wipe no longer takes it away."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import Field

from resume.core.memory import Memory, Scribe, Step, Turn
from resume.core.screen import Part
from resume.errors import Unusable

from . import AgentProg, ProgramState, node, tree


class StateWithHistory(ProgramState):
    history: list[tree.Node] = Field(default_factory=list)


class AgentProgWithHistory(Memory[StateWithHistory]):
    """AgentProg with its pruned history and loop retrieval carried across the cut.

    Until a wipe, actor and scribe get exactly the prompts that they get under `agentprog`. So the tree is no part
    of the rendered note: a successor finds it where its predecessor had it, in the working history.
    """

    note = StateWithHistory

    def start(self, instruction: str, scribe: Scribe) -> StateWithHistory:
        return _joined(AgentProg().start(instruction, scribe), [])

    def update(self, note: StateWithHistory, step: Step, scribe: Scribe) -> StateWithHistory:
        state: ProgramState = note
        with suppress(Unusable):  # The step happened, whatever the scribe made of it.
            state = AgentProg().update(note, step, scribe)
        return _joined(state, [*note.history, node(Turn(note, step))])

    def render(self, note: StateWithHistory) -> Sequence[Part]:
        return AgentProg().render(note)

    def shrink(self, note: StateWithHistory) -> StateWithHistory:
        """Drop the oldest of the least useful steps.

        Steps that can never be shown again go first, then those that another line of the program would show, then
        those shown now. The rest of the note is cut only when no step is left, so it stays as under `agentprog`.
        """
        nodes, here = note.history, tree.Place.of(note.counter)
        if not nodes:
            return _joined(AgentProg().shrink(note), [])
        in_view = {*tree.path(nodes, here), *tree.retrieve(nodes, here), nodes[-1]}
        newest = {each.place.line: each.place for each in nodes}.values()
        least = min(range(len(nodes)), key=lambda index: (nodes[index] in in_view, nodes[index].place in newest))
        return _joined(note, [*nodes[:least], *nodes[least + 1 :]])

    def history(self, note: StateWithHistory, turns: Sequence[Turn[StateWithHistory]]) -> Sequence[Part]:
        """The steps that this agent inherited, then its own, which no budget shortens."""
        inherited = (turns[0].note if turns else note).history
        own = [node(Turn(turn.note, turn.step)) for turn in turns]
        return tree.show([*inherited, *own], tree.Place.of(note.counter))


def _joined(state: ProgramState, history: list[tree.Node]) -> StateWithHistory:
    return StateWithHistory.model_validate(dict(state) | {"history": history})
