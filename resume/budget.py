"""The one note budget that every format is held to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from resume.memory import Memory
from resume.notes import leaves, written
from resume.screen import Image, Part, Screen


class NoteSize(NamedTuple):
    chars: int
    screens: int
    images: int


def chars(memory: Memory[Any], note: BaseModel) -> int:
    """Written text: what is shown or what is stored, whichever is longer, so that neither can hide any."""
    return max(shown_chars(memory.render(note)), written(note))


def shown_chars(parts: Sequence[Part]) -> int:
    return sum(len(part) for part in parts if isinstance(part, str))


def measure(memory: Memory[Any], note: BaseModel) -> NoteSize:
    carried = [type(leaf) for leaf in leaves(note)]
    return NoteSize(chars(memory, note), carried.count(Screen), carried.count(Image))


def fit(memory: Memory[Any], note: BaseModel, budget: int) -> BaseModel:
    """The note, shrunk by its format's own rule until it fits or will get no shorter."""
    if not isinstance(note, memory.note):
        raise TypeError(f"{type(memory).__name__} must return a {memory.note.__name__}, not a {type(note).__name__}")
    while chars(memory, note) > budget:
        shorter: BaseModel = memory.shrink(note)
        if _bulk(memory, shorter) >= _bulk(memory, note):
            break
        note = shorter
    return note


def clip(parts: Sequence[Part], budget: int) -> list[Part]:
    """A rendered note with any text past the budget cut off, for a format that failed to shrink."""
    clipped: list[Part] = []
    for part in parts:
        clipped.append(part[:budget] if isinstance(part, str) else part)
        budget -= shown_chars(clipped[-1:])
    return clipped


def _bulk(memory: Memory[Any], note: BaseModel) -> int:
    return shown_chars(memory.render(note)) + written(note) + sum(1 for _ in leaves(note))
