"""Slots limit how many episodes run at once. A device that keeps failing is rested, so it cannot ruin a study."""

import time
from collections.abc import Sequence

from resume.study.keys import Key

STRIKES = 3
"""A device gets no work for a while after this many tasks in a row have failed on it."""
FIRST_REST = 30.0
MAX_REST = 600.0


class Slots:
    """Each slot is a device's name, or None in an environment that has no devices."""

    def __init__(self, devices: Sequence[str | None]) -> None:
        self._free = list(devices)
        self._back_at = dict.fromkeys(devices, 0.0)
        self._strikes: dict[str | None, set[tuple[str, int]]] = {device: set() for device in devices}
        self._failed_on: dict[Key, set[str | None]] = {}

    def available(self) -> list[str | None]:
        awake = self._awake()
        return [device for device in self._free if device in awake]

    def suits(self, device: str | None, key: Key) -> bool:
        """An episode returns to a device that it failed on only when it has tried all the others."""
        failed_on = self._failed_on.get(key, set())
        return device not in failed_on or self._awake() <= failed_on

    def take(self, device: str | None) -> None:
        self._free.remove(device)

    def give_back(self, device: str | None) -> None:
        self._free.append(device)

    def worked(self, device: str | None) -> None:
        self._strikes[device].clear()

    def failed(self, device: str | None, key: Key) -> None:
        self._failed_on.setdefault(key, set()).add(device)
        strikes = self._strikes[device]
        strikes.add((key.template, key.seed))
        if len(strikes) >= STRIKES and self._awake() - {device}:
            rest = FIRST_REST * 2 ** min(len(strikes) - STRIKES, 10)
            self._back_at[device] = time.monotonic() + min(rest, MAX_REST)

    def _awake(self) -> set[str | None]:
        now = time.monotonic()
        return {device for device, back_at in self._back_at.items() if back_at <= now}
