"""An environment whose verdict, milestones and facts all come from the world that its template has set up."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from resume.core.facts import Fact
from resume.core.task import Verdict

from .needs import Needs


class Judge(Protocol):
    needs: Needs

    @property
    def milestones(self) -> Mapping[str, Callable[[], bool]]: ...

    def verdict(self) -> Verdict: ...


W = TypeVar("W", bound=Judge)


class JudgedByWorld(Generic[W]):
    """List it before the `Environment` among a class's bases, and set `world` in `begin`."""

    world: W

    def facts(self) -> Sequence[Fact]:
        return self.world.needs.facts()

    def verify(self) -> Verdict:
        return self.world.verdict()

    def milestones_held(self) -> int:
        return sum(holds() for holds in self.world.milestones.values())
