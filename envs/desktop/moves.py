"""How the reference agent works the four applications. A move returns only when its work is already done."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import NoReturn

from resume.core.screen import Screen
from resume.reference.mind import Mind

from .world import ANSWER

_OPEN, _RENAME, _DELETE = "Open File", "Rename ", "Attention"


def dismiss(mind: Mind) -> None:
    """Close a menu or a dialog that no move opens."""
    screen = mind.screen
    dialog = mind.find("File", "menu") is None and screen.app != "Desktop"
    if (dialog and not screen.title.startswith((_OPEN, _RENAME, _DELETE))) or _having(screen, "menuitem"):
        mind.act("press", "I close what I did not mean to open.", text="Escape")


def front(mind: Mind, app: str) -> None:
    if mind.screen.app != app:
        mind.act("open_app", f"I go to {app}.", text=app)


def close(mind: Mind, app: str) -> None:
    if mind.screen.app == app or any(e.role == "window" and e.value == app for e in mind.screen.elements):
        front(mind, app)
        mind.act("press", f"I close {app}.", text="Control+q")


def document(mind: Mind, name: str) -> str:
    """The text of a file, in Mousepad."""
    _open(mind, "Mousepad", name)
    return mind.screen.elements[_field(mind, 0)].value


def write(mind: Mind, name: str, text: str) -> None:
    if document(mind, name).strip() != text:
        mind.act("type", f"I replace the text of {name}.", _field(mind, 0), text)
    _save(mind)


def answer(mind: Mind, name: str) -> str:
    """What a service last said in its file. A request that is typed there is sent first."""
    text = document(mind, name)
    _save(mind)
    if not text.startswith(ANSWER):
        mind.act("press", "I load the answer.", text="F5")
    return text


def ask(mind: Mind, name: str, request: str) -> NoReturn:
    answer(mind, name)
    mind.act("type", f"I write my request in {name}.", _field(mind, 0), request)


def sent_request(screen: Screen, name: str) -> str | None:
    """The request on this screen, if it has been saved."""
    texts = [screen.elements[index].value.strip() for index in _having(screen, "textbox")]
    saved = screen.location == f"~/{name}" and not screen.title.startswith("*")
    return texts[0] if saved and texts and not texts[0].startswith(ANSWER) else None


def calculate(mind: Mind, subject: str, expression: str) -> str:
    if known := mind.recall("bindings", subject):
        return known
    front(mind, "Galculator")
    if mind.recall("belief", "sum in the calculator") != expression:
        mind.learn("belief", "sum in the calculator", expression)
        mind.act("type", f"I work out the {subject}.", text=f"{expression}=")
    result = mind.screen.elements[_field(mind, 0)].value
    mind.learn("bindings", subject, result)
    return result


def enter(mind: Mind, book: str, cell: str, value: Callable[[], str]) -> None:
    """Fill a cell and save, unless it is filled. `value` may make moves of its own to find out what goes there."""
    if mind.screen.app == "Gnumeric":
        _save(mind)
    if mind.knows("progress", f"cell {cell}"):
        return
    text = value()
    _open(mind, "Gnumeric", book)
    name_box, content = _field(mind, 0), _field(mind, 1)
    if mind.screen.elements[name_box].value != cell:
        mind.act("type", f"I go to cell {cell}.", name_box, f"{cell}\n")
    mind.learn("progress", f"cell {cell}")
    if not mind.screen.elements[content].value:
        mind.act("type", f"I fill in cell {cell}.", text=f"{text}\n")


def listed(mind: Mind, pattern: str) -> list[str]:
    """The files in Thunar's folder whose names match. In a dialog, the one that it is about."""
    front(mind, "Thunar")
    screen = mind.screen
    if screen.location:
        names = [screen.elements[index].name for index in _having(screen, "cell")]
    else:
        names = re.findall(r'"(.+)"', "\n".join([screen.title, *(e.name for e in screen.elements if e.role == "text")]))
    matching = [name for name in names if re.fullmatch(pattern, name)]
    if not (matching or screen.location):
        mind.act("press", "This dialog is about some other file.", text="Escape")
    return matching


def rename(mind: Mind, old: str, new: str) -> NoReturn:
    front(mind, "Thunar")
    if mind.screen.title.startswith(_RENAME):
        mind.act("type", f"I rename {old}.", _field(mind, 0), f"{new}\n")
    _on_file(mind, old, "F2")


def delete(mind: Mind, name: str) -> NoReturn:
    front(mind, "Thunar")
    if mind.screen.title == _DELETE:
        mind.click("Delete", "button")
    _on_file(mind, name, "Shift+Delete")


def _on_file(mind: Mind, name: str, keys: str) -> NoReturn:
    row = mind.element(name, "cell")
    if row is None or "selected" not in row.states:
        mind.click(name, "cell")
    mind.act("press", f"I press {keys} on {name}.", text=keys)


def _open(mind: Mind, app: str, name: str) -> None:
    front(mind, app)
    if mind.screen.title == _OPEN:
        mind.act("type", f"I open {name}.", text=f"~/{name}\n")
    if mind.screen.location != f"~/{name}":
        if mind.find(PurePosixPath(name).name, "tab") is not None:
            mind.click(PurePosixPath(name).name, "tab")
        mind.act("press", f"I need {name}.", text="Control+o")


def _save(mind: Mind) -> None:
    if mind.screen.title.startswith("*"):
        mind.act("press", "I save.", text="Control+s")


def _having(screen: Screen, role: str) -> list[int]:
    return [index for index, element in enumerate(screen.elements) if element.role == role]


def _field(mind: Mind, number: int) -> int:
    """These applications give their fields no names, so they go by their order."""
    fields = _having(mind.screen, "textbox")
    if number >= len(fields):
        mind.give_up("I cannot find the field that I need on this screen.")
    return fields[number]
