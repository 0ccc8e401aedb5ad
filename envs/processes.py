"""Processes and a folder that go when they are closed or when this process ends, however it ends."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from resume.errors import Broken

# Its input closes when we close it or when this process dies, even by SIGKILL. Unlike a parent-death
# signal, that also reaches grandchildren and the folder. TERM comes first so that Xvfb removes its socket.
_JANITOR = """
trap '' HUP INT TERM
read -r _
kill -TERM 0
sleep 1
rm -rf -- "$1"
kill -KILL 0
"""


class Group:
    """A process group with a temporary folder."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="resume-")).resolve()
        self._children: dict[subprocess.Popen[bytes], str] = {}
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", _JANITOR, "resume-janitor", self.folder],
            stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath}, cwd="/", process_group=0,
        )  # fmt: skip
        self.id = self._janitor.pid

    def start(
        self, command: Sequence[str], variables: Mapping[str, str], cwd: Path, fds: Sequence[int] = ()
    ) -> subprocess.Popen[bytes]:
        try:
            with self._log(command).open("wb") as log:
                child = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                    env=variables, cwd=cwd, pass_fds=fds, process_group=self.id,
                )  # fmt: skip
        except OSError as error:
            raise Broken(f"cannot start {command[0]}: {error.strerror}") from None
        self._children[child] = command[0]
        return child

    def last_words(self, command: Sequence[str]) -> str:
        lines = self._log(command).read_text(errors="replace").strip().splitlines()
        return lines[-1][:300] if lines else "it printed nothing"

    def crashed(self) -> str | None:
        """The program that a signal has ended, such as one that ran out of memory."""
        return next((program for child, program in self._children.items() if (child.poll() or 0) < 0), None)

    def busy(self) -> bool:
        """Whether any thread is running, or waiting for a processor or the disk.

        On a loaded machine this tells an application that has finished from one that has not had its turn.
        """
        return any(state in "RD" for child in self._children if child.poll() is None for state in _states(child.pid))

    def holds(self, pid: int) -> bool:
        with suppress(OSError):
            return os.getpgid(pid) == self.id
        return False

    def kill(self) -> None:
        os.killpg(self.id, signal.SIGKILL)

    def close(self) -> None:
        assert self._janitor.stdin
        os.killpg(self.id, signal.SIGTERM)
        for child in self._children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(2)
        self.kill()
        for child in (*self._children, self._janitor):
            child.kill()  # one may have left the group
            child.wait()
        self._janitor.stdin.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _log(self, command: Sequence[str]) -> Path:
        return self.folder / f"{Path(command[0]).name}.log"


def _states(pid: int) -> Iterator[str]:
    with suppress(OSError):  # it has just ended
        for task in Path(f"/proc/{pid}/task").iterdir():
            yield (task / "stat").read_bytes().rpartition(b") ")[2][:1].decode()
            for child in (task / "children").read_bytes().split():
                yield from _states(int(child))
