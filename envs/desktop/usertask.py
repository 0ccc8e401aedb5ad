"""A user's own desktop task."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, JsonValue

from resume.core.action import Action
from resume.core.facts import Fact
from resume.core.screen import Screen
from resume.core.task import Task, Verdict

from ..taskfile.commands import Commands
from ..taskfile.credentials import Credential, in_command
from ..taskfile.files import Files
from ..taskfile.needed import NeededFacts
from ..taskfile.repeats import Repeats
from ..taskfile.tasks import UserTask
from .env import DesktopEnv
from .files import snapshot


def _apps(apps: Any) -> list[Any]:
    commands = [
        shlex.split(app) if isinstance(app, str) else app for app in (apps if isinstance(apps, list) else [apps])
    ]
    if not all(commands):
        raise ValueError("each app is a command, such as 'mousepad notes.txt'")
    return commands


class DesktopTask(UserTask):
    files: Files = {}
    apps: Annotated[list[list[str]], BeforeValidator(_apps)] = []

    def credentials(self) -> list[Credential]:
        return [*super().credentials(), *(found for app in self.apps for found in in_command(shlex.join(app)))]

    def commands(self, home: Path) -> list[list[str]]:
        """A program such as `./tool` is beside the task file, and `~/` in an argument is the task's folder."""
        return [
            [
                str(self.folder / Path(program).expanduser()) if "/" in program else program,
                *(str(home / word[2:]) if word.startswith("~/") else word for word in words),
            ]
            for program, *words in self.apps
        ]


class UserEnv(DesktopEnv):
    commands: Commands

    def __init__(self, definition: DesktopTask, display: str | None) -> None:
        super().__init__(definition.name, display)
        self.definition = definition

    def begin(self, seed: int) -> Task:
        session = self.open(self.definition.files)
        self.commands = Commands(self.definition, seed, session.home, session.variables, session.group.id)
        self.commands.reset()
        self._repeats = Repeats(self.commands)
        self._needed = NeededFacts(self.commands)
        with self.commands.mask.over_errors():
            self.start(self.definition.commands(session.home))
        self.commands.verify_start(may_lack_servers=True)
        return self.definition.task(seed)

    def act(self, action: Action) -> str | None:
        self._repeats.before(self.steps, action, self.screen)
        with self.commands.mask.over_errors():
            refusal = super().act(action)
        self._repeats.after()
        return refusal

    def observe(self) -> Screen:
        self._needed.see(screen := super().observe())
        return screen

    def facts(self) -> list[Fact] | None:
        return self._needed.facts()

    def verify(self) -> Verdict:
        return self._repeats.blame(self.commands.verify())

    def milestones_held(self) -> int:
        return self.commands.milestones_held()

    def state(self) -> JsonValue:
        return {**snapshot(self.seat.session.home)}
