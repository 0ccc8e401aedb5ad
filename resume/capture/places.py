"""The file or URL that a window shows."""

import re
from collections.abc import Iterable

from resume.capture.tree import Widget

# As in "*~/notes.txt [Read Only] - Mousepad".
_PATH_IN_TITLE = re.compile(r"\*?((?:/|~(?=/| |$)).*?)(?: \[[^\[\]]*\])?(?: [-–—] (?:(?! [-–—] )[^/])*)?")


def location(title: str, widgets: Iterable[Widget]) -> str:
    """A document's own URL, or else the path that the title begins with."""
    match = _PATH_IN_TITLE.fullmatch(title)
    return next((widget.url for widget in widgets if widget.url), match[1] if match else "")
