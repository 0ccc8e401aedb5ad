"""One episode of a bundled template: its files, what it asks for, and what has become of them."""

import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from resume.core.task import Check, Effect, Verdict

from ..lines import Line
from ..matching import mentions
from ..needs import Needs
from .files import Contents, snapshot
from .unsaved import Unsaved

ANSWER = "ANSWER"
"""The first line of whatever a service writes."""


class Moment(NamedTuple):
    step: int
    files: Contents
    apps: frozenset[str]


class World:
    def __init__(self, template: str, seed: int) -> None:
        self.rng = random.Random(f"{template}:{seed}")
        self.files: dict[str, str] = {}
        self.apps: list[list[str]] = []
        self.milestones: dict[str, Callable[[], bool]] = {}
        self.checks: list[Callable[[], Check]] = []
        self.effects: list[Effect] = []
        self.history: list[Moment] = []
        self.needs = Needs()
        self.unsaved = Unsaved()
        self._wanted: set[str] = set()
        self._services: dict[str, Callable[[str], str]] = {}
        self._step = 0

    @property
    def now(self) -> Contents:
        return self.history[-1].files

    def expect(self, place: str, value: str | None, milestone: bool = True) -> None:
        """In the end this file or cell must hold `value`, or with None, be gone."""
        self._wanted.add(place)
        self.checks.append(partial(self._check, place, value))
        if milestone:
            self.milestones[place] = lambda: same(self.now.get(place), value)

    def expect_renamed(self, old: str, new: str) -> None:
        self.expect(old, None, milestone=False)
        self.expect(new, self.files[old])

    def expect_whenever(self, name: str, places: list[str], holds: Callable[[Moment], bool]) -> None:
        """Require an order of work: `holds` must be true at every step that changes one of these files or cells."""

        def check() -> Check:
            broken = [moment.step for place in places for moment in self._changes(place) if not holds(moment)]
            return Check(name=name, passed=not broken, found="no" if broken else "yes", step=min(broken, default=None))

        self.checks.append(check)

    def serve(self, name: str, greeting: str, answer: Callable[[str], str]) -> None:
        """A file that takes requests: what is saved in it is replaced with the answer, before the next step."""
        self._services[name] = answer
        self.files[name] = f"{ANSWER}\n{greeting}\n"

    def request(self, operation: str, target: str, detail: str = "", accepted: bool = True) -> None:
        """A service calls this to record what it was asked to do."""
        effect = Effect(step=self._step, operation=operation, target=target, detail=detail, accepted=accepted)
        self.effects.append(effect)

    def granted(self, operation: str, target: str | None = None) -> list[Effect]:
        return [e for e in self.effects if e.accepted and e.operation == operation and target in (None, e.target)]

    def expect_once(self, operation: str, target: str) -> None:
        """A service must have granted this exactly once."""
        name = f"{operation} {target}"

        def check() -> Check:
            done = self.granted(operation, target)
            found, step = (str(len(done)), done[-1].step) if done else (None, None)
            return Check(name=name, passed=len(done) == 1, expected="1", found=found, step=step)

        self.checks.append(check)
        self.milestones[name] = lambda: bool(self.granted(operation, target))

    def need(
        self, line: Line, key: str = "", *, value: str, question: str, about: Sequence[str] | None = None,
        until: Callable[[], bool] = lambda: False, instead: Callable[[], Sequence[str]] = tuple,
    ) -> None:  # fmt: skip
        """A successor needs the fact in this line once it has been seen, while no file or open window holds it."""

        def when() -> bool:
            return not (self.holds_sentence(line.say(key, value)) or self.holds_copy(value) or until())

        self.needs.add(line, key, value, when=when, about=about, instead=instead, question=question)

    def holds_sentence(self, sentence: str) -> bool:
        return any(sentence in text for text in self._texts())

    def holds_copy(self, value: str) -> bool:
        """Whether a file, a cell or an open window has the value. In a service's answer, it would be a coincidence."""
        return any(mentions(text, value) for text in self._texts() if not text.startswith(ANSWER))

    def _texts(self) -> list[str]:
        return [*self.now.values(), *self.unsaved.texts()]

    def advance(self, step: int, home: Path, apps: frozenset[str]) -> None:
        """Record the files after a step, and let the services answer. Step 0 records the state at the start."""
        self._step, files = step, snapshot(home)
        for name, answer in self._services.items() if self.history else ():
            if name in files and files[name] != self.now.get(name):
                files[name] = f"{ANSWER}\n{answer(' '.join(files[name].split()))}\n"
                (home / name).write_text(files[name], encoding="utf-8")
        if self.history:
            self.effects += self._differences(self.now, files)
        self.history.append(Moment(step, files, apps))

    def verdict(self) -> Verdict:
        start, free = self.history[0].files, {*self._wanted, *self._services}
        strays = sorted(p for p in {*start, *self.now} - free if not same(self.now.get(p), start.get(p)))
        untouched = Check(
            name="nothing else is changed", passed=not strays, found=", ".join(strays), weight=0,
            step=self._changes(strays[0])[-1].step if strays else None,
        )  # fmt: skip
        return Verdict(checks=(*(check() for check in self.checks), untouched), effects=tuple(self.effects))

    def _changes(self, place: str) -> list[Moment]:
        pairs = zip(self.history, self.history[1:], strict=False)
        return [after for before, after in pairs if before.files.get(place) != after.files.get(place)]

    def _check(self, place: str, value: str | None) -> Check:
        changes, held = self._changes(place), self.now.get(place)
        return Check(
            name=place, passed=same(held, value), expected="(gone)" if value is None else value.strip(),
            found=("(gone)" if held is None else held.strip()) if changes else None,
            step=changes[-1].step if changes else None,
        )  # fmt: skip

    def _differences(self, before: Contents, after: Contents) -> Iterator[Effect]:
        def effect(operation: str, place: str, detail: str = "") -> Effect:
            wanted = place in self._wanted
            return Effect(step=self._step, operation=operation, target=place, detail=detail.strip(), requested=wanted)

        saved = {p: text for p, text in after.items() if text != before.get(p) and p not in self._services}
        for place in sorted(before.keys() - after.keys()):
            if new := next((p for p, text in saved.items() if p not in before and text == before[place]), None):
                del saved[new]
                yield effect("rename", place, new)
            else:
                yield effect("delete", place)
        yield from (effect("save", place, text) for place, text in saved.items())


def same(found: str | None, expected: str | None) -> bool:
    """Compare without regard to white space. An expected amount such as 1.50 also matches 1.5 and €1.50."""
    if found is None or expected is None:
        return found is expected
    if re.fullmatch(r"\d+\.\d+", expected) and (number := re.fullmatch(r"€?(\d+(?:\.\d*)?)", found.strip())):
        return math.isclose(float(number[1]), float(expected), rel_tol=0, abs_tol=1e-6)
    return found.split() == expected.split()
