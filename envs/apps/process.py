"""One running app: a process and a folder of its own, forked from a parent that has the app loaded."""

import atexit
import os
import shutil
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from resume.errors import Broken
from resume.hosting.channel import Channel
from resume.hosting.group import Child, Group

NOW = datetime(2025, 3, 31, 9, tzinfo=UTC)
"""The time on every app's clock at its start. The clock moves only when a form is submitted, by one minute."""
START_LIMIT = 120
_STOP_LIMIT = 10
_INHERITED = ("HOME", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")


class _Parent(NamedTuple):
    """Loads an app once, which takes seconds, and then forks it in milliseconds. It lasts as long as this process."""

    group: Group
    process: Child
    orders: socket.socket


_parents: dict[str, _Parent] = {}
_lock = threading.Lock()


def preload(app: str) -> _Parent:
    """Begin to load an app, without waiting for it."""
    with _lock:
        if app not in _parents or _parents[app].process.poll() is not None:
            group, (orders, theirs) = Group(), socket.socketpair()
            # Even the group of a parent that has died stays open, since its forks may still be serving episodes.
            atexit.register(group.close)
            atexit.register(orders.close)
            command = [sys.executable, "-P", "-m", f"{__package__}.serving.parent", app, str(theirs.fileno())]
            variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
            # Roundup lists some things in the order of a set. A library's thread pool would not survive a fork.
            variables |= {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "TZ": "UTC", "OMP_NUM_THREADS": "1"}
            with theirs:
                process = group.start(command, variables, group.folder, fds=[theirs.fileno()])
            _parents[app] = _Parent(group, process, orders)
        return _parents[app]


class App:
    """`app` names a module in `serving`, and `settings` go to it as JSON. It listens on 127.0.0.1 at `port`."""

    def __init__(self, app: str, settings: Any) -> None:
        self.name = app.capitalize()
        self.pid = self.port = 0
        parent = preload(app)
        self.folder = Path(tempfile.mkdtemp(dir=parent.group.folder))
        self._channel = Channel()  # the app exits when this closes, and we see it close if the app dies
        try:
            self.pid, self.port = self._start(parent, settings)
        except BaseException:
            self.close()
            raise

    def _start(self, parent: _Parent, settings: Any) -> Any:
        try:
            socket.send_fds(parent.orders, [b"."], [self._channel.far_end.fileno()])
            reply = self._channel.call({"folder": str(self.folder), "settings": settings}, START_LIMIT)
        except TimeoutError:
            reply = {"fault": f"no answer within {START_LIMIT} seconds"}
        except (OSError, EOFError):
            reply = {"fault": parent.process.last_words() or "it printed nothing"}
        if "fault" in reply:
            raise Broken(f"{self.name} did not start: {reply['fault']}")
        return reply["result"]

    def check(self) -> None:
        """Raises `Broken` if the app has died."""
        if self._channel.hung_up():
            raise Broken(f"{self.name} has stopped running.")

    def close(self) -> None:
        if self.pid and not self._channel.hung_up():
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        self._channel.close(_STOP_LIMIT)
        shutil.rmtree(self.folder, ignore_errors=True)
