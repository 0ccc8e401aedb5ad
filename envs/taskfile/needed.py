"""Works out, at each step, which of the facts in a user's task a successor would need."""

from collections.abc import Callable
from functools import cache

from resume.core.facts import Fact
from resume.core.screen import Screen

from .commands import Commands
from .facts import StatedFact, shows


class NeededFacts:
    """Follows one episode. The environment passes each screen to `see`, with its secrets still in it.

    `prepare` is called before any milestone's command runs. `hide` masks the secrets that are masked on the screens.
    """

    def __init__(
        self, commands: Commands, prepare: Callable[[], None] = lambda: None, hide: Callable[[str], str] = str
    ) -> None:
        self._commands, self._prepare, self._hide = commands, prepare, hide
        self._begun: set[str] = set()
        """The names of the facts that have been shown, or whose `from` milestone has held."""
        self._needed: list[StatedFact] = []

    def see(self, screen: Screen) -> None:
        texts = [screen.title, screen.location, *(text for e in screen.elements for text in (e.name, e.value))]
        on_screen, holds = " ".join(texts), cache(self._holds)
        self._needed = []
        for fact in self._commands.task.facts or ():
            visible = bool(fact.sign) and shows(on_screen, self._seeded(fact.sign))
            if fact.name not in self._begun and (holds(fact.since) if fact.since else visible):
                self._begun.add(fact.name)
            if fact.name in self._begun and not visible and not (fact.until and holds(fact.until)):
                self._needed.append(fact)

    def facts(self) -> list[Fact] | None:
        return None if self._commands.task.facts is None else [self._published(fact) for fact in self._needed]

    def _published(self, fact: StatedFact) -> Fact:
        def safe(text: str) -> str:
            # The screens' mask goes first, so that a secret gets the stand-in that the agent has seen and can type.
            return self._commands.mask.hide(self._hide(self._seeded(text)))

        return Fact(
            name=safe(fact.name), role=fact.role, question=safe(fact.question), value=safe(fact.value),
            earlier=tuple(map(safe, fact.earlier)), about=tuple(map(safe, fact.about)),
        )  # fmt: skip

    def _holds(self, milestone: str) -> bool:
        self._prepare()
        return self._commands.holds(milestone)

    def _seeded(self, text: str) -> str:
        return text.replace("{seed}", str(self._commands.seed))
