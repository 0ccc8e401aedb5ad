"""The text that open windows hold, which survives a wipe although no file may have it.

A fact that can be found there need not be in a note. The clipboard and the undo history are not counted, because no
screen shows that they hold anything.
"""

from pathlib import PurePosixPath

from resume.core.action import Action
from resume.core.screen import Screen


class Unsaved:
    """The text in open windows. Only the front window can be read, so this keeps what each one last held."""

    def __init__(self) -> None:
        self.screen = Screen()
        self._documents: dict[str, str] = {}
        """The text of each of Mousepad's documents, by its name."""
        self._cells: list[str] = []
        """What has been entered in Gnumeric since it was last saved."""

    def texts(self) -> list[str]:
        return [*self._documents.values(), *self._cells]

    def record(self, action: Action) -> None:
        """Gnumeric shows only the current cell, and Enter moves on to the next, so no screen has what was typed."""
        if self.screen.app == "Gnumeric" and action.type == "type":
            self._cells.append(action.text)

    def see(self, screen: Screen) -> None:
        self.screen = screen
        windows = [(screen.app, screen.title), *((e.value, e.name) for e in screen.elements if e.role == "window")]
        fields = [e.value for e in screen.elements if e.role == "textbox"]
        if not any(app == "Gnumeric" and title.startswith("*") for app, title in windows):
            self._cells = []
        if screen.app == "Gnumeric":
            self._cells += fields

        titles = [title for app, title in windows if app == "Mousepad"]
        if not titles:
            self._documents = {}
        elif screen.app == "Mousepad" and fields and screen.title.endswith(" - Mousepad"):
            self._documents[_name_in(screen.title)] = fields[0]
            still_open = {*map(_name_in, titles), *(e.name for e in screen.elements if e.role == "tab")}
            self._documents = {name: text for name, text in self._documents.items() if name in still_open}


def _name_in(title: str) -> str:
    return PurePosixPath(title.removeprefix("*").removesuffix(" - Mousepad")).name
