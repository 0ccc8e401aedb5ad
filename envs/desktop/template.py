"""A bundled template in one place (instruction, set-up, checks and solver), and the environment that runs it."""

import inspect
import re
from abc import ABC, abstractmethod
from typing import ClassVar

from pydantic import JsonValue

from resume.core.action import Action
from resume.core.environment import Solver
from resume.core.task import Role, Task, Template, Verdict, usual_step_budget
from resume.reference.mind import Mind

from ..lines import Line
from . import packages
from .env import DesktopEnv
from .moves import dismiss
from .world import World


class DesktopTemplate(ABC):
    name: ClassVar[str]
    version: ClassVar[str] = "1"
    instruction: ClassVar[str]
    """The same for every seed. What varies is in the files."""
    steps: ClassVar[int]
    needs: ClassVar[tuple[Role, ...]] = ()
    needed_at: ClassVar[tuple[int, ...]] = (25, 50, 75)
    """The cuts at which `needs` holds."""

    @abstractmethod
    def set_up(self, w: World) -> None: ...

    @abstractmethod
    def solve(self, mind: Mind) -> None: ...

    def world(self, seed: int) -> World:
        self.set_up(world := World(self.name, seed))
        return world

    def describe(self) -> Template:
        world = self.world(0)
        return Template(
            name=self.name, version=self.version, summary=(inspect.getdoc(self) or "").partition("\n")[0],
            reference_length=self.steps, milestones=len(world.milestones), has_solver=True,
            needs=dict.fromkeys(self.needed_at, self.needs) if self.needs else {},
            tags=(*(self.needs or ["visible"]), *sorted(command[0] for command in world.apps)),
        )  # fmt: skip

    def solver(self) -> Solver:
        def solve(mind: Mind) -> None:
            for line in vars(type(self)).values():
                if isinstance(line, Line):
                    line.harvest(mind)
            dismiss(mind)
            self.solve(mind)

        return Solver(re.escape(self.instruction), solve)


class TemplateEnv(DesktopEnv):
    guide = f"{DesktopEnv.guide} The apps are Mousepad (text), Gnumeric (spreadsheets), Thunar (files) and Galculator."
    world: World

    def __init__(self, definition: DesktopTemplate) -> None:
        super().__init__(definition.name)
        self._definition = definition

    def begin(self, seed: int) -> Task:
        template = self._definition
        self.world = template.world(seed)
        self.open({name: text.encode() for name, text in self.world.files.items()})
        self.start(self.world.apps, others=list(packages.APPLICATIONS))
        self._take_stock()
        return Task(
            template=template.name, seed=seed, instruction=template.instruction, reference_length=template.steps,
            step_budget=usual_step_budget(template.steps), milestones=tuple(self.world.milestones),
        )  # fmt: skip

    def act(self, action: Action) -> str | None:
        refusal = super().act(action)
        self._take_stock()
        return refusal

    def verify(self) -> Verdict:
        return self.world.verdict()

    def milestones_held(self) -> int:
        return sum(holds() for holds in self.world.milestones.values())

    def state(self) -> JsonValue:
        return [{**self.world.now}, [effect.model_dump() for effect in self.world.effects]]

    def _take_stock(self) -> None:
        with self.seat.watched():
            apps = frozenset(window.app for window in self.seat.server.windows())
        self.world.advance(self.steps, self.seat.session.home, apps)
