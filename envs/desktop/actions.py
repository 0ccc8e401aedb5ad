"""Carrying out the agent's mouse and keyboard actions at a seat."""

import re
import time

from resume.capture.tree import Widget
from resume.capture.x11 import Window
from resume.core.action import Action, quote
from resume.core.screen import Element, Screen

from . import clipboard
from .hands import WHEEL, Point, Refused
from .seat import CALM, LONG_CALM, Seat

MAX_TEXT = 20_000
_KEYSTROKES = 200
"""A line with more characters than this is pasted, not typed."""
_SPRING = 0.15
"""Seconds to wait for a button of the calculator, which stays down for a tenth of a second."""
_REST = 0.7
"""Seconds to wait after a hover. GTK shows a tooltip when the pointer has rested for half a second."""
_DOUBLE_CLICK = 0.45


class Actions:
    def __init__(self, seat: Seat) -> None:
        self._seat, self._hands = seat, seat.hands
        self._clicked = 0.0

    def perform(self, action: Action, screen: Screen) -> None:
        """Any mouse or keyboard action. Raises `Refused` when it cannot be done."""
        place, point = None if action.element is None else self._seat.places[action.element], action.point(screen)
        if isinstance(place, Window):
            if action.type != "click":
                raise Refused("that window is behind this one; click it first")
            self._seat.focus(place)
            return
        if action.type == "hover" and point:
            self._hands.move(point)
            self._seat.settle(_REST)
            return
        if action.type == "type":
            self._fill(action.text, point, place)
        elif action.type == "press":
            self._hands.press(action.text)
        elif action.type == "scroll":
            self._hands.click(point or self._middle(), WHEEL[action.text], times=5)
        elif action.type == "drag" and point:
            if not self._seat.in_view(end := (action.to_x or 0, action.to_y or 0)):
                raise Refused("the point to drag to is outside the screen")
            self._hands.drag(point, end)
        elif point and action.type != "wait":
            self._click(point, 3 if action.type == "right_click" else 1, 2 if action.type == "double_click" else 1)
        slow = action.type in ("wait", "double_click", "drag") or re.search(r"(?i)enter|return|space|alt", action.text)
        self._seat.settle(LONG_CALM if slow else _SPRING if self._is_keypad() else CALM)

    def _click(self, point: Point, button: int = 1, times: int = 1) -> None:
        # Otherwise two quick clicks would be a double click, and a replay would differ from its control.
        time.sleep(max(0.0, self._clicked + _DOUBLE_CLICK - time.monotonic()))
        self._hands.click(point, button, times)
        self._clicked = time.monotonic()

    def _fill(self, text: str, point: Point | None, field: Widget | None) -> None:
        if len(text) > MAX_TEXT:
            raise Refused(f"the text is longer than {MAX_TEXT} characters")
        if field and not field.editable:
            raise Refused("that is not a field that can be typed in; to type at the cursor, give no target")
        if point:
            if not (field and field.focused):
                self._click(point)
                self._seat.settle()
            self._hands.press("Control+a")
            if not text:
                self._hands.press("BackSpace")
        for piece in filter(None, re.split(r"([\n\t])", text.replace("\r\n", "\n"))):
            if piece in "\n\t":
                self._seat.settle()
                self._hands.press("Enter" if piece == "\n" else "Tab")
                self._seat.settle(CALM if self._in_document() else LONG_CALM)
            elif len(piece) <= _KEYSTROKES and self._hands.can_type(piece):
                self._type(piece)
            else:
                self._paste(piece)

    def _type(self, text: str) -> None:
        """In a calculator each key presses a button, so a repeated key must wait until its button has sprung back."""
        keypad = self._is_keypad()
        while text:
            length = next((n for n, key in enumerate(text) if keypad and key in text[:n]), len(text))
            self._hands.type(text[:length])
            if text := text[length:]:
                self._seat.settle(_SPRING)

    def _is_keypad(self) -> bool:
        widgets = [place for place in self._seat.places if isinstance(place, Widget)]
        return any(w.focused and w.role == "text" for w in widgets) and not any(w.editable for w in widgets)

    def _paste(self, text: str) -> None:
        # A spreadsheet would import pasted text as a table. A keystroke first makes it edit the cell.
        self._hands.press("_")
        self._hands.press("BackSpace")
        self._seat.settle()
        if not clipboard.paste(text, self._seat.server, self._seat.session, self._hands.press):
            raise Refused(f"nothing here took the text {quote(text[:40])}")
        self._seat.settle()

    def _in_document(self) -> bool:
        """Whether the cursor was in a field of several lines, where Enter presses no button."""
        return any(isinstance(place, Widget) and place.focused and place.multi_line for place in self._seat.places)

    def _middle(self) -> Point:
        active = self._seat.server.active()
        return Element(role="window", box=active.box if active else (0, 0, *self._seat.size)).centre
