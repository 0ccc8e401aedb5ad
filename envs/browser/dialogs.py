"""Presents the browser's own dialogs as screens. They are not part of the page, so no screenshot shows them."""

import base64
import importlib.metadata
import io
import mimetypes
import textwrap
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache

import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
from playwright.async_api import CDPSession, Dialog

from resume.core.action import Action
from resume.core.screen import Element, Image, Screen, Size

from .tab import Refused

CANCEL = "Cancel"
_MAX_MESSAGE = 2000
_FONT, _LINE, _ROW, _MARGIN = 15, 22, 40, 20
_ATTACH = """function (name, type, base64) {
  const transfer = new DataTransfer();
  const file = new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name, { type });
  for (const each of [...(this.multiple ? this.files : []), file]) transfer.items.add(each);
  this.files = transfer.files;
  for (const kind of ["input", "change"]) this.dispatchEvent(new Event(kind, { bubbles: true }));
}"""


@dataclass
class Question:
    message: str
    buttons: tuple[str, ...]
    reply: Callable[[str, str], Awaitable[None]]
    """Takes the button that was pressed and the text in the field."""
    text: str | None = None
    """The content of the dialog's text field, or None if it has no field."""

    def elements(self, size: Size) -> tuple[Element, ...]:
        width = min(size[0] - 4 * _MARGIN, 480)
        left, top = (size[0] - width) // 2, 3 * _MARGIN
        height = _LINE * len(_wrap(self.message, width))
        rows = [("textbox", "Answer", self.text)] if self.text is not None else []
        rows += [("button", name, "") for name in self.buttons]
        controls = (
            Element(role=role, name=name, value=value, box=(left, top + height + _MARGIN + _ROW * i, width, _ROW - 8))
            for i, (role, name, value) in enumerate(rows)
        )
        return Element(role="dialog", name=self.message, box=(left, top, width, height)), *controls

    def button_for(self, action: Action, screen: Screen) -> str | None:
        """The button that the action presses, or None if it only edits the field."""
        target = action.target(screen)
        if action.type == "click" and target and target.role in ("button", "textbox"):
            return target.name if target.role == "button" else None
        if action.type == "press" and (key := action.text.lower()) in ("enter", "escape"):
            return self.buttons[0 if key == "enter" else -1]
        if action.type == "type" and self.text is not None and (target is None or target.role == "textbox"):
            self.text = action.text if target else self.text + action.text
            return None
        raise Refused("a dialog is open; answer it first")


def script_question(dialog: Dialog) -> Question:
    """`alert`, `confirm` or `prompt`."""

    async def reply(button: str, text: str) -> None:
        await (dialog.dismiss() if button == CANCEL else dialog.accept(text))

    buttons = ("OK",) if dialog.type == "alert" else ("OK", CANCEL)
    text = dialog.default_value if dialog.type == "prompt" else None
    return Question(dialog.message[:_MAX_MESSAGE], buttons, reply, text)


def file_question(cdp: CDPSession, field_id: int, files: Mapping[str, bytes]) -> Question:
    """Offers the task's files and no others: the agent never names a path on this machine."""

    async def reply(button: str, text: str) -> None:
        if button in files:
            field = (await cdp.send("DOM.resolveNode", {"backendNodeId": field_id}))["object"]["objectId"]
            values = button, mimetypes.guess_type(button)[0] or "", base64.b64encode(files[button]).decode()
            call = {"functionDeclaration": _ATTACH, "objectId": field, "arguments": [{"value": v} for v in values]}
            await cdp.send("Runtime.callFunctionOn", call)

    return Question("Choose a file." if files else "There are no files to choose from.", (*files, CANCEL), reply)


def draw(elements: tuple[Element, ...], size: Size) -> Image:
    """Draw the dialog on a plain background, because no screenshot can be taken of a page that waits for an answer."""
    picture = PIL.Image.new("RGB", size, "#80868b")
    pen, font = PIL.ImageDraw.Draw(picture), _font()
    (left, top, width, _), last = elements[0].box, elements[-1].box
    pen.rounded_rectangle(
        (left - _MARGIN, top - _MARGIN, left + width + _MARGIN, last[1] + last[3] + _MARGIN), 8, "white"
    )
    for number, line in enumerate(_wrap(elements[0].name, width)):
        pen.text((left, top + _LINE * number), line, "black", font)
    for control in elements[1:]:
        x, y, width, height = control.box
        if control.role == "button":
            pen.rounded_rectangle((x, y, x + width, y + height), 4, "#e8f0fe", "#1a73e8")
            pen.text(control.centre, control.name, "black", font, "mm")
        else:
            pen.rectangle((x, y, x + width, y + height), outline="gray")
            pen.text((x + 8, control.centre[1]), " ".join(control.value.split())[: width // 9], "black", font, "lm")
    png = io.BytesIO()
    picture.save(png, "PNG")
    return Image(png=png.getvalue())


@cache
def _font() -> PIL.ImageFont.FreeTypeFont:
    """The font that Matplotlib ships. Pillow's own has no accented letters."""
    path = importlib.metadata.distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return PIL.ImageFont.truetype(str(path), _FONT)


def _wrap(message: str, width: int) -> list[str]:
    return textwrap.wrap(message, max(12, width // 9), max_lines=12) or [""]
