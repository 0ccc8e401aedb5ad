"""Hearing that keys and buttons are pressed. Which key it was never leaves this file."""

import queue
import select
import struct
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from Xlib import XK, error
from Xlib.ext import ge, xinput

from resume.capture.x11 import XServer
from resume.errors import Broken

_CONTROL = {XK.XK_Control_L, XK.XK_Control_R}
_MODIFIERS = range(XK.XK_Shift_L, XK.XK_Hyper_R + 1)
_SHORTCUTS: dict[int, Literal["copy", "paste"]] = {XK.XK_c: "copy", XK.XK_x: "copy", XK.XK_v: "paste"}
_LAST_BUTTON = 3
"""X reports a turn of the wheel as a button with a higher number than this."""


class Input(NamedTuple):
    time: float
    kind: Literal["key", "click", "copy", "paste"]
    point: tuple[int, int] | None = None


class Listener:
    """It has a thread and a connection of its own, so that times are right while a slow window is being read."""

    def __init__(self, display: str, cookies: Path | None) -> None:
        self._server = server = XServer(display, cookies)
        if not server.display.has_extension(xinput.extname):
            server.close()
            raise Broken(f"the display {display} has no XInput extension")
        connection = server.display.display
        # From version 2.1 on, raw events also come while a menu has grabbed the input.
        opcode = connection.get_extension_major(xinput.extname)
        xinput.XIQueryVersion(display=connection, opcode=opcode, major_version=2, minor_version=2)
        mask = xinput.RawKeyPressMask | xinput.RawKeyReleaseMask | xinput.RawButtonPressMask
        server.root.xinput_select_events([(xinput.AllMasterDevices, mask)])
        server.display.sync()
        self._heard: queue.SimpleQueue[Input] = queue.SimpleQueue()
        self._control = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._listen, name="resume-listener", daemon=True)
        self._thread.start()

    def take(self) -> list[Input]:
        return [self._heard.get() for _ in range(self._heard.qsize())]

    def close(self) -> None:
        self._closing.set()
        self._thread.join(5)
        self._server.close()

    def _listen(self) -> None:
        display = self._server.display
        with suppress(error.ConnectionClosedError):  # the recorder's own connection will report it
            while not self._closing.is_set():
                if not display.pending_events():
                    select.select([display], [], [], 0.2)
                elif (event := display.next_event()).type == ge.GenericEventCode:
                    _device, _time, code = struct.unpack_from("=HII", event.data)
                    self._hear(event.evtype, code)

    def _hear(self, kind: int, code: int) -> None:
        now = time.time()
        if kind == xinput.RawButtonPress:
            if code <= _LAST_BUTTON:
                pointer = self._server.root.query_pointer()
                self._heard.put(Input(now, "click", (pointer.root_x, pointer.root_y)))
            return
        symbol = self._server.display.keycode_to_keysym(code, 0)
        if symbol in _CONTROL:
            self._control = kind == xinput.RawKeyPress
        elif kind == xinput.RawKeyPress and symbol not in _MODIFIERS:
            self._heard.put(Input(now, _SHORTCUTS[symbol] if self._control and symbol in _SHORTCUTS else "key"))
