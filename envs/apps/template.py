"""The shape of a template on the real apps: instruction, seeded set-up and reference solver in one class."""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from resume.core.environment import Solver
from resume.core.task import Role, Task, Template, usual_step_budget
from resume.reference.mind import Mind

from ..lines import Line
from .moves import tracker
from .world import World

Slots = Mapping[str, str]


class AppsTemplate(ABC):
    """The first line of a subclass's docstring is its summary. Its `Line`s are wording that its solver knows."""

    name: ClassVar[str]
    version: ClassVar[str] = "1"
    instruction: ClassVar[str]
    """With `{slots}`, which `set_up` fills and `solve` reads back."""
    steps: ClassVar[int]
    apps: ClassVar[tuple[str, ...]] = ("Tracker", "Books")
    """The apps that it has work in. It starts in the first."""
    needs: ClassVar[tuple[Role, ...]] = ()
    """At every cut."""

    @abstractmethod
    def set_up(self, w: World) -> Slots | None: ...

    @abstractmethod
    def solve(self, mind: Mind, slots: Slots) -> None:
        """Runs from the top at every step, and returns when the task is complete."""

    def begin(self, seed: int) -> tuple[World, Task]:
        w = World(f"{self.name}:{seed}")
        instruction = self.instruction.format_map(self.set_up(w) or {})
        return w, Task(
            template=self.name, seed=seed, instruction=instruction, reference_length=self.steps,
            step_budget=usual_step_budget(self.steps),
            milestones=tuple(goal.name for goal in w.goals if goal.milestone),
        )  # fmt: skip

    def describe(self) -> Template:
        tags = *(self.needs or ["visible"]), *sorted(map(str.lower, self.apps)), *["long"] * (self.steps > 30)
        return Template(
            name=self.name, version=self.version, summary=(inspect.getdoc(self) or "").partition("\n")[0],
            reference_length=self.steps, milestones=len(self.begin(0)[1].milestones), tags=tags, has_solver=True,
            needs=dict.fromkeys((25, 50, 75), self.needs),
        )  # fmt: skip

    def solver(self) -> Solver:
        lines = [line for line in vars(type(self)).values() if isinstance(line, Line)]

        def solve(mind: Mind, **slots: str) -> None:
            for line in lines:
                line.harvest(mind)
            tracker.notice_own_changes(mind)
            self.solve(mind, slots)

        return Solver(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(self.instruction)), solve)
