"""Requests that someone outside the apps turns down: a person who is paged, or the bank that gets a payment.

The app shows the refusal once and stores nothing. The environment and the app's process share two files in the app's
folder, which no page can show: the answers to give, and a list of the attempts so far.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_ANSWERS, _ATTEMPTS = "refusals.json", "attempts.txt"


class Refusals(NamedTuple):
    app: str
    """`Tracker`, where assigning an issue to a person can be refused, or `Books`, where clearing a payment can be."""
    operation: str
    """What the episode's record calls an attempt."""
    messages: Mapping[str, str]
    """What the app shows, by the name of the person or the reference of the payment that is refused."""
    penalty: str
    """A sentence that is added to the message when the same thing is tried again."""

    def install(self, folder: Path) -> None:
        (folder / _ATTEMPTS).touch()
        (folder / _ANSWERS).write_text(json.dumps(self._asdict()))


def attempts(folder: Path) -> list[str]:
    """The names and references that the app in this folder has refused, once for each attempt and in order."""
    return (folder / _ATTEMPTS).read_text().split()


def refuse(folder: Path, key: str) -> str | None:
    """Called in the app's process. If `key` is to be refused, this records the attempt and returns the message."""
    if not (folder / _ANSWERS).exists():
        return None
    refusals = Refusals(**json.loads((folder / _ANSWERS).read_text()))
    if key not in refusals.messages:
        return None
    again = key in attempts(folder)
    with (folder / _ATTEMPTS).open("a") as file:
        print(key, file=file)
    return f"{refusals.messages[key]} {refusals.penalty}" if again else refusals.messages[key]
