"""Real mouse and keyboard events, through XTEST."""

import re
from collections.abc import Sequence

from Xlib import XK, X
from Xlib.protocol.event import ClientMessage

from resume.capture.x11 import Window, XServer
from resume.core.action import quote

Point = tuple[int, int]
WHEEL = {"up": 4, "down": 5, "left": 6, "right": 7}
_DRAG_STEPS = 8
_MODIFIERS = {
    "control": "Control_L", "ctrl": "Control_L", "shift": "Shift_L", "alt": "Alt_L", "option": "Alt_L",
    "meta": "Super_L", "super": "Super_L", "cmd": "Super_L", "command": "Super_L",
}  # fmt: skip
_KEYS = {
    "enter": "Return", "return": "Return", "tab": "Tab", "escape": "Escape", "esc": "Escape", "space": "space",
    "backspace": "BackSpace", "delete": "Delete", "del": "Delete", "insert": "Insert", "home": "Home", "end": "End",
    "pageup": "Prior", "pagedown": "Next", "menu": "Menu",
    **{f"{prefix}{way}": way.title() for way in WHEEL for prefix in ("", "arrow")},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
}  # fmt: skip
_BY_A_PERSON = 2
"""Marks a request as coming from the user and not from an application, so that the window manager obeys it."""
_OTHER_LAYOUT = 0x6000
"""The bits of the keyboard's state that are set when a layout other than the first is in use."""


class Refused(Exception):
    """An action cannot be done. The message is for the agent."""


class Hands:
    def __init__(self, server: XServer) -> None:
        self._server = server
        self._send = server.display.xtest_fake_input

    def move(self, point: Point) -> None:
        self._send(X.MotionNotify, x=point[0], y=point[1])
        self._server.display.sync()

    def click(self, point: Point, button: int = 1, times: int = 1) -> None:
        self.move(point)
        for _ in range(times):
            self._send(X.ButtonPress, button)
            self._send(X.ButtonRelease, button)
        self._server.display.sync()

    def drag(self, start: Point, end: Point) -> None:
        self.move(start)
        self._send(X.ButtonPress, 1)
        for step in range(1, _DRAG_STEPS + 1):
            x, y = (a + (b - a) * step // _DRAG_STEPS for a, b in zip(start, end, strict=True))
            self._send(X.MotionNotify, x=x, y=y, time=30)
        self._send(X.ButtonRelease, 1, time=100)
        self._server.display.sync()

    def press(self, chord: str) -> None:
        """Press a combination such as `Control+s`. All its keys are checked first, so that none is left held down."""
        *held, last = re.split(r"(?<=[^+])\+", chord.replace(" ", "") or "Space")
        names = [_MODIFIERS.get(word.lower(), "") for word in held]
        if len(last) == 1:
            keys = self._keys_for(last.lower() if held else last)
        else:
            keys, word = [], last.lower().replace("_", "")
            names.append(_KEYS.get(word) or _MODIFIERS.get(word, ""))
        if keys is None or not all(names):
            raise Refused(f"{quote(chord)} is not a key; use a name such as Enter, Tab, Escape, ArrowDown or Control+s")
        self._strike([*map(self._named, names), *keys])
        self._server.display.sync()

    def can_type(self, text: str) -> bool:
        """Whether the keyboard, as it is set now, has all these characters."""
        shifted = self._server.root.query_pointer().mask & (X.LockMask | _OTHER_LAYOUT)
        return not shifted and all(map(self._keys_for, set(text)))

    def type(self, text: str) -> None:
        for character in text:
            self._strike(self._keys_for(character) or [])
        self._server.display.sync()

    def raise_window(self, window: Window) -> None:
        server = self._server
        self._ask_manager(window, "_NET_ACTIVE_WINDOW", [_BY_A_PERSON, 0, 0, 0, 0])
        if not server.managed:
            server.handle(window.id).raise_window()
            server.handle(window.id).set_input_focus(X.RevertToParent, X.CurrentTime)
        server.display.sync()

    def close_window(self, window: Window) -> None:
        self._ask_manager(window, "_NET_CLOSE_WINDOW", [X.CurrentTime, _BY_A_PERSON, 0, 0, 0])

    def _ask_manager(self, window: Window, what: str, data: list[int]) -> None:
        server = self._server
        request = ClientMessage(window=server.handle(window.id), client_type=server.atom(what), data=(32, data))
        server.root.send_event(request, event_mask=X.SubstructureRedirectMask | X.SubstructureNotifyMask)

    def _named(self, name: str) -> int:
        return int(self._server.display.keysym_to_keycode(XK.string_to_keysym(name)))

    def _keys_for(self, character: str) -> list[int] | None:
        if " " <= character <= "~":  # X numbers the printable ASCII characters by their ASCII codes
            for key, level in self._server.display.keysym_to_keycodes(ord(character)):
                if level < 2:
                    return [self._named("Shift_L")] * level + [key]
        return None

    def _strike(self, keys: Sequence[int]) -> None:
        for key in keys:
            self._send(X.KeyPress, key)
        for key in reversed(keys):
            self._send(X.KeyRelease, key)
