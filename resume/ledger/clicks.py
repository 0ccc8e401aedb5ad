"""Infers what a click hit when only its coordinates were recorded."""

import math
from collections.abc import Iterable

from resume.core.screen import Box, Element, Size
from resume.ledger.model import Target

NEARBY_PIXELS = 40
_LONGEST_LABEL = 80


def resolve_click(x: int, y: int, elements: Iterable[Element], size: Size) -> Target | None:
    """The smallest named element under the point, else the nearest within 40 px, else the zone of the screen."""
    width, height = size
    if not (0 <= x < width and 0 <= y < height):
        return None
    named = [(_distance(x, y, e.box), e.box[2] * e.box[3], e.name) for e in elements if e.name.strip()]
    distance, _, name = min(named, default=(math.inf, 0, ""))
    if distance <= NEARBY_PIXELS:
        return Target(name.strip()[:_LONGEST_LABEL], "nearby" if distance else "containment")
    row, column = ("top", "middle", "bottom")[3 * y // height], ("left", "centre", "right")[3 * x // width]
    return Target(f"{row} {column} of the screen", "zone")


def _distance(x: int, y: int, box: Box) -> float:
    left, top, width, height = box
    return math.hypot(max(left - x, 0, x - left - width), max(top - y, 0, y - top - height))
