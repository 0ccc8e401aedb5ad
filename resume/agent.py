"""The agent: a note, a working history, and two calls a step."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from resume import budget, prompts
from resume.actions import ON_REQUEST, Action, ActionType
from resume.calls import Caller, Model
from resume.errors import ContextFull, Unusable
from resume.memory import Memory, Step, Turn
from resume.screen import Part, Screen
from resume.study import Condition
from resume.view import Observation, View

R = TypeVar("R", bound=BaseModel)


class Choice(NamedTuple):
    thought: str
    action: Action
    problem: str | None = None
    """Why the reply was unusable. The action is then `wait`: the step is spent."""


@dataclass(frozen=True)
class ModelScribe:
    """All that a format is handed to write with. It holds nothing of earlier steps."""

    model: Model
    caller: Caller
    instruction: str
    observation: Observation
    budget: int

    def ask(self, rules: str, parts: Sequence[Part], schema: type[R]) -> R:
        view = View(self.observation, self.model.backbone.frame)
        return self.caller.ask(
            self.model, "scribe", prompts.scribe_prompt(rules, self.instruction, parts, view), schema
        )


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

    def start(self) -> None:
        with suppress(Unusable):
            self._keep(self.memory.start(self.scribe.instruction, self.scribe))

    def decide(self, screen: Screen) -> Choice:
        actions = tuple(a for a in self.actions if a not in ON_REQUEST or a in self.memory.actions)
        system = prompts.actor_system(actions, self.scribe.observation, self.guide)
        shown = [*self.memory.render(self.note), self.padding] if self.reads_note else []
        note = budget.clip(shown, self.condition.note_budget)
        prompt = prompts.actor_prompt(system, self.scribe.instruction, self._history(), note, screen, self._view)
        schema = prompts.decision_schema(actions, self.scribe.observation)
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

    @property
    def _view(self) -> View:
        return View(self.scribe.observation, self.actor.backbone.frame)

    def _history(self) -> Sequence[Part]:
        shape = type(self.memory).history if self.reads_note else Memory.history
        return shape(self.memory, self.note, self.turns) if self.condition.context == "history" else []

    def _keep(self, note: BaseModel) -> None:
        self.note = budget.fit(self.memory, note, self.condition.note_budget)
