"""Room for episodes under way. Where each slot is a device, one that has died must not ruin the study."""

import time
from collections.abc import Sequence

from resume.study.keys import Key

STRIKES = 3
"""Tasks that fail in a row on a device before it is rested."""
FIRST_REST = 30.0
MAX_REST = 600.0


class Slots:
    """A slot is a device's name, or None where any will do."""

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
