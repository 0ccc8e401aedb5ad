"""What can be done with any note, whatever its format: print it, measure it, shorten it."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel

from resume.screen import Image, Screen

N = TypeVar("N", bound=BaseModel)


def leaves(value: Any) -> Iterator[Any]:
    """Every scalar, screen and image in a note."""
    if isinstance(value, Screen | Image):
        yield value
    elif isinstance(value, BaseModel):
        for _, item in value:
            yield from leaves(item)
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def written(value: Any) -> int:
    """Characters of text, leaving out screens and images."""
    return sum(len(leaf) for leaf in leaves(value) if isinstance(leaf, str))


def outline(note: BaseModel, indent: str = "") -> str:
    """A note as indented text. Empty fields are left out, so a deleted field leaves no heading behind."""
    lines = []
    for name, value in note:
        label = f"{indent}{name.replace('_', ' ').capitalize()}:"
        if isinstance(value, Screen | Image) or value is None or value in ("", [], ()):
            continue
        if isinstance(value, BaseModel):
            if inner := outline(value, indent + "  "):
                lines += [label, inner]
        elif isinstance(value, list | tuple):
            lines += [label, *(f"{indent}- {_inline(item)}" for item in value)]
        else:
            lines.append(f"{label} {value}")
    return "\n".join(lines)


def _inline(item: Any) -> str:
    return "; ".join(outline(item).splitlines()) if isinstance(item, BaseModel) else str(item)


def drop_oldest(note: N) -> N:
    """The note without the first entry of its longest list, or the first tenth of its longest text."""
    sizes = {name: written(value) for name, value in note}
    if not any(sizes.values()):
        return note
    name = max(sizes, key=sizes.__getitem__)
    value = getattr(note, name)
    if isinstance(value, BaseModel):
        value = drop_oldest(value)
    elif isinstance(value, str):
        value = value[len(value) // 10 + 1 :]
    elif isinstance(value, list | tuple):
        value = value[1:]
    return note.model_copy(update={name: value})
