"""Keeping a task's secrets off the screens that are recorded and shown to a model."""

import io
import re
from collections.abc import Sequence
from urllib.parse import unquote_plus

import PIL.Image

from resume.core.screen import Box, Image, Screen

from ..browser.volatile import rewritten, texts_of
from ..taskfile.credentials import Credential, in_address
from ..taskfile.masking import Mask


class ScreenMask(Mask):
    """Hides one episode's secrets: the task's own, and any that turn up in the browser's address."""

    def __init__(self, credentials: Sequence[Credential] = ()) -> None:
        super().__init__(credentials)
        self._given = Mask(credentials)
        self.known: set[str] = set()
        """Texts that the agent has read or written. Nothing is gained by hiding a value that is in one of them."""

    def cover(self, screen: Screen) -> Screen:
        self.add(each for each in in_address(screen.location) if not self._is_known(each.value))
        # A value that the site itself hands out stays in the picture, since the task may be to read it.
        boxes = [e.box for e in screen.elements if self._given.hide(text := f"{e.value} {e.name}") != text]
        picture = _painted_over(screen.screenshot, boxes) if screen.screenshot and boxes else screen.screenshot
        covered = rewritten(screen, self.hide).model_copy(update={"screenshot": picture})
        self.known.update(texts_of(covered))
        return covered

    def _is_known(self, value: str) -> bool:
        whole = re.compile(rf"(?<!\w){re.escape(unquote_plus(value))}(?!\w)")
        return any(map(whole.search, self.known))


def _painted_over(screenshot: Image, boxes: Sequence[Box]) -> Image:
    picture, file = PIL.Image.open(io.BytesIO(screenshot.png)).convert("RGB"), io.BytesIO()
    for left, top, width, height in boxes:
        picture.paste("grey", (left, top, left + width, top + height))
    picture.save(file, "PNG")
    return Image(png=file.getvalue())
