"""Detecting work that was done twice in a user's task, where all we know is which of its commands pass."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from resume.core.action import Action
from resume.core.screen import Screen
from resume.core.task import Verdict

from .commands import Commands, Test

_CHANGE_NOTHING = ("scroll", "hover", "wait", "back", "open_app")


class _Deed(NamedTuple):
    step: int
    action: str
    screen: Hashable
    sent: Hashable = None


class Repeats:
    """Finds an episode's duplicates: steps that repeat an earlier one, and so make a check or a milestone fail.

    A step repeats another if it takes the same action, and either does so on the same screen or sends the same data.
    Commands can be slow, so they are run only before and after a step that may be a repeat.
    """

    def __init__(self, commands: Commands, prepare: Callable[[], None] = lambda: None) -> None:
        self._commands, self._prepare = commands, prepare
        self._done: list[_Deed] = []
        self._under_way: _Deed | None = None
        self._passed: set[Test] = set()
        self._spoilt: dict[Test, dict[str, int]] = {}

    def before(self, step: int, action: Action, screen: Screen, steady: Callable[[str], str] = str) -> None:
        if action.type in _CHANGE_NOTHING:
            return
        target = action.target(screen)
        words = f"{action.type} {target.name if target else ''} {action.text}"
        place = screen.elements.index(target) if target else action.point(screen)
        texts = [screen.location, *(f"{e.name} {e.value} {e.states}" for e in screen.elements)]
        deed = self._under_way = _Deed(step, steady(words), hash((place, *map(steady, texts))))
        self._passed = set()
        if any(e.action == deed.action and (e.sent or e.screen == deed.screen) for e in self._done):
            self._prepare()
            self._passed = self._commands.passing()

    def after(self, sent: Hashable = None) -> None:
        """`sent` stands for the data that the step sent to the site, if it sent any."""
        deed, self._under_way = self._under_way, None
        if deed is None:
            return
        alike = (e for e in self._done if e.action == deed.action)
        earlier = next((e for e in alike if e.screen == deed.screen or (sent and e.sent == sent)), None)
        if earlier and self._passed:
            # `prepare` is not called again, so commands still see the old page and only changed data can fail them.
            for test in self._passed - self._commands.passing():
                self._spoilt[test] = {"step": deed.step, "repeats": earlier.step}
        self._done.append(deed._replace(sent=sent))

    def blame(self, verdict: Verdict) -> Verdict:
        """Mark each failed check with the duplicate that broke it, or else one that broke a milestone for good."""
        if verdict.passed or not self._spoilt:
            return verdict
        passing = self._commands.passing()
        lost = (steps for test, steps in self._spoilt.items() if test.kind == "milestone" and test not in passing)
        otherwise = next(lost, {})
        checks = [
            check if check.passed else check.model_copy(update=self._spoilt.get(Test("check", check.name), otherwise))
            for check in verdict.checks
        ]
        return verdict.model_copy(update={"checks": tuple(checks)})
