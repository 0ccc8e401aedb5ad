"""One episode on an emulator at a time, over a bridge that is kept between episodes because connecting is slow."""

import atexit
import os
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from filelock import BaseFileLock, FileLock, Timeout

from resume.errors import Halt

from .process import Bridge
from .settings import Emulator, Settings

_LOCK_SECONDS = 3
_guard = threading.Lock()
_latest: dict[Emulator, "Lease"] = {}


class Lease(NamedTuple):
    """The use of one emulator, from `take` until `lock` is released."""

    settings: Settings
    lock: BaseFileLock
    bridge: Bridge


def take(settings: Settings, emulator: Emulator) -> Lease:
    """A lease whose bridge is connected."""
    assert settings.android_python
    user_file = Path(tempfile.gettempdir(), f"resume-{os.getuid()}-{emulator.serial}")
    lock = FileLock(f"{user_file}.lock", thread_local=False)
    with ExitStack() as on_failure:
        with _guard:
            previous = _latest.get(emulator)
            if previous and previous.lock.is_locked:  # the watchdog abandoned its episode, which must not act again
                previous.bridge.stop()
                previous.lock.release()
            try:
                on_failure.enter_context(lock.acquire(timeout=_LOCK_SECONDS))
            except Timeout:
                raise Halt(f"Another run is using {emulator.serial}. Wait for it, or name other --emulators.") from None
            # The device sends its accessibility tree only to whichever process connected last.
            last_user = user_file.read_text() if user_file.exists() else None
            same = previous and previous.settings == settings and previous.bridge.identity == last_user
            kept = previous.bridge if previous and same and previous.bridge.alive else None
            if previous and not kept:
                previous.bridge.stop()
            bridge = kept or Bridge(settings.android_python, emulator.serial)
            lease = _latest[emulator] = Lease(settings, lock, bridge)
            user_file.write_text(bridge.identity)
        if not kept:
            bridge.call("connect", settings.start_timeout, adb=settings.adb, **emulator._asdict())
        on_failure.pop_all()
    return lease


@atexit.register
def disconnect_all() -> None:
    with _guard:
        while _latest:
            _, lease = _latest.popitem()
            lease.bridge.stop()
            lease.lock.release()
