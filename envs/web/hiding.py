"""Keeping a task's secrets off the screens that are recorded and shown to a model."""

import io
from collections.abc import Sequence

import PIL.Image

from resume.screen import Box, Image, Screen

from ..browser.volatile import rewritten
from ..taskfile.credentials import Credential, in_address
from ..taskfile.masking import Mask


class ScreenMask(Mask):
    """For one episode. Beside the task's own secrets, it hides any that the browser's address comes to hold."""

    def __init__(self, credentials: Sequence[Credential] = ()) -> None:
        super().__init__(credentials)
        self._given = Mask(credentials)

    def cover(self, screen: Screen) -> Screen:
        self.add(in_address(screen.location))
        # A value that the site itself hands out stays in the picture, since the task may be to read it.
        boxes = [e.box for e in screen.elements if self._given.hide(text := f"{e.value} {e.name}") != text]
        picture = _painted_over(screen.screenshot, boxes) if screen.screenshot and boxes else screen.screenshot
        return rewritten(screen, self.hide).model_copy(update={"screenshot": picture})


def _painted_over(screenshot: Image, boxes: Sequence[Box]) -> Image:
    picture, file = PIL.Image.open(io.BytesIO(screenshot.png)).convert("RGB"), io.BytesIO()
    for left, top, width, height in boxes:
        picture.paste("grey", (left, top, left + width, top + height))
    picture.save(file, "PNG")
    return Image(png=file.getvalue())
