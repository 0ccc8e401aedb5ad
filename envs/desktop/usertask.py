"""A user's own desktop task."""

import shlex
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import BeforeValidator, JsonValue, ValidationInfo

from resume.task import Task, Verdict

from ..taskfile.commands import Commands
from ..taskfile.tasks import UserTask
from .env import DesktopEnv
from .files import snapshot

MAX_FILE_BYTES = 16 << 20


def _files(files: Any, info: ValidationInfo) -> dict[str, bytes]:
    if not isinstance(files, dict):
        raise ValueError("write each as 'NAME: its text' or 'NAME: {from: PATH}'")
    plain_files = {PurePosixPath(name) for name in files if not name.endswith("/")}
    for name in files:
        path = PurePosixPath(name)
        if not path.parts or path.is_absolute() or {"..", "~"} & set(path.parts) or "\0" in name:
            raise ValueError(f"{name!r} must be a path within the task's folder, such as notes/today.txt")
        if plain_files & set(path.parents):
            raise ValueError(f"{name!r} is inside something that is listed as a file")
    return {name: _content(name, content, Path(str(info.context))) for name, content in files.items()}


def _content(name: str, content: Any, folder: Path) -> bytes:
    if content is None or isinstance(content, str):
        return (content or "").encode()
    if not (isinstance(content, dict) and list(content) == ["from"] and isinstance(content["from"], str)):
        raise ValueError(f"{name} must be text, or {{from: PATH}}")
    source = folder / Path(content["from"]).expanduser()
    try:
        with source.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot read {source}: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{source} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB; copy it with 'reset'")
    return data


def _apps(apps: Any) -> list[Any]:
    commands = [
        shlex.split(app) if isinstance(app, str) else app for app in (apps if isinstance(apps, list) else [apps])
    ]
    if not all(commands):
        raise ValueError("each app is a command, such as 'mousepad notes.txt'")
    return commands


class DesktopTask(UserTask):
    files: Annotated[dict[str, bytes], BeforeValidator(_files)] = {}
    apps: Annotated[list[list[str]], BeforeValidator(_apps)] = []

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
        self.start(self.definition.commands(session.home))
        return self.definition.task(seed)

    def verify(self) -> Verdict:
        return self.commands.verify()

    def milestones_held(self) -> int:
        return self.commands.milestones_held()

    def state(self) -> JsonValue:
        return {**snapshot(self.seat.session.home)}
