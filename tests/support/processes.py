"""Real processes for fault tests. Only a process that a test started, or its descendants, is ever signalled."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

PATIENCE = 600
TESTS = str(Path(__file__).parents[1])


class Process(NamedTuple):
    pid: int
    started: str
    """Tells it from a later process with the same id."""

    @property
    def alive(self):
        fields = _stat(self.pid)
        return bool(fields) and fields[0] not in "ZX" and fields[19] == self.started

    @property
    def command(self):
        with suppress(OSError):
            return Path(f"/proc/{self.pid}/cmdline").read_bytes().replace(b"\0", b" ").decode(errors="replace")
        return ""

    def kill(self):
        if self.alive:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


def _stat(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
    return []


def descendants(pid):
    table = {int(name): fields for name in os.listdir("/proc") if name.isdecimal() and (fields := _stat(name))}
    found = [pid]
    for parent in found:
        found += [child for child, fields in table.items() if int(fields[1]) == parent]
    return [Process(child, table[child][19]) for child in found[1:]]


def wait_until(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return value


def resume_run(**keys):
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in keys.items()]
    return [sys.executable, "-m", "resume", "run", *flags]


@contextmanager
def started(command, env=None, **options):
    """In a session of its own, as a terminal's command is, with both its streams in `stdout`."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options
    env = os.environ | {"PYTHONPATH": TESTS} | (env or {})
    with subprocess.Popen(command, env=env, text=True, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            kill_tree(process)


def kill_tree(process):
    if process.poll() is None:
        family = descendants(process.pid)
        process.kill()
        for member in family:
            member.kill()
