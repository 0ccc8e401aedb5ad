"""The agent's place at a session: what it sees, what it does, and waiting for the result."""

import io
import re
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress

import mss
from PIL import Image as Picture

from resume.capture.bus import Bus
from resume.capture.places import location
from resume.capture.tree import Tree, Widget
from resume.capture.x11 import Window, XServer, authority, x_errors
from resume.core.action import Action, quote
from resume.core.screen import Element, Image, Screen
from resume.errors import Broken
from resume.hosting.family import wait_for

from . import clipboard
from .hands import WHEEL, Hands, Point, Refused
from .session import PATIENCE, Session

MAX_TEXT = 20_000
_KEYSTROKES = 200
"""A longer line is pasted."""
_CALM, _LONG_CALM = 0.08, 0.35
"""Seconds in which nothing may stir. GTK takes a quarter of a second to press a button for the keyboard."""
_SPRING = 0.15
"""A key of the calculator stays down for a tenth of a second."""
_REST = 0.7
"""GTK shows a tooltip when the pointer has rested for half a second."""
_POLL = 0.04
_DOUBLE_CLICK = 0.45


class Seat:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._clicked = 0.0
        self._places: list[Window | Widget] = []
        """What each element of the latest screen stands for."""
        with ExitStack() as stack, x_errors():
            self.server = stack.enter_context(closing(XServer(session.display, session.cookies)))
            self.tree = Tree(stack.enter_context(closing(Bus(session.bus, PATIENCE)))) if session.bus else None
            with authority(session.cookies):
                self._camera = stack.enter_context(mss.MSS(display=session.display))
            self.hands = Hands(self.server)
            self._size = self.server.size
            self._connections = stack.pop_all()

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Turns every failure of the session into `Broken`, including an X server that stops answering."""
        alarm = threading.Timer(3 * PATIENCE, self._cut_off)
        alarm.daemon = True
        alarm.start()
        try:
            with x_errors():
                yield
        except mss.ScreenShotError as error:
            raise Broken(f"cannot take a screenshot: {error}") from None
        finally:
            alarm.cancel()
        for child in self.session.group.children:
            if (child.poll() or 0) < 0:  # a signal has ended it, as when memory runs out
                raise Broken(f"{child.name} crashed or was killed")

    def close(self) -> None:
        if not self.session.private:
            with suppress(Broken), self.watched():
                self._close_own_windows()
        with suppress(mss.ScreenShotError):
            self._connections.close()

    def observe(self, screenshot: bool) -> Screen:
        active = self.server.active()
        widgets = self._read(active) if active else []
        others = [window for window in self.server.windows() if not active or window.id != active.id]
        shown: list[tuple[Window | Widget, Element]] = [
            (widget, element) for widget in widgets if (element := widget.element()) and self._in_view(element.centre)
        ]
        if dates := [element for _, element in shown if (element.role, element.name) == ("columnheader", "Modified")]:
            shown = [(place, element) for place, element in shown if not _is_under(element, dates[0])]
        shown += [
            (window, Element(role="window", name=window.title, value=window.app, states=("offscreen",)))
            for window in sorted(others, key=lambda window: (window.app, window.title))
        ]
        self._places = [place for place, _ in shown]
        title = active.title if active else ""
        return Screen(
            app=active.app if active else "Desktop", title=self.plain(title), size=self._size,
            location=self.location_of(title, widgets),
            elements=tuple(
                e.model_copy(update={"name": self.plain(e.name), "value": self.plain(e.value)}) for _, e in shown
            ),
            screenshot=self._screenshot() if screenshot else None,
        )  # fmt: skip

    def perform(self, action: Action, screen: Screen) -> None:
        """Any mouse or keyboard action. Raises `Refused` when it cannot be done."""
        place, point = None if action.element is None else self._places[action.element], action.point(screen)
        if isinstance(place, Window):
            if action.type != "click":
                raise Refused("that window is behind this one; click it first")
            self.focus(place)
            return
        if action.type == "hover" and point:
            self.hands.move(point)
            self.settle(_REST)
            return
        if action.type == "type":
            self._fill(action.text, point, place)
        elif action.type == "press":
            self.hands.press(action.text)
        elif action.type == "scroll":
            self.hands.click(point or self._middle(), WHEEL[action.text], times=5)
        elif action.type == "drag" and point:
            if not self._in_view(end := (action.to_x or 0, action.to_y or 0)):
                raise Refused("the point to drag to is outside the screen")
            self.hands.drag(point, end)
        elif point and action.type != "wait":
            self._click(point, 3 if action.type == "right_click" else 1, 2 if action.type == "double_click" else 1)
        slow = action.type in ("wait", "double_click", "drag") or re.search(r"(?i)enter|return|space|alt", action.text)
        self.settle(_LONG_CALM if slow else _SPRING if self._is_keypad() else _CALM)

    def focus(self, window: Window) -> None:
        """A window with a dialog hands the focus on to it."""
        self.hands.raise_window(window)
        wait_for(lambda: (active := self.server.active()) and active.pid == window.pid, 10)
        self.settle()

    def launch(self, command: Sequence[str]) -> None:
        """Returns when a window has opened, or the application has handed its file to one that was open."""
        session, before = self.session, {window.id for window in self.server.windows()}
        # On the user's own desktop, a daemon that an application starts may go on to serve the user's other programs.
        child = session.group.start(command, session.variables, session.home, spare_daemons=not session.private)

        def opened() -> bool:
            return bool({window.id for window in self.server.windows()} - before)

        child.wait_until(lambda: opened() or child.poll() == 0, PATIENCE, "opened no window")
        self.settle(_CALM if opened() else _LONG_CALM)

    def settle(self, calm: float = _CALM) -> None:
        """Wait until the application has answered, no process has work to do, and the pixels are still.

        A screen that never rests is taken as it is. Of a running desktop we see too few processes to go by.
        """
        private = self.session.private
        calm, deadline = (calm, time.monotonic() + 20) if private else (max(calm, _LONG_CALM), time.monotonic() + 3)
        if self.tree and (active := self.server.active()):
            self.tree.ping(active)
        pixels, since = None, time.monotonic()
        while time.monotonic() < deadline:
            now = time.monotonic()
            if self.session.busy():
                pixels = None
            elif (latest := self._grab().raw) != pixels:
                pixels, since = latest, time.monotonic()
            elif now - since >= calm:
                return
            time.sleep(_POLL)

    def plain(self, text: str) -> str:
        """Without the temporary folder, whose name differs in every episode."""
        session = self.session
        text = text.replace(str(session.home), "~" if session.private else ".")
        return text.replace(session.group.folder.name, "session")

    def location_of(self, title: str, widgets: Sequence[Widget] = ()) -> str:
        """Where a title gives only a file's name, the one file of the task that has this name."""
        if found := location(title, widgets):
            return self.plain(found)
        name = title.lstrip("*").rpartition(" - ")[0]
        paths = [path for path in self.session.home.rglob("*") if path.name == name]
        return self.plain(str(paths[0])) if len(paths) == 1 else ""

    def _close_own_windows(self) -> None:
        """An application that is killed may offer, in the next episode, to restore what it had open."""

        def ours() -> list[Window]:
            return [window for window in self.server.windows() if self.session.group.holds(window.pid)]

        for window in ours():
            self.hands.close_window(window)
        wait_for(lambda: not ours() and not self.session.busy(), 3)

    def _click(self, point: Point, button: int = 1, times: int = 1) -> None:
        # Otherwise two quick clicks would be a double click, and a replay would differ from its control.
        time.sleep(max(0.0, self._clicked + _DOUBLE_CLICK - time.monotonic()))
        self.hands.click(point, button, times)
        self._clicked = time.monotonic()

    def _fill(self, text: str, point: Point | None, field: Widget | None) -> None:
        if len(text) > MAX_TEXT:
            raise Refused(f"the text is longer than {MAX_TEXT} characters")
        if field and not field.editable:
            raise Refused("that is not a field that can be typed in; to type at the cursor, give no target")
        if point:
            if not (field and field.focused):
                self._click(point)
                self.settle()
            self.hands.press("Control+a")
            if not text:
                self.hands.press("BackSpace")
        for piece in filter(None, re.split(r"([\n\t])", text.replace("\r\n", "\n"))):
            if piece in "\n\t":
                self.settle()
                self.hands.press("Enter" if piece == "\n" else "Tab")
                self.settle(_CALM if self._in_document() else _LONG_CALM)
            elif len(piece) <= _KEYSTROKES and self.hands.can_type(piece):
                self._type(piece)
            else:
                self._paste(piece)

    def _type(self, text: str) -> None:
        """On a keypad each key presses a button, which ignores that key until it has sprung back."""
        keypad = self._is_keypad()
        while text:
            length = next((n for n, key in enumerate(text) if keypad and key in text[:n]), len(text))
            self.hands.type(text[:length])
            if text := text[length:]:
                self.settle(_SPRING)

    def _is_keypad(self) -> bool:
        widgets = [place for place in self._places if isinstance(place, Widget)]
        return any(w.focused and w.role == "text" for w in widgets) and not any(w.editable for w in widgets)

    def _paste(self, text: str) -> None:
        # A spreadsheet would import pasted text as a table. A keystroke first makes it edit the cell.
        self.hands.press("_")
        self.hands.press("BackSpace")
        self.settle()
        if not clipboard.paste(text, self.server, self.session, self.hands.press):
            raise Refused(f"nothing here took the text {quote(text[:40])}")
        self.settle()

    def _in_document(self) -> bool:
        """Whether the cursor was in a field of several lines, where Enter presses no button."""
        return any(isinstance(place, Widget) and place.focused and place.multi_line for place in self._places)

    def _read(self, window: Window) -> list[Widget]:
        tree = self.tree
        if tree is None:
            return []
        # A new window reaches the screen a moment before it reaches the tree.
        deadline = time.monotonic() + 3
        while not (widgets := tree.read(window)) and tree.applications(window.pid) and time.monotonic() < deadline:
            self.settle()
        return widgets

    def _in_view(self, point: Point) -> bool:
        return all(0 <= p < limit for p, limit in zip(point, self._size, strict=True))

    def _middle(self) -> Point:
        active = self.server.active()
        return Element(role="window", box=active.box if active else (0, 0, *self._size)).centre

    def _grab(self) -> mss.ScreenShot:
        return self._camera.grab((0, 0, *self._size))

    def _screenshot(self) -> Image:
        out = io.BytesIO()
        Picture.frombuffer("RGB", self._size, self._grab().bgra, "raw", "BGRX").save(out, "PNG", compress_level=3)
        return Image(png=out.getvalue())

    def _cut_off(self) -> None:
        with suppress(OSError):
            self.server.display.display.socket.shutdown(socket.SHUT_RDWR)
        if self.session.private:
            self.session.group.kill()


def _is_under(element: Element, heading: Element) -> bool:
    """A file chooser's times would make every replay differ, so their cells are left out."""
    return element.role == "cell" and 0 <= element.centre[0] - heading.box[0] < heading.box[2]
