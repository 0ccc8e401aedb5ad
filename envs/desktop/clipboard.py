"""Reading the clipboard, and pasting the characters that no key has.

Remapping keys instead would corrupt text and stall the window manager.
"""

import subprocess
from collections.abc import Callable
from contextlib import suppress

from Xlib import X, Xatom
from Xlib.protocol.event import SelectionNotify

from resume.capture.x11 import XServer
from resume.hosting.family import wait_for

from .session import Session

_KEPT = ("x-special/gnome-copied-files", "UTF8_STRING", "image/png")
"""After a paste, the clipboard's earlier content is restored in the first of these types that it had."""
_TEXT = ("UTF8_STRING", "text/plain;charset=utf-8")
_LIMIT = 10


def paste(text: str, server: XServer, session: Session, press: Callable[[str], None]) -> bool:
    """Whether the application took the text. The clipboard is put back, since it is part of the environment."""
    clipboard = server.atom("CLIPBOARD")
    offered = _xclip(session, "-out", "TARGETS").decode(errors="replace").split()
    kind = next((kind for kind in _KEPT if kind in offered), None)
    before = _xclip(session, "-out", kind) if kind else b""
    owner = server.root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
    try:
        owner.set_selection_owner(clipboard, X.CurrentTime)
        press("Control+v")
        taken = wait_for(lambda: _answer(server, text), _LIMIT)
    finally:
        owner.destroy()
        server.display.sync()
    if kind and before:
        # xclip stays behind as the clipboard's owner, until another takes over or the display closes.
        _xclip(session, "-in", kind, before)
        wait_for(lambda: server.display.get_selection_owner(clipboard), _LIMIT)
    return taken


def text_of(server: XServer, session: Session) -> str:
    """The text on the clipboard, or nothing if it holds none."""
    if not server.display.get_selection_owner(server.atom("CLIPBOARD")):
        return ""
    return _xclip(session, "-out", _TEXT[0]).decode(errors="replace")


def _answer(server: XServer, text: str) -> bool:
    """Answer the requests that are waiting, and say whether one was for the text."""
    kinds, taken = [server.atom(kind) for kind in _TEXT], False
    while server.display.pending_events():
        request = server.display.next_event()
        if request.type != X.SelectionRequest:
            continue
        place = request.property
        if request.target == server.atom("TARGETS"):
            request.requestor.change_property(place, Xatom.ATOM, 32, kinds)
        elif request.target in kinds:
            request.requestor.change_property(place, request.target, 8, text.encode(errors="replace"))
            taken = True
        else:
            place = X.NONE
        fields = {name: getattr(request, name) for name in ("time", "requestor", "selection", "target")}
        request.requestor.send_event(SelectionNotify(**fields, property=place))
        server.display.sync()
    return taken


def _xclip(session: Session, direction: str, kind: str, data: bytes = b"") -> bytes:
    command = ["xclip", "-selection", "clipboard", direction, "-target", kind]
    output = subprocess.PIPE if direction == "-out" else subprocess.DEVNULL
    with suppress(subprocess.TimeoutExpired):  # the clipboard's owner has hung
        done = subprocess.run(
            command, input=data, stdout=output, stderr=subprocess.DEVNULL, env=session.variables, timeout=_LIMIT
        )
        return done.stdout or b""
    return b""
