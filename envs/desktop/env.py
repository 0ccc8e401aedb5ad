"""An episode on a desktop: what the bundled templates and the user's own tasks have in common."""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import unquote

from resume.core.action import Action, quote
from resume.core.environment import Environment
from resume.core.screen import Screen
from resume.core.text import digest_of
from resume.hosting.group import Group

from . import clipboard, packages, session, workbook
from .actions import Actions
from .hands import Refused
from .seat import Seat


class DesktopEnv(Environment):
    """A subclass writes `begin`, which calls `open` and `start`, and `verify`."""

    actions = (
        "click", "double_click", "right_click", "hover", "type", "press", "scroll", "drag", "open_app", "follow",
        "wait", "done", "give_up",
    )  # fmt: skip
    guide = (
        "You are using a Linux desktop. The elements are those of the window in front, and then the other windows: "
        "click one, or use open_app, to bring it to the front. A line break in typed text presses Enter. A title "
        "that begins with * has unsaved changes. Gnumeric lists only its name box (type a cell's name and a line "
        "break there to go to it) and the content of the current cell (type with no target to enter a value)."
    )

    def __init__(self, template: str, display: str | None = None) -> None:
        super().__init__(template)
        self.display = display
        self._programs: list[str] = []
        self._seat: Seat | None = None
        self._held = ExitStack()
        self._clipboard = ""
        self._unsaved: dict[str, list[str]] = {}
        """By title, what the fields of each window with unsaved changes held when it was last in front."""
        self._rows_may_have_moved = False

    @property
    def seat(self) -> Seat:
        if self._seat is None:
            raise RuntimeError("No desktop is open: call reset() first.")
        return self._seat

    def open(self, files: Mapping[str, bytes]) -> session.Session:
        """Start a session with these files, in place of any earlier one. A name that ends in a slash is a folder."""
        self.close()
        self._clipboard, self._unsaved, self._rows_may_have_moved = "", {}, False
        group = self._held.enter_context(closing(Group()))
        place = session.running(group, self.display) if self.display else session.private(group)
        self._seat = self._held.enter_context(closing(Seat(place)))
        self._actions = Actions(self._seat)
        for name, content in files.items():
            path = place.home / name
            (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
            if not name.endswith("/"):
                path.write_bytes(content)
        return place

    def start(self, apps: Sequence[Sequence[str]], others: Sequence[str] = ()) -> None:
        """Start the apps in order, so that the last is in front. `open_app` can later start these and `others`."""
        self._programs = [*(command[0] for command in apps), *others]
        with self.seat.watched():
            for command in apps:
                self.seat.launch(command)

    def act(self, action: Action) -> str | None:
        self._rows_may_have_moved |= _may_reorder_files(action, self.screen)
        with self.seat.watched():
            try:
                if action.type == "open_app":
                    self._open_app(action.text)
                elif action.type == "follow":
                    self._follow(action.text)
                else:
                    self._actions.perform(action, self.screen)
            except Refused as refusal:
                return str(refusal)
        return None

    def observe(self) -> Screen:
        with self.seat.watched():
            screen = self.seat.observe(self.screenshots)
            if self._rows_may_have_moved and _lists_files(screen):
                # GTK's tree gives rows that have moved the wrong names, until the folder is reloaded.
                self._rows_may_have_moved = False
                self.seat.hands.press("F5")
                self.seat.settle()
                screen = self.seat.observe(self.screenshots)
            if self.seat.session.private:  # a running desktop is never replayed, and its clipboard is the user's
                self._clipboard = self.seat.plain(clipboard.text_of(self.seat.server, self.seat.session))
        if screen.title.startswith("*"):
            self._unsaved[screen.title] = [e.value for e in screen.elements if e.role == "textbox"]
        return screen

    def digest(self) -> str:
        """It also covers what a successor can get at but the screen does not show: the clipboard and unsaved text."""
        behind = [self._unsaved[e.name] for e in self.screen.elements if e.role == "window" and e.name in self._unsaved]
        hidden = self._clipboard or behind
        return digest_of([super().digest(), self._clipboard, behind]) if hidden else super().digest()

    def close(self) -> None:
        self._seat = None
        self._held.close()

    def _open_app(self, name: str) -> None:
        """The agent's text only chooses among the open windows and the task's programs. It is never run."""
        windows = {window.app.lower(): window for window in self.seat.server.windows()}
        programs = {Path(program).name.lower(): program for program in self._programs}
        wanted = name.strip().lower()
        if wanted in windows:
            self.seat.focus(windows[wanted])
        elif wanted in programs:
            self.seat.launch([programs[wanted]])
        else:
            raise Refused(f"there is no app {quote(name)}; there are: {', '.join(sorted({*windows, *programs}))}")

    def _follow(self, pointer: str) -> None:
        home = self.seat.session.home
        name = unquote(pointer.removeprefix("file://")) if pointer.startswith("file://") else pointer
        try:
            path = (home / re.sub(r"^~/?", "", name.strip())).resolve()
            present = path.is_relative_to(home) and path.exists()
        except (OSError, ValueError):
            present = False
        if not present:
            raise Refused(f"there is no file {quote(pointer)} among the task's files")
        program = "thunar" if path.is_dir() else "gnumeric" if path.suffix == workbook.SUFFIX else "mousepad"
        if program not in self._programs or not packages.locate(program):
            raise Refused(f"none of the task's apps opens {quote(pointer)}")
        for window in self.seat.server.windows():
            if self.seat.location_of(window.title) == self.seat.plain(str(path)):
                self.seat.focus(window)
                return
        self.seat.launch([program, str(path)])


def _may_reorder_files(action: Action, screen: Screen) -> bool:
    """Whether the action may move rows in Thunar: renaming, sorting by a column or a menu, undoing or redoing."""
    target = action.target(screen)
    chosen = any(e.role == "menuitem" for e in screen.elements) or (target and target.role == "columnheader")
    undone = action.type == "press" and action.text.lower().endswith("+z")
    return screen.app == "Thunar" and bool("Rename" in screen.title or chosen or undone)


def _lists_files(screen: Screen) -> bool:
    """Whether a folder is in front in Thunar, with no menu or field open that would take a key."""
    roles = {element.role for element in screen.elements}
    return screen.app == "Thunar" and "cell" in roles and not roles & {"menuitem", "textbox"}
