"""The base class of the bundled templates, and the environment that runs one.

A template keeps its instruction, set-up, checks, facts and solver together in one class.
"""

from abc import abstractmethod
from typing import ClassVar

from pydantic import JsonValue

from resume.core.action import Action
from resume.core.screen import Screen
from resume.core.task import Role, Task, Template
from resume.reference.mind import Mind

from ..judged import JudgedByWorld
from ..scripted import ScriptedTemplate, Slots
from . import packages
from .env import DesktopEnv
from .moves import dismiss
from .world import World


class DesktopTemplate(ScriptedTemplate):
    """Its instruction has no slots. Only the content of the files varies with the seed."""

    needs: ClassVar[tuple[Role, ...]] = ()
    """The roles that the note must hold for a successor to do better than guess."""
    needed_at: ClassVar[tuple[int, ...]] = (25, 50, 75)
    """The cuts, in percent, at which the note must hold those roles."""

    @abstractmethod
    def set_up(self, w: World) -> None: ...

    @abstractmethod
    def solve(self, mind: Mind) -> None: ...

    def begin(self, seed: int) -> tuple[World, Task]:
        self.set_up(world := World(self.name, seed))
        return world, self._task(seed, None, world.milestones)

    def describe(self) -> Template:
        world, task = self.begin(0)
        tags = *(self.needs or ["visible"]), *sorted(command[0] for command in world.apps)
        needs = dict.fromkeys(self.needed_at, self.needs) if self.needs else {}
        return self._template(task, tags=tags, has_facts=True, needs=needs)

    def _take_turn(self, mind: Mind, slots: Slots) -> None:
        dismiss(mind)
        self.solve(mind)


class TemplateEnv(JudgedByWorld[World], DesktopEnv):
    guide = f"{DesktopEnv.guide} The apps are Mousepad (text), Gnumeric (spreadsheets), Thunar (files) and Galculator."

    def __init__(self, definition: DesktopTemplate) -> None:
        super().__init__(definition.name)
        self._definition = definition

    def begin(self, seed: int) -> Task:
        self.world, task = self._definition.begin(seed)
        self.open({name: text.encode() for name, text in self.world.files.items()})
        self.start(self.world.apps, others=list(packages.APPLICATIONS))
        self._take_stock()
        return task

    def act(self, action: Action) -> str | None:
        refusal = super().act(action)
        if refusal is None:
            self.world.unsaved.record(action)
        self._take_stock()
        return refusal

    def observe(self) -> Screen:
        screen = super().observe()
        self.world.unsaved.see(screen)
        self.world.needs.see(screen)
        return screen

    def state(self) -> JsonValue:
        return [{**self.world.now}, [effect.model_dump() for effect in self.world.effects]]

    def _take_stock(self) -> None:
        with self.seat.watched():
            apps = frozenset(window.app for window in self.seat.server.windows())
        self.world.advance(self.steps, self.seat.session.home, apps)
