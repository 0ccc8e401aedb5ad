"""Child processes and a folder that go when they are closed or when this process ends, however it ends."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from resume.errors import Broken
from resume.hosting import family
from resume.hosting.channel import Channel

# The janitor waits for the end of its input, which comes when this process dies, even by SIGKILL. It is a shell
# because a waiting shell costs next to nothing: Python starts only if there is something to clean up.
_JANITOR = """trap '' HUP INT TERM; read -r adopted; "$@" $adopted; kill -KILL 0"""


class Child(subprocess.Popen[bytes]):
    """A program that a `Group` has started."""

    name: str
    log: Path

    def wait_until(self, ready: Callable[[], object], limit: float, failure: str = "did not start") -> None:
        """Raises `Broken` if the program ends before it is ready, or is not ready within `limit` seconds."""

        def is_ready() -> bool:
            status = self.poll()
            if not status and ready():
                return True
            if status is None:
                return False
            raise Broken(f"{self.name} did not start: {self.last_words() or 'it printed nothing'}")

        if not family.wait_for(is_ready, limit):
            raise Broken(f"{self.name} {failure} within {limit:g} seconds")

    def last_words(self) -> str:
        """The last line of the log, or "" if there is none."""
        with suppress(OSError, IndexError):
            return self.log.read_text(errors="replace").strip().splitlines()[-1][:300]
        return ""


class Group:
    """Programs that end together, with all that they have started, and a temporary `folder` for them.

    `id` is their process group. A process that is started in some other way belongs to them if it joins that group.
    """

    def __init__(self, prefix: str = "resume-", parent_folder: str | None = None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent_folder)).resolve()
        self.children: list[Child] = []
        self.closed = False
        self._ending = threading.Lock()
        self._mark = f"RESUME_GROUP_{secrets.token_hex(8)}"
        clean_up = [sys.executable, "-P", family.__file__, str(self.folder), self._mark]
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", _JANITOR, "resume-janitor", *clean_up],
            stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd="/", process_group=0,
        )  # fmt: skip
        self.id = self._janitor.pid
        self._family = family.Family(self.id)

    def start(
        self,
        command: Sequence[str],
        variables: Mapping[str, str],
        cwd: Path | None = None,
        *,
        fds: Sequence[int] = (),
        log: Path | None = None,
        channel: Channel | None = None,
        spare_daemons: bool = False,
    ) -> Child:
        """Start a program. It inherits no variables but `variables`, and no open files but `fds`.

        What it prints goes to `log`, by default a file in `folder`. With a `channel`, it reads requests from its
        standard input and replies on its standard output. With `spare_daemons`, a daemon that it starts is left
        running at the end, which suits one that others share, such as adb's server.
        """
        log = log or self.folder / f"{Path(command[0]).name}-{len(self.children)}.log"
        if not spare_daemons:  # Searching for the mark is slow, so it is done only once a program has been given it.
            self._family.mark, variables = self._mark, {**variables, self._mark: "1"}
        try:
            with log.open("ab") as file:
                child = Child(
                    command, stdin=channel.far_end.fileno() if channel else subprocess.DEVNULL,
                    stdout=channel.far_end.fileno() if channel else file, stderr=file, cwd=cwd, pass_fds=fds,
                    env=variables, process_group=self.id,
                )  # fmt: skip
        except OSError as error:
            raise Broken(f"cannot run {command[0]}: {error.strerror}") from None
        child.name, child.log = command[0], log
        self.children.append(child)
        self._family.known.add(psutil.Process(child.pid))
        return child

    def adopt(self, process: psutil.Process) -> None:
        """Take in a process that something else has started."""
        assert self._janitor.stdin
        self._family.known.add(process)
        os.write(self._janitor.stdin.fileno(), f"{process.pid} ".encode())

    def holds(self, pid: int) -> bool:
        """Whether this process is in the process group."""
        with suppress(OSError):
            return os.getpgid(pid) == self.id
        return False

    def kill(self) -> None:
        """Kill every process without warning, and return when all have gone. The folder stays until `close`."""
        with self._ending:
            if not self.closed:
                self._family.end(grace=0)

    def close(self, grace: float = family.GRACE) -> None:
        """End every process, killing those that take over `grace` seconds, and remove the folder. Safe to repeat."""
        with self._ending:
            if self.closed:
                return
            self.closed = True
            with self._janitor:  # leaving this block closes its input, so it cleans up if we are interrupted
                self._family.end(grace)
                for child in self.children:
                    child.poll()  # or it would stay behind as a zombie
                shutil.rmtree(self.folder, ignore_errors=True)
                with suppress(OSError):
                    os.killpg(self.id, signal.SIGKILL)
