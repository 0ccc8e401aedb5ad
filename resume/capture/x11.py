"""What an X server knows of its windows."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from Xlib import X, error
from Xlib.display import Display

from resume.core.screen import Box, Size
from resume.errors import Broken
from resume.hosting.variables import set_for_now

_CONNECTING = threading.Lock()
_FURNITURE = ("_NET_WM_WINDOW_TYPE_DOCK", "_NET_WM_WINDOW_TYPE_DESKTOP")


class Window(NamedTuple):
    id: int
    app: str
    title: str
    pid: int
    box: Box


@contextmanager
def authority(file: Path | None) -> Iterator[None]:
    """X libraries find their cookie only through a process-wide variable, which they read as they connect."""
    with _CONNECTING, set_for_now({"XAUTHORITY": str(file)} if file else {}):
        yield


@contextmanager
def x_errors() -> Iterator[None]:
    try:
        yield
    except (error.ConnectionClosedError, error.XError) as cause:
        raise Broken(f"the X server failed: {cause}") from None


class XServer:
    """A connection to an X server. Only one thread at a time may use it."""

    def __init__(self, name: str, cookies: Path | None = None) -> None:
        try:
            with authority(cookies):
                # Without the prefix, a local display that is not there is tried again over TCP.
                self.display: Any = Display(f"unix/{name}" if name.startswith(":") else name)
        except (error.DisplayError, error.ConnectionClosedError, OSError, OverflowError) as cause:
            raise Broken(f"cannot open the display {name} ({getattr(cause, 'msg', cause)})") from None
        # A window may go at any moment, and the library would print each request that came too late.
        self.display.set_error_handler(lambda *_: None)
        self.root = self.display.screen().root

    @property
    def size(self) -> Size:
        geometry = self.root.get_geometry()
        return geometry.width, geometry.height

    @property
    def managed(self) -> bool:
        """Whether a window manager is running."""
        return bool(self._numbers(self.root, "_NET_SUPPORTING_WM_CHECK"))

    def atom(self, name: str) -> int:
        return int(self.display.get_atom(name))

    def handle(self, window_id: int) -> Any:
        return self.display.create_resource_object("window", window_id)

    def windows(self) -> list[Window]:
        """The applications' windows, from the bottom to the top."""
        if self.managed:
            ids = self._numbers(self.root, "_NET_CLIENT_LIST_STACKING")
        else:
            ids = [child.id for child in self.root.query_tree().children if _is_top_level(child)]
        return [window for window_id in ids if (window := self._describe(window_id))]

    def active(self) -> Window | None:
        """The window that has the keyboard."""
        if not self.managed:
            return next(reversed(self.windows()), None)
        ids = self._numbers(self.root, "_NET_ACTIVE_WINDOW")
        return self._describe(ids[0]) if ids and ids[0] else None

    def text(self, window: Any, name: str) -> str:
        found = window.get_full_property(self.atom(name), X.AnyPropertyType, 256)
        return found.value.decode(errors="replace") if found and found.format == 8 else ""

    def close(self) -> None:
        with suppress(error.ConnectionClosedError, OSError):
            self.display.close()

    def _numbers(self, window: Any, name: str) -> list[int]:
        found = window.get_full_property(self.atom(name), X.AnyPropertyType)
        return list(found.value) if found and found.format == 32 else []

    def _describe(self, window_id: int) -> Window | None:
        window = self.handle(window_id)
        try:
            if set(self._numbers(window, "_NET_WM_WINDOW_TYPE")) & set(map(self.atom, _FURNITURE)):
                return None
            app = self.text(window, "WM_CLASS").rstrip("\0").rpartition("\0")[2]
            title = self.text(window, "_NET_WM_NAME") or self.text(window, "WM_NAME")
            pid = next(iter(self._numbers(window, "_NET_WM_PID")), 0)
            corner, geometry = self.root.translate_coords(window, 0, 0), window.get_geometry()
        except (error.BadWindow, error.BadDrawable):
            return None
        box = corner.x, corner.y, geometry.width, geometry.height
        return Window(window_id, app[:1].upper() + app[1:] or "Unknown", title, pid, box)


def _is_top_level(window: Any) -> bool:
    try:
        attributes = window.get_attributes()
    except error.BadWindow:
        return False
    return attributes.map_state == X.IsViewable and not attributes.override_redirect
