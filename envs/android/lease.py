"""One episode on an emulator at a time, over a bridge that is kept between episodes because connecting is slow."""

import atexit
import os
import tempfile
import threading
from pathlib import Path

from filelock import FileLock, Timeout

from resume.errors import Halt

from .process import Bridge
from .settings import Emulator, Settings

_LOCK_SECONDS = 3
_guard = threading.Lock()
_latest: dict[Emulator, "Lease"] = {}


class Lease:
    """The use of one emulator, from `take` to `release`."""

    def __init__(self, settings: Settings, emulator: Emulator, previous: "Lease | None") -> None:
        assert settings.python
        self._settings = settings
        user_file = Path(tempfile.gettempdir(), f"resume-{os.getuid()}-{emulator.serial}")
        self._lock = FileLock(f"{user_file}.lock", thread_local=False)
        try:
            self._lock.acquire(timeout=_LOCK_SECONDS)
        except Timeout:
            raise Halt(f"Another run is using {emulator.serial}. Wait for it, or name other --emulators.") from None
        try:
            # The device sends its accessibility tree only to whichever process connected last.
            last_user = user_file.read_text() if user_file.exists() else None
            kept = previous.bridge if previous and previous._settings == settings else None
            self.reused = bool(kept and kept.alive and kept.identity == last_user)
            if previous and not self.reused:
                previous.bridge.stop()
            self.bridge: Bridge = kept if kept and self.reused else Bridge(settings.python, emulator.serial)
            user_file.write_text(self.bridge.identity)
        except BaseException:
            self.release()
            raise

    @property
    def held(self) -> bool:
        return self._lock.is_locked

    def release(self) -> None:
        self._lock.release(force=True)


def take(settings: Settings, emulator: Emulator) -> Lease:
    """A lease whose bridge is connected."""
    with _guard:
        previous = _latest.get(emulator)
        if previous and previous.held:  # its episode was abandoned by the watchdog, and must not act again
            previous.bridge.stop()
            previous.release()
        lease = _latest[emulator] = Lease(settings, emulator, previous)
    if not lease.reused:
        try:
            lease.bridge.call("connect", settings.start_timeout, adb=settings.adb, **emulator._asdict())
        except BaseException:
            lease.release()
            raise
    return lease


@atexit.register
def disconnect_all() -> None:
    with _guard:
        while _latest:
            _, lease = _latest.popitem()
            lease.bridge.stop()
            lease.release()
