"""Running the shell commands of a user's task: its reset, its milestones and its checks."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from resume.errors import Broken, UsageError
from resume.task import Check, Verdict

from .tasks import FOLDER_VARIABLE, UserTask

TIME_LIMIT = 60.0
_CANNOT_RUN = (126, 127)
_KEPT_BYTES = 300
_MODEL_KEY = re.compile(r"(ANTHROPIC|OPENAI)_.*|RESUME_API_KEY")


def inherited() -> dict[str, str]:
    """The user's variables, less the models' keys: what a command prints is recorded."""
    return {name: value for name, value in os.environ.items() if not _MODEL_KEY.fullmatch(name)}


class _Result(NamedTuple):
    status: int
    output: str
    complaint: str
    """With `output`, the last line of its stream."""


@dataclass(frozen=True)
class Commands:
    """For one episode."""

    task: UserTask
    seed: int
    cwd: Path
    variables: Mapping[str, str]
    process_group: int | None = None
    """The group that the commands join, for an environment that ends whatever they leave running."""
    _guards: set[str] = field(default_factory=set, init=False)

    def reset(self) -> None:
        if self.task.reset and (result := self._run("reset", self.task.reset)).status:
            raise Broken(f"the reset of {self.task.name} exited with status {result.status}: {result.complaint}")

    def milestones_held(self) -> int:
        return sum(not self._run("milestone", command).status for command in self.task.milestones.values())

    def verify_start(self) -> Verdict:
        """A check that passes already guards against harm: it earns no partial score, and costs a share once broken."""
        verdict = self.verify()
        self._guards.update(check.name for check in verdict.checks if check.passed and not verdict.passed)
        return verdict

    def verify(self) -> Verdict:
        """A check passes when it exits 0. The last line that it prints is what was found."""
        results = {name: self._run("check", command) for name, command in self.task.check.items()}
        checks = [
            Check(
                name=name, passed=not r.status, found=r.output or None,
                weight=0 if name in self._guards and not r.status else 1,
            )
            for name, r in results.items()
        ]  # fmt: skip
        return Verdict(checks=tuple(checks))

    def _run(self, kind: str, command: str) -> _Result:
        what = f"{kind} of {self.task.name}"
        variables = {**self.variables, FOLDER_VARIABLE: str(self.task.folder), "RESUME_SEED": str(self.seed)}
        # Files, because a pipe would stay open for as long as anything that the command has left running.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            try:
                status = subprocess.run(
                    ["/bin/sh", "-c", command], stdin=subprocess.DEVNULL, stdout=output, stderr=errors,
                    cwd=self.cwd, env=variables, timeout=TIME_LIMIT, process_group=self.process_group,
                ).returncode  # fmt: skip
            except subprocess.TimeoutExpired:
                raise Broken(f"the {what} took more than {TIME_LIMIT:g} seconds") from None
            result = _Result(status, _last_line(output), _last_line(errors))
        # A mistyped command must not be scored as the agent's failure.
        if status in _CANNOT_RUN or (status == 2 and "syntax error" in result.complaint.lower()):
            raise UsageError(
                f"The {what} cannot be run ({result.complaint or f'status {status}'}). Correct it in the task "
                f"file; a script beside that file is ${FOLDER_VARIABLE}/NAME."
            )
        if status < 0:
            raise Broken(f"the {what} was ended by signal {-status}")
        return result


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, 2) - _KEPT_BYTES))
    return file.read().decode(errors="replace").strip().rpartition("\n")[2]
