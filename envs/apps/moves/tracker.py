"""A solver's moves in Roundup: reading the list of issues, and opening, changing and creating an issue."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, NoReturn

from resume.core.screen import Screen
from resume.reference.mind import Mind

from ...lines import Line
from ..roundup import USER

_LIST = "List of issues"
_ISSUE = re.compile(r"Issue (\d+): (.*) - Tracker")
_ROW = re.compile(r"(\d+) \| [^|]+ \| (.+?) \| (\S+) \| \S+ \| ?(\S*)")


class Row(NamedTuple):
    number: str
    title: str
    status: str
    assignee: str


def notice_own_changes(mind: Mind) -> None:
    """Note as finished each issue whose page says that we changed it last. No task changes an issue twice."""
    for screen in mind.screens:
        shown = shown_issue(screen)
        if shown and any(e.name.endswith(f"last changed by {USER}.") for e in screen.elements):
            mind.learn("progress", f"issue {shown[0]}")


def finished(mind: Mind, number: str) -> bool:
    return mind.knows("progress", f"issue {number}")


def rows(screen: Screen) -> list[Row]:
    """The issues in the list on this screen. Its columns are: number, last change, title, status, creator, assignee."""
    elements = screen.elements if screen.title.startswith(_LIST) else ()
    return [Row(*found.groups()) for element in elements if (found := _ROW.match(element.name))]


def open_issues(mind: Mind) -> list[Row]:
    """The issues that are not resolved, oldest first."""
    if not mind.screen.title.startswith(_LIST):
        _menu(mind, "Show All")
    return sorted(rows(mind.screen), key=lambda row: int(row.number))


def worklist(mind: Mind, subject: str, choose: Callable[[list[Row]], Iterable[tuple[str, str]]]) -> dict[str, str]:
    """The issues that are still to do, as a map from each one's number to a word about it, such as a reference.

    `choose` picks these pairs from the list of open issues. The solver remembers them under `subject`, so that it
    reads the list only once.
    """
    if not mind.knows("bindings", subject):
        mind.learn("bindings", subject, ", ".join(f"{number} ({word})" for number, word in choose(open_issues(mind))))
    listed = re.findall(r"(\d+) \((.*?)\)", mind.recall("bindings", subject) or "")
    return {number: word for number, word in listed if not finished(mind, number)}


def titled(pattern: str) -> Callable[[list[Row]], list[tuple[str, str]]]:
    """A `choose` for `worklist` that picks issues by their title. The pattern's one group gives each issue's word."""
    return lambda listed: [(row.number, found[1]) for row in listed if (found := re.fullmatch(pattern, row.title))]


def shown_issue(screen: Screen) -> tuple[str, str] | None:
    """The number and title of the issue whose page this is."""
    found = _ISSUE.fullmatch(screen.title)
    return (found[1], found[2]) if found else None


def go(mind: Mind, number: str) -> None:
    if (shown := shown_issue(mind.screen)) and shown[0] == number:
        return
    for row in open_issues(mind):
        if row.number == number:
            mind.click(row.title, "link")
    mind.fill("@number", number)
    mind.click("Show issue:", "button")


def look(mind: Mind, line: Line, number: str, key: str = "", attachment: str = "") -> str:
    """The value in `line`. If the solver does not remember it, it goes to read it on the issue or its attachment."""
    value = line.recall(mind, key)
    if value is None:
        if not attachment or not mind.screen.location.endswith(f"/{attachment}"):
            go(mind, number)
            if attachment:
                mind.click(attachment, "link")
        mind.give_up(f"Issue {number} does not say what I need.")
    return value


def update(mind: Mind, number: str, fields: Mapping[str, str], upload: str = "") -> None:
    if finished(mind, number):
        return
    if mind.screen.elements and mind.screen.elements[0].role == "dialog":
        mind.click(upload or "Cancel", "button")
    go(mind, number)
    if upload and (chosen := mind.element("File", "button")) and chosen.value != upload:
        mind.click("File", "button")
    _submit(mind, fields, "Submit Changes")


def create(mind: Mind, fields: Mapping[str, str]) -> NoReturn:
    if not mind.screen.title.startswith("New Issue"):
        _menu(mind, "Create New")
    _submit(mind, fields, "Submit New Entry")


def _menu(mind: Mind, link: str) -> NoReturn:
    if mind.screen.app != "Tracker" or mind.find(link, "link") is None:
        mind.act("open_app", "I go to the tracker.", text="Tracker")
    mind.click(link, "link")


def _submit(mind: Mind, fields: Mapping[str, str], button: str) -> NoReturn:
    for name, value in fields.items():
        mind.fill(name, value)
    mind.click(button, "button")
