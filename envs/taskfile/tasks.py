"""Reading a user's tasks. An environment adds its own keys by subclassing `UserTask`."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError

from resume.core.screen import Frozen
from resume.core.task import Task, Template, usual_step_budget
from resume.core.text import digest_of
from resume.core.textfile import read_text
from resume.errors import UsageError, unknown
from resume.study.model import Many
from resume.study.yamlfile import MAX_BYTES, plain_keys, read_mapping

from .credentials import Credential, in_command
from .facts import StatedFacts
from .masking import Mask

FOLDER_VARIABLE = "RESUME_TASK_DIR"
_NAMED_FILE = re.compile(rf"""\$\{{?{FOLDER_VARIABLE}\}}?"?/([^\s"';|&<>()]+)""")
_LONGEST_SCRIPT = 1 << 18
"""A longer file is data, and is not searched for secrets."""


def _filled(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("it must be text that is not blank and has no NUL in it")
    return text.strip()


def _command(text: str) -> str:
    if text.startswith("-"):
        raise ValueError(f"YAML reads a test in brackets as a list; write 'test {text.split()[0][:3]} …'")
    return text


def _numbered(kind: str, commands: Any) -> Any:
    """Name unnamed commands by number, not by their text: names are published, and a command may hold a password."""
    commands = [commands] if isinstance(commands, str) else commands
    return {f"{kind} {n}": each for n, each in enumerate(commands, 1)} if isinstance(commands, list) else commands


def _as_versioned(kind: str, commands: dict[str, str]) -> dict[str, str]:
    """For the version's hash, rename numbered commands to their first lines, which is how stored runs hashed them."""
    if commands != _numbered(kind, [*commands.values()]):
        return commands
    names = [command.partition("\n")[0][:60] for command in commands.values()]
    return {
        f"{name} ({number})" if names.count(name) > 1 else name: command
        for number, (name, command) in enumerate(zip(names, commands.values(), strict=True), 1)
    }


Text = Annotated[str, AfterValidator(_filled)]
_Commands = dict[str, Annotated[Text, AfterValidator(_command)]]


class UserTask(Frozen):
    model_config = ConfigDict(extra="forbid", ser_json_bytes="base64")

    name: str = Field(pattern=r"^\w[\w.-]*$", max_length=100)
    instruction: Text
    reference_length: int = Field(ge=1, le=10_000)
    step_budget: int | None = Field(None, ge=1, le=100_000)
    check: Annotated[_Commands, BeforeValidator(partial(_numbered, "check"))] = Field(min_length=1)
    milestones: Annotated[_Commands, BeforeValidator(partial(_numbered, "milestone"))] = {}
    facts: StatedFacts | None = None
    """It is read after `milestones`, which a fact may name. An empty list says that the screens show everything."""
    reset: Text | None = None
    tags: Many[str] = ()
    folder: Path = Field(exclude=True)
    """Of the task file. It is not a key."""

    def template(self) -> Template:
        """The version is a hash of the task and of the scripts that its commands name, with secrets left out."""
        blank = Mask(self.credentials()).blank
        hashes = [hashlib.sha256(blank(text).encode(errors="surrogateescape")).hexdigest() for text in self._scripts()]
        content = _rewritten(self.model_dump(mode="json", exclude={"tags"}, exclude_defaults=True), blank)
        for key in content.keys() & {"check", "milestones"}:
            content[key] = _as_versioned(key.removesuffix("s"), content[key])
        if self.facts:  # A fact gives a secret with nothing before it that marks it as one.
            content["facts"] = _rewritten(content["facts"], Mask(self.credentials(), everywhere=True).blank)
        return Template(
            name=self.name, version=digest_of([content, hashes])[:8], summary=content["instruction"].partition("\n")[0],
            reference_length=self.reference_length, milestones=len(self.milestones), tags=self.tags,
            has_facts=self.facts is not None,
        )  # fmt: skip

    def credentials(self) -> list[Credential]:
        scripts = [text for text in self._scripts() if len(text) < _LONGEST_SCRIPT]
        return [found for text in (*self._commands(), *scripts) for found in in_command(text)]

    def _commands(self) -> list[str]:
        return [*self.check.values(), *self.milestones.values(), self.reset or ""]

    def _scripts(self) -> list[str]:
        paths = filter(os.path.isfile, self.named_files(" ".join(self._commands())))
        return [b"\n".join(path.read_bytes().splitlines()).decode(errors="surrogateescape") for path in paths]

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
    # A letter and its accent become one character, as an agent types them. Otherwise a check could never match its
    # text.
    shared = plain_keys(_rewritten(read_mapping(path), partial(unicodedata.normalize, "NFC")), path)
    _refuse_tags(path)
    if "tasks" not in shared:
        return [{"name": re.sub(r"\W+", "-", path.stem).strip("-")} | shared]
    entries = shared.pop("tasks")
    if not (entries and isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        raise UsageError(f"{path}: 'tasks' must be a list of tasks, each beginning with '- name: ...'.")
    return [shared | plain_keys(entry, path) for entry in entries]


def _rewritten(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to every text in `value`, except under `from`, which names a file that is to be read."""
    if isinstance(value, dict):
        return {change(key): item if key == "from" else _rewritten(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_rewritten(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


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
        end = "" if reason.endswith("?") else "."
        raise UsageError(f"{where}: '{error['loc'][0]}' is not valid: {reason[0].lower()}{reason[1:]}{end}") from None
    if task.step_budget and task.step_budget < task.reference_length:
        raise UsageError(f"{where}: 'step_budget' is less than 'reference_length'. Raise it.")
    return task
