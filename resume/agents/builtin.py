"""The agent: a note, a working history, and two calls a step."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from resume import prompts
from resume.agents.calls import Caller, Model
from resume.core import budget
from resume.core.action import ON_REQUEST, Action, ActionType
from resume.core.memory import Memory, Step, Turn
from resume.core.screen import Image, Part, Screen, Size
from resume.core.view import View
from resume.errors import ContextFull, Unusable
from resume.study.model import Condition

R = TypeVar("R", bound=BaseModel)


class Choice(NamedTuple):
    thought: str
    action: Action
    problem: str | None = None
    """Why the reply was unusable. The action is then `wait`: the step is spent."""


class NoteSize(NamedTuple):
    """The note as its reader is shown it. The fields are the columns of the same names."""

    note_chars: int
    note_screens: int
    note_images: int
    written_chars: int
    evicted_chars: int


@dataclass(frozen=True)
class ModelScribe:
    """All that a format is handed to write with. It holds nothing of earlier steps."""

    model: Model
    caller: Caller
    instruction: str
    view: View
    """The actor's, whichever model writes: the thoughts hold points in the actor's scale, and the note is for it."""
    budget: int

    def ask(self, rules: str, parts: Sequence[Part], schema: type[R]) -> R:
        prompt = prompts.scribe_prompt(rules, self.instruction, parts, self.view)
        return self.caller.ask(self.model, "scribe", prompt, schema)

    def frame(self, size: Size) -> Size:
        return self.view.frame(size)


@dataclass
class Agent:
    memory: Memory[Any]
    actor: Model
    scribe: ModelScribe
    actions: Sequence[ActionType]
    guide: str
    condition: Condition
    note: BaseModel
    turns: list[Turn[Any]] = field(default_factory=list)
    padding: str = ""
    """The placebo arm's filler. It stays for the rest of the episode, as the deleted text would have."""
    reads_note: bool = True
    """False for an agent that goes by the shared history alone, whatever is being written about it."""
    uncut_note: BaseModel | None = None
    """The note as its format last wrote it, if the budget then shortened it. Recording the step clears this."""

    def start(self) -> None:
        with suppress(Unusable):
            self._keep(self.memory.start(self.scribe.instruction, self.scribe))

    def decide(self, screen: Screen) -> Choice:
        actions = tuple(a for a in self.actions if a not in ON_REQUEST or a in self.memory.actions)
        system = prompts.actor_system(actions, self._view.observation, self.guide)
        note = self._shown_note() if self.reads_note else []
        prompt = prompts.actor_prompt(system, self.scribe.instruction, self._history(), note, screen, self._view)
        schema = prompts.decision_schema(actions, self._view.observation)
        try:
            decision = self.scribe.caller.ask(self.actor, "actor", prompt, schema)
        except ContextFull:
            raise
        except Unusable as unusable:
            return Choice("", Action(type="wait"), f"your reply could not be used: {unusable}")
        return Choice(decision.thought, self._view.to_pixels(Action(**dict(decision.action)), screen))

    def remember(self, step: Step) -> None:
        self.turns.append(Turn(self.note, step))
        with suppress(Unusable):
            # A copy, so that a format that edits its note in place cannot rewrite the history.
            self._keep(self.memory.update(self.note.model_copy(deep=True), step, self.scribe))

    def history_chars(self) -> int:
        return budget.shown_chars(self._view.show(self._history()))

    def evicted_chars(self) -> int:
        """What the budget took out of the note at the last update."""
        if self.uncut_note is None:
            return 0
        return max(budget.chars(self.memory, self.uncut_note) - budget.chars(self.memory, self.note), 0)

    def note_size(self, evicted_so_far: int) -> NoteSize:
        # A format may show part of its note in the history's place.
        elsewhere = self.memory.history(self.note, []) if self.condition.context == "history" else []
        parts = [*elsewhere, *self._shown_note()]
        clipped = max(budget.shown_chars(self.memory.render(self.note)) - self.condition.note_budget, 0)
        return NoteSize(
            note_chars=budget.shown_chars(self._view.show(parts)),
            note_screens=sum(isinstance(part, Screen) for part in parts),
            note_images=len(self._view.show(part for part in parts if isinstance(part, Image))),
            written_chars=budget.chars(self.memory, self.note) + len(self.padding),
            evicted_chars=evicted_so_far + clipped,
        )

    @property
    def _view(self) -> View:
        return self.scribe.view

    def _shown_note(self) -> list[Part]:
        return budget.clip([*self.memory.render(self.note), self.padding], self.condition.note_budget)

    def _history(self) -> Sequence[Part]:
        shape = type(self.memory).history if self.reads_note else Memory.history
        return shape(self.memory, self.note, self.turns) if self.condition.context == "history" else []

    def _keep(self, note: BaseModel) -> None:
        self.note = budget.fit(self.memory, note, self.condition.note_budget)
        self.uncut_note = None if self.note is note else note
