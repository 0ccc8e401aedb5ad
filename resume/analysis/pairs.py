"""Sorts episodes into the groups that may be compared, and pairs each with its counterpart."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from resume.analysis.intervals import Sample, difference, difference_interval
from resume.errors import UsageError
from resume.records import Arm, Episode, Outcome, Progress
from resume.registry import is_reference
from resume.screen import Frozen

Cut = int | Literal["all"]
Measure = Callable[[Episode], float]


class Group(NamedTuple):
    """Formats are compared within a group, and nothing is pooled across groups."""

    env: str
    backbone: str
    condition: str
    progress: Progress | None

    @property
    def settings(self) -> dict[str, str]:
        return {key: value for key, _, value in (word.partition("=") for word in self.condition.split())}

    @property
    def scripted(self) -> bool:
        """Whether the reference backbone played any part."""
        return any(map(is_reference, (self.backbone, *(self.settings.get(key, "") for key in ("scribe", "successor")))))

    @property
    def note_only(self) -> bool:
        return self.settings.get("context") == "note-only"


class Grouped(Frozen):
    """A result that belongs to one group."""

    env: str
    backbone: str
    condition: str = ""
    progress: Progress | None = None

    @property
    def group(self) -> Group:
        return Group(self.env, self.backbone, self.condition, self.progress)


class Place(NamedTuple):
    template: str
    seed: int
    cut: int


class Pair(NamedTuple):
    treated: Episode
    base: Episode


Pairs = dict[Place, Pair]


@dataclass
class Arms:
    """One format's episodes in one group."""

    controls: dict[tuple[str, int], Episode] = field(default_factory=dict)
    forks: dict[tuple[Arm, str], dict[Place, Episode]] = field(default_factory=dict)
    """By arm and ablated field."""

    def episodes(self, arm: Arm, cut: Cut = "all", ablated: str = "") -> dict[Place, Episode]:
        return {place: e for place, e in self.forks.get((arm, ablated), {}).items() if cut in ("all", place.cut)}

    def cuts(self, arm: Arm, ablated: str = "") -> list[Cut]:
        return [*sorted({place.cut for place in self.forks.get((arm, ablated), {})}), "all"]

    def against_control(self, arm: Arm, cut: Cut = "all") -> Pairs:
        episodes = self.episodes(arm, cut)
        return pair(episodes, {place: self.controls[place[:2]] for place in episodes if place[:2] in self.controls})


def arrange(episodes: Iterable[Episode]) -> dict[Group, dict[str, Arms]]:
    """Each group's formats, in an order that does not depend on the order of `episodes`."""
    episodes = list(episodes)
    _refuse_mixed_versions(episodes)
    modes: dict[tuple[str, ...], set[Progress | None]] = defaultdict(set)
    for e in episodes:
        if e.cut is not None and e.status == "ok":
            modes[e.env, e.backbone, e.condition, e.memory].add(e.progress)
    groups: dict[Group, dict[str, Arms]] = defaultdict(lambda: defaultdict(Arms))
    for e in episodes:
        # A control has no cut, so it need not name a mode of progress; nor need an episode that broke.
        inherits = not e.progress and (e.cut is None or e.status == "error")
        for mode in (inherits and modes[e.env, e.backbone, e.condition, e.memory]) or {e.progress}:
            arms = groups[Group(e.env, e.backbone, e.condition, mode)][e.memory]
            if e.cut is None:
                arms.controls[e.template, e.seed] = e
            else:
                arms.forks.setdefault((e.arm, e.field), {})[Place(e.template, e.seed, e.cut)] = e
    return {group: dict(sorted(groups[group].items())) for group in sorted(groups, key=lambda g: (*g[:3], g[3] or ""))}


def pair(treated: Mapping[Place, Episode], base: Mapping[Place, Episode]) -> Pairs:
    """An error on either side removes the pair."""
    return {
        place: Pair(e, base[place])
        for place, e in treated.items()
        if place in base and e.status == base[place].status == "ok"
    }


def shared(*several: Pairs) -> list[Pairs]:
    """Each one, on only the tasks and cuts that all of them have."""
    places = set.intersection(*map(set, several)) if several else set()
    return [{place: pairs[place] for place in places} for pairs in several]


def succeeded(episode: Episode) -> float:
    return float(episode.success)


def scored(episode: Episode) -> float:
    if episode.score is None or not 0 <= episode.score <= 1:
        raise UsageError(
            f"The {episode.arm} episode of {episode.memory} on {episode.template}, seed {episode.seed}, has no "
            "partial score from 0 to 1. Fill in the score column, or use --outcome success."
        )
    return episode.score


MEASURES: dict[Outcome, Measure] = {"success": succeeded, "score": scored}


def sample(pairs: Pairs, measure: Measure = succeeded) -> Sample:
    """Sums by task. `pairs` is not empty."""
    treated: list[float] = []
    base: list[float] = []
    counts: list[float] = []
    starts: list[int] = []
    last = None
    for place in sorted(pairs):
        if last is None or place.template != last.template:
            starts.append(len(counts))
        if last is None or place[:2] != last[:2]:
            for column in (treated, base, counts):
                column.append(0.0)
        treated[-1] += measure(pairs[place].treated)
        base[-1] += measure(pairs[place].base)
        counts[-1] += 1
        last = place
    return Sample(np.array(treated), np.array(base), np.array(counts), np.array(starts))


def paired_difference(pairs: Pairs, measure: Measure = succeeded) -> tuple[float | None, float | None, float | None]:
    """Treated minus base, and the ends of its 95% interval."""
    if not pairs:
        return None, None, None
    found = sample(pairs, measure)
    low, high = difference_interval(found)
    return float(difference(found).value), float(low), float(high)


def mean(values: Iterable[float | None]) -> float | None:
    """Of the values that are known. The sum is exact, so their order does not matter."""
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known else None


def _refuse_mixed_versions(episodes: list[Episode]) -> None:
    versions: dict[tuple[str, str], str] = {}
    for e in episodes:
        if e.task_version and (first := versions.setdefault((e.env, e.template), e.task_version)) != e.task_version:
            raise UsageError(
                f"The template {e.template} of {e.env} appears as versions {first} and {e.task_version}, which are "
                "different tasks. Make a leaderboard for each version, or run the older study again."
            )
