"""The random entries of a load, and the choice of the few that a task goes on to ask about."""

from collections.abc import Callable, Sequence
from itertools import cycle
from random import Random
from typing import TypeVar

T = TypeVar("T")

DIGITS = "0123456789"
_LETTERS = "ABCDEFGHJKLMNPQRSTVWXYZ"
_SIGNS = _LETTERS + "23456789"
"""Signs that are easily misread, such as O and 0, are left out, since the tasks are no test of eyesight."""


def codes(rng: Random, count: int, length: int) -> list[str]:
    """Each starts with a letter and a digit, so that none reads as a word or as an amount."""
    return _distinct(
        count, lambda: rng.choice(_LETTERS) + rng.choice(DIGITS[2:]) + "".join(rng.choices(_SIGNS, k=length - 2))
    )


def numbers(rng: Random, count: int, length: int) -> list[str]:
    return _distinct(count, lambda: str(rng.randrange(10 ** (length - 1), 10**length)))


def amounts(rng: Random, count: int, low: int = 10_000, high: int = 100_000) -> list[str]:
    return _distinct(count, lambda: f"{rng.randrange(low, high)}.{rng.randrange(100):02}")


def lookalikes(rng: Random, text: str, count: int) -> list[str]:
    """Texts that differ from `text`, and from each other, at the same one place. So none stands out as the original."""
    place = rng.randrange(2, len(text))
    signs = [sign for sign in (DIGITS if text.isdecimal() else _SIGNS) if sign != text[place]]
    return [text[:place] + sign + text[place + 1 :] for sign in rng.sample(signs, count)]


def triplets(rng: Random, count: int, length: int) -> list[list[str]]:
    """Groups of three near-identical codes, with at least `count` codes in all."""
    return [[code, *lookalikes(rng, code, 2)] for code in codes(rng, -(-count // 3), length)]


def batches(items: Sequence[T], count: int) -> list[Sequence[T]]:
    return [items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count)]


def pairs(rng: Random, first: Sequence[T], second: Sequence[T], count: int) -> list[list[T]]:
    """Pairs with one item from each side, in either order. An item comes again only once its side is used up."""
    sides = [cycle(rng.sample(side, len(side))) for side in (first, second)]
    return [rng.sample([next(side) for side in sides], 2) for _ in range(count)]


def spread_pairs(rng: Random, items: Sequence[T], count: int) -> list[list[T]]:
    """Pairs with one item from each half, so that a note with only the start or the end of a list falls short."""
    return pairs(rng, items[: len(items) // 2], items[len(items) // 2 :], count)


def singly(couples: Sequence[Sequence[T]], count: int) -> list[T]:
    """The last `count` items of the pairs. The final two, which follow the last cut, are then always a pair."""
    return [item for couple in couples for item in couple][-count:]


def spread(rng: Random, items: Sequence[T], count: int) -> list[T]:
    return singly(spread_pairs(rng, items, count), count)


def _distinct(count: int, draw: Callable[[], str]) -> list[str]:
    drawn: dict[str, None] = {}
    while len(drawn) < count:
        drawn[draw()] = None
    return list(drawn)
