"""How a screen is written into a prompt, and read back out of one."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from resume.actions import Action, quote
from resume.screen import Element, Image, Part, Screen, Size, as_parts

Observation = Literal["both", "elements", "screenshot"]

_TICKED = ("checkbox", "radio", "switch")
_STRING = r'"(?:[^"\\]|\\.)*"'
_HEAD = re.compile(rf"^<screen app=({_STRING}) title=({_STRING}) location=({_STRING}) size=(\d+)x(\d+)>$", re.M)
_ELEMENT = re.compile(
    rf"\[\d+\] (?P<role>.+?) (?P<name>{_STRING})(?: value=(?P<value>{_STRING}))?"
    rf"(?: options=(?P<options>\[.*\]))?(?: \((?P<states>[^()]*)\))? @(?P<x>-?\d+),(?P<y>-?\d+)"
)


@dataclass(frozen=True)
class View:
    """What one backbone is shown of a screen, and in which coordinates."""

    observation: Observation = "both"
    frame: Callable[[Size], Size] = lambda size: size

    def show(self, parts: Iterable[Part]) -> list[str | Image]:
        shown: list[str | Image] = []
        for part in as_parts(parts):
            if isinstance(part, Screen):
                shown.append(self._describe(part))
            picture = part.screenshot if isinstance(part, Screen) else part
            if picture and (isinstance(picture, str) or self.observation != "elements"):
                shown.append(picture)
        return shown

    def to_pixels(self, action: Action, screen: Screen) -> Action:
        """The action with the model's coordinates turned into the screen's."""
        frame = self.frame(screen.size)
        axes = {"x": 0, "y": 1, "to_x": 0, "to_y": 1}
        return action.model_copy(
            update={
                name: _scale(value, frame[axis], screen.size[axis])
                for name, axis in axes.items()
                if (value := getattr(action, name)) is not None
            }
        )

    def _describe(self, screen: Screen) -> str:
        width, height = self.frame(screen.size)
        where = f"app={quote(screen.app)} title={quote(screen.title)} location={quote(screen.location)}"
        lines = [f"<screen {where} size={width}x{height}>"]
        for index, element in enumerate(screen.elements if self.observation != "screenshot" else ()):
            line = f"[{index}] {element.role} {quote(element.name)}"
            # What is yet to be done is spelled out: a model does not notice that a value or a state is absent.
            if element.value or element.role == "textbox":
                line += f" value={quote(element.value)}"
            if element.options:
                line += f" options={json.dumps(element.options, ensure_ascii=False)}"
            unchecked = element.role in _TICKED and not {"checked", "unchecked"} & set(element.states)
            if states := ("unchecked",) * unchecked + element.states:
                line += f" ({', '.join(states)})"
            x, y = element.centre
            lines.append(f"{line} @{_scale(x, screen.size[0], width)},{_scale(y, screen.size[1], height)}")
        return "\n".join([*lines, "</screen>"])


def _scale(value: int, source: int, target: int) -> int:
    # Integer arithmetic, since a model may reply with a number too large for a float.
    return value if source in (0, target) else (2 * value * target + source) // (2 * source)


def read_screens(text: str) -> list[Screen]:
    """The screens in a prompt's text, in order. Each element's box is only its centre."""
    screens = []
    for head in _HEAD.finditer(text):
        body = text[head.end() :].partition("\n</screen>")[0]
        app, title, location = (json.loads(head[group]) for group in (1, 2, 3))
        elements = tuple(filter(None, map(_element, body.split("\n"))))
        size = int(head[4]), int(head[5])
        screens.append(Screen(app=app, title=title, location=location, size=size, elements=elements))
    return screens


@lru_cache(maxsize=4096)  # a prompt repeats most lines of the one before
def _element(line: str) -> Element | None:
    if not (match := _ELEMENT.fullmatch(line)):
        return None
    return Element(
        role=match["role"],
        name=json.loads(match["name"]),
        value=json.loads(match["value"] or '""'),
        options=json.loads(match["options"] or "[]"),
        states=tuple(match["states"].split(", ")) if match["states"] else (),
        box=(int(match["x"]), int(match["y"]), 0, 0),
    )
