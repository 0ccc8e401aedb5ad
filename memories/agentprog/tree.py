"""The execution tree, in which a loop's iterations are siblings, and the two views of it that the agent gets."""

from collections.abc import Sequence
from typing import Self

from resume.core.screen import Frozen

from .counter import Counter


class Place(Frozen):
    """One execution of one line."""

    line: int = 0
    scopes: tuple[tuple[int, int], ...] = ()
    """The line and iteration of each loop and call around it, outermost first."""

    @classmethod
    def of(cls, counter: Counter) -> Self:
        return cls(line=counter.line, scopes=tuple((scope.line, scope.iteration) for scope in counter.stack))


class Node(Frozen):
    """A step in the tree. It is plain data, so a note could carry it."""

    place: Place = Place()
    summary: str = ""
    failed: bool = False


def path(nodes: Sequence[Node], here: Place) -> list[Node]:
    """The steps from the root to here. Finished iterations, loops and calls are pruned."""
    return [node for node in nodes if here.scopes[: len(node.place.scopes)] == node.place.scopes]


def retrieve(nodes: Sequence[Node], here: Place) -> list[Node]:
    """The steps of the nearest earlier execution of this line."""
    earlier = [node for node in nodes if node.place.line == here.line and node.place != here]
    return [node for node in earlier if node.place == earlier[-1].place]


def show(nodes: Sequence[Node], here: Place) -> list[str]:
    kept, retrieved = path(nodes, here), retrieve(nodes, here)
    parts = [node.summary for node in kept]
    if retrieved:
        heading = f"For reference, the previous execution of line {here.line}, which is over:"
        parts.append("\n".join([heading, *(node.summary for node in retrieved)]))
    if nodes and nodes[-1].failed and nodes[-1] not in (*kept, *retrieved):
        parts.append(f"The last step, which failed:\n{nodes[-1].summary}")
    return parts
