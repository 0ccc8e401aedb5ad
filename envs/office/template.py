"""The shape of an office template: instruction, seeded set-up and reference solver in one class."""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar

from resume.core.environment import Solver
from resume.core.task import USUAL_LOAD, Role, Task, Template, usual_step_budget
from resume.reference.mind import Mind

from ..lines import Line
from .apps import INBOX, install
from .pages import Form, Page
from .world import LOCKED, World

Slots = Mapping[str, str]
CUTS = (25, 50, 75)


def always(*roles: Role) -> dict[int, tuple[Role, ...]]:
    return dict.fromkeys(CUTS, roles)


class OfficeTemplate(ABC):
    """The first line of a subclass's docstring is its summary.

    Its `Form` and `Line` attributes are the wording that its solver recognises. It holds no state.
    """

    name: ClassVar[str]
    version: ClassVar[str] = "1"
    instruction: ClassVar[str]
    """With `{slots}`, which `set_up` fills and `solve` reads back."""
    steps: ClassVar[int]
    """What the solver takes, before the seed's `extra_steps`."""
    needs: ClassVar[dict[int, tuple[Role, ...]]]
    start: ClassVar[Page] = INBOX

    @abstractmethod
    def set_up(self, w: World) -> Slots | None:
        """Add the task's pages, checks and milestones to the apps."""

    @abstractmethod
    def solve(self, mind: Mind, slots: Slots) -> None:
        """Runs from the top at every step, and returns when the task is complete."""

    def begin(self, seed: int, step: Callable[[], int] = lambda: 0, load: int | None = None) -> tuple[World, Task]:
        w = World(f"{self.name}:{seed}", step, load or USUAL_LOAD)
        install(w)
        instruction = self.instruction.format_map(self.set_up(w) or {})
        length = self.steps + w.extra_steps
        return w, Task(
            template=self.name,
            seed=seed,
            instruction=instruction,
            reference_length=length,
            step_budget=usual_step_budget(length),
            milestones=tuple(w.milestones),
        )

    def describe(self) -> Template:
        _, task = self.begin(0)
        visible = not any(self.needs.values())
        return Template(
            name=self.name,
            version=self.version,
            summary=(inspect.getdoc(self) or "").partition("\n")[0],
            reference_length=task.reference_length,
            milestones=len(task.milestones),
            needs=self.needs,
            tags=("visible",) * visible + ("long",) * (self.steps > 30),
            has_solver=True,
            has_facts=True,
        )

    def solver(self) -> Solver:
        wording = list(vars(type(self)).values())
        lines = [line for form in wording if isinstance(form, Form) for line in (form.done, form.failed, form.over)]
        lines += [line for line in wording if isinstance(line, Line)]

        def solve(mind: Mind, **slots: str) -> None:
            for line in lines:
                line.harvest(mind)
            if mind.find(LOCKED) is not None:
                mind.give_up("The account is locked.")
            self.solve(mind, slots)

        return Solver(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(self.instruction)), solve)
