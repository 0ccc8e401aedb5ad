"""Gymnasium spaces for typed screens and actions; the built-in `Text` space rejects ordinary text."""

from collections.abc import Sequence
from typing import Any

from gymnasium.spaces import Space

from resume.core.action import DIRECTIONS, ENDING, Action, ActionType
from resume.core.screen import Screen


class ScreenSpace(Space[Screen]):
    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> Screen:
        return Screen(title=str(self.np_random.integers(1000)))

    def contains(self, x: Any) -> bool:
        return isinstance(x, Screen)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ScreenSpace)


class ActionSpace(Space[Action]):
    def __init__(self, types: Sequence[ActionType]) -> None:
        super().__init__()
        self.types = tuple(types)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> Action:
        """Any supported action that does not end the episode."""
        types = [kind for kind in self.types if kind not in ENDING]
        return Action(
            type=types[self.np_random.integers(len(types))],
            element=int(self.np_random.integers(10)),
            text=DIRECTIONS[self.np_random.integers(len(DIRECTIONS))],
        )

    def contains(self, x: Any) -> bool:
        return isinstance(x, Action) and x.type in self.types

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ActionSpace) and other.types == self.types
