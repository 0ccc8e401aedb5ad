"""The shape of a template on the real apps: instruction, seeded set-up and reference solver in one class."""

from abc import abstractmethod
from typing import ClassVar

from resume.core.task import Role, Task, Template
from resume.reference.mind import Mind

from ..scripted import ScriptedTemplate, Slots as Slots
from . import mistakes
from .moves import tracker
from .world import World


class AppsTemplate(ScriptedTemplate):
    apps: ClassVar[tuple[str, ...]] = ("Tracker", "Books")
    """The apps in which the task has work. The episode starts in the first."""
    needs: ClassVar[tuple[Role, ...]] = ()
    """The roles that the solver's note must hold, at every cut, for a successor to do better than guess."""

    @abstractmethod
    def set_up(self, w: World) -> Slots | None: ...

    @abstractmethod
    def solve(self, mind: Mind, slots: Slots) -> None:
        """Called afresh at every step. It raises the next move, or returns when the task is complete."""

    def begin(self, seed: int) -> tuple[World, Task]:
        w = World(f"{self.name}:{seed}")
        slots = self.set_up(w)
        mistakes.add_facts(w)
        return w, self._task(seed, slots, (goal.name for goal in w.goals if goal.milestone))

    def describe(self) -> Template:
        tags = *(self.needs or ["visible"]), *sorted(map(str.lower, self.apps)), *["long"] * (self.steps > 30)
        return self._template(
            self.begin(0)[1], tags=tags, has_facts=True, needs=dict.fromkeys((25, 50, 75), self.needs)
        )

    def _take_turn(self, mind: Mind, slots: Slots) -> None:
        tracker.notice_own_changes(mind)
        self.solve(mind, slots)
