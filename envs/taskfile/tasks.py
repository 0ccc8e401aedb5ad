"""Reading a user's tasks. An environment adds its own keys by subclassing `UserTask`."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError

from resume.environment import digest_of
from resume.errors import UsageError, unknown
from resume.screen import Frozen
from resume.study import Many
from resume.task import Task, Template, usual_step_budget
from resume.textfile import read_text
from resume.yamlfile import MAX_BYTES, plain_keys, read_mapping

FOLDER_VARIABLE = "RESUME_TASK_DIR"
_NAMED_FILE = re.compile(rf"""\$\{{?{FOLDER_VARIABLE}\}}?"?/([^\s"';|&<>()]+)""")


def _filled(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("it must be text that is not blank and has no NUL in it")
    return text.strip()


def _command(text: str) -> str:
    if text.startswith("-"):
        raise ValueError(f"YAML reads a test in brackets as a list; write 'test {text[:40]}'")
    return text


def _named(commands: Any) -> Any:
    """One command, or a list of them, is named by its own first line."""
    commands = [commands] if isinstance(commands, str) else commands
    if not isinstance(commands, list):
        return commands
    names = [str(command).strip().partition("\n")[0][:60] for command in commands]
    return {
        f"{name} ({number})" if names.count(name) > 1 else name: command
        for number, (name, command) in enumerate(zip(names, commands, strict=True), 1)
    }


Text = Annotated[str, AfterValidator(_filled)]
Commands = Annotated[dict[str, Annotated[Text, AfterValidator(_command)]], BeforeValidator(_named)]


class UserTask(Frozen):
    model_config = ConfigDict(extra="forbid", ser_json_bytes="base64")

    name: str = Field(pattern=r"^\w[\w.-]*$", max_length=100)
    instruction: Text
    reference_length: int = Field(ge=1, le=10_000)
    step_budget: int | None = Field(None, ge=1, le=100_000)
    check: Commands = Field(min_length=1)
    milestones: Commands = {}
    reset: Text | None = None
    tags: Many[str] = ()
    folder: Path = Field(exclude=True)
    """Of the task file. It is not a key."""

    def template(self) -> Template:
        """The version follows the task, and the scripts beside it that its commands name."""
        commands = " ".join([*self.check.values(), *self.milestones.values(), self.reset or ""])
        scripts = [path for path in self.named_files(commands) if os.path.isfile(path)]
        hashes = [hashlib.sha256(b"\n".join(path.read_bytes().splitlines())).hexdigest() for path in scripts]
        content = self.model_dump(mode="json", exclude={"tags"}, exclude_defaults=True)
        return Template(
            name=self.name, version=digest_of([content, hashes])[:8], summary=self.instruction.partition("\n")[0],
            reference_length=self.reference_length, milestones=len(self.milestones), tags=self.tags,
        )  # fmt: skip

    def named_files(self, commands: str) -> Iterable[Path]:
        return [self.folder / name for name in _NAMED_FILE.findall(commands)]

    def task(self, seed: int) -> Task:
        return Task(
            template=self.name, seed=seed, instruction=self.instruction.replace("{seed}", str(seed)),
            reference_length=self.reference_length,
            step_budget=self.step_budget or usual_step_budget(self.reference_length),
            milestones=tuple(self.milestones),
        )  # fmt: skip


T = TypeVar("T", bound=UserTask)


def load(files: str | Path | Sequence[str], kind: type[T]) -> dict[str, T]:
    """The tasks in one or more files, by name. A validator finds the file's folder as its `context`."""
    tasks: dict[str, T] = {}
    for file in [files] if isinstance(files, str | Path) else files:
        path = Path(str(file)).expanduser()
        for number, entry in enumerate(_entries(path), 1):
            task = _validate(entry, kind, path, f"{path}, task {entry.get('name') or number}")
            if task.name in tasks:
                raise UsageError(f"{path}: two tasks are named '{task.name}'. Rename one.")
            tasks[task.name] = task
    return tasks


def _entries(path: Path) -> list[dict[str, Any]]:
    """A file is one task, named after it, or has a list of `tasks`, for which its other keys are defaults."""
    shared = plain_keys(_composed(read_mapping(path)), path)
    _refuse_tags(path)
    if "tasks" not in shared:
        return [{"name": re.sub(r"\W+", "-", path.stem).strip("-")} | shared]
    entries = shared.pop("tasks")
    if not (entries and isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        raise UsageError(f"{path}: 'tasks' must be a list of tasks, each beginning with '- name: ...'.")
    return [shared | plain_keys(entry, path) for entry in entries]


def _composed(value: Any) -> Any:
    """With accents as single characters, as an agent types them, or a check would look for text that never comes."""
    if isinstance(value, dict):
        return {_composed(key): item if key == "from" else _composed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_composed(item) for item in value]
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def _refuse_tags(path: Path) -> None:
    """YAML takes the `!` of `! grep ...` for a tag and drops it, which turns the check into its opposite."""
    for token in yaml.scan(re.sub(r"(?<=[:-])[\t\xa0]+", " ", read_text(path, MAX_BYTES)), yaml.SafeLoader):
        if isinstance(token, yaml.TagToken):
            raise UsageError(f"{path}, line {token.start_mark.line + 1}: put a value that starts with ! in quotes.")


def _validate(entry: dict[str, Any], kind: type[T], path: Path, where: str) -> T:
    keys, folder = [key for key in kind.model_fields if key != "folder"], path.resolve().parent
    if strange := [key for key in entry if key not in keys]:
        raise UsageError(f"{where}: {unknown('key', strange[0], keys)}")
    given = {key: value for key, value in entry.items() if value is not None}
    try:
        task = kind.model_validate(given | {"folder": folder}, context=folder)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        if error["type"] == "missing":
            raise UsageError(f"{where}: '{error['loc'][0]}' is missing.") from None
        reason = error["msg"].removeprefix("Value error, ").rstrip(".")
        if error["type"] == "string_pattern_mismatch":
            reason = "use only letters, digits, dots, dashes and underscores"
        raise UsageError(f"{where}: '{error['loc'][0]}' is not valid: {reason[0].lower()}{reason[1:]}.") from None
    if task.step_budget and task.step_budget < task.reference_length:
        raise UsageError(f"{where}: 'step_budget' is less than 'reference_length'. Raise it.")
    return task
