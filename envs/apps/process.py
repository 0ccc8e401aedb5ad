"""One running app: a process and a folder of its own, forked from a parent that has the app loaded."""

import atexit
import json
import os
import select
import shutil
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from resume.errors import Broken

from ..processes import Group

NOW = datetime(2025, 3, 31, 9, tzinfo=UTC)
"""Where every app's clock stands when it starts. It moves on a minute with each submission, and never otherwise."""
START_LIMIT = 120
_STOP_LIMIT = 10
_INHERITED = ("HOME", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")


class _Parent:
    """Loads an app once, which takes seconds, and then forks it in milliseconds. It lasts as long as this process."""

    def __init__(self, app: str) -> None:
        self.group = Group()
        self.orders, theirs = socket.socketpair()
        self.command = [sys.executable, "-P", "-m", f"{__package__}.serving.parent", app, str(theirs.fileno())]
        variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        # Roundup lists some things in the order of a set. A library's thread pool would not survive a fork.
        variables |= {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "TZ": "UTC", "OMP_NUM_THREADS": "1"}
        try:
            with theirs:
                self.process = self.group.start(self.command, variables, self.group.folder, [theirs.fileno()])
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.orders.close()
        self.group.close()


_parents: dict[str, _Parent] = {}
_retired: list[_Parent] = []
"""Parents that died. Their children may still be serving episodes from their folders."""
_lock = threading.Lock()


def preload(app: str) -> _Parent:
    """Begin to load an app, without waiting for it."""
    with _lock:
        if app in _parents and _parents[app].process.poll() is not None:
            _retired.append(_parents.pop(app))
        if app not in _parents:
            _parents[app] = _Parent(app)
        return _parents[app]


@atexit.register
def _close_parents() -> None:
    for parent in (*_parents.values(), *_retired):
        parent.close()


class App:
    """`app` names a module in `serving`, and `settings` go to it as JSON. It listens on 127.0.0.1 at `port`."""

    def __init__(self, app: str, settings: Any) -> None:
        self.name = app.capitalize()
        self.pid = self.port = 0
        parent = preload(app)
        self.folder = Path(tempfile.mkdtemp(dir=parent.group.folder))
        # Each side takes the end of this line for the end of the other.
        self._line, theirs = socket.socketpair()
        try:
            reply = self._start(parent, theirs, settings)
            if "error" in reply:
                raise Broken(f"{self.name} did not start: {reply['error']}")
            self.pid, self.port = reply["pid"], reply["port"]
        except BaseException:
            self.close()
            raise

    def _start(self, parent: _Parent, theirs: socket.socket, settings: Any) -> Any:
        self._line.settimeout(START_LIMIT)
        try:
            with theirs:
                socket.send_fds(parent.orders, [b"."], [theirs.fileno()])
            self._line.sendall(json.dumps({"folder": str(self.folder), "settings": settings}).encode() + b"\n")
            with self._line.makefile("rb") as replies:
                return json.loads(replies.readline())
        except TimeoutError:
            return {"error": f"no answer within {START_LIMIT} seconds"}
        except (OSError, ValueError):
            return {"error": parent.group.last_words(parent.command)}

    def check(self) -> None:
        """Raises `Broken` if the app has died."""
        if self._ended(0):
            raise Broken(f"{self.name} has stopped running.")

    def close(self) -> None:
        if self._line.fileno() < 0:
            return
        with self._line, suppress(OSError):
            if self.pid and not self._ended(0):
                os.kill(self.pid, signal.SIGKILL)
            self._line.shutdown(socket.SHUT_WR)
            self._ended(_STOP_LIMIT)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _ended(self, patience: int) -> bool:
        poll = select.poll()
        poll.register(self._line, select.POLLHUP)
        return bool(poll.poll(patience * 1000))
