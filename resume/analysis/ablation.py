"""What each field of a note is worth, and how agents fail without it. Both are paired with the unablated wipe."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, get_args

from resume.analysis.pairs import MEASURES, Arms, Cut, Grouped, Pairs, arrange, mean, pair, paired_difference
from resume.records import Arm, Episode, FailureMode, Outcome

MODES: tuple[FailureMode, ...] = get_args(FailureMode)


class Ablated(Grouped):
    memory: str
    field: str
    arm: Arm
    cut: Cut
    pairs: int
    errors: int

    @property
    def name(self) -> str:
        return f"{self.field} (placebo)" if self.arm == "placebo" else self.field


class Effect(Ablated):
    """The change in the outcome when a field is taken out of the note."""

    wipe_sr: float | None = None
    ablated_sr: float | None = None
    effect: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    removed_chars: float | None = None
    residue: float | None = None
    reason: str = ""
    """Why `effect` is empty."""
    outcome: Outcome = "success"


class Excess(Ablated):
    """A cell of the field × failure-mode matrix: how much more often that mode is the primary cause of failure."""

    mode: FailureMode
    wipe_rate: float | None = None
    ablated_rate: float | None = None
    excess: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    label_excess: float | None = None
    """The same for carrying the label at all, primary or not, in a failure or a success."""
    label_low: float | None = None
    label_high: float | None = None
    reason: str = ""
    """Why `excess` is empty."""


def effects(episodes: Iterable[Episode], outcome: Outcome = "success") -> list[Effect]:
    """One for each format, field, arm and cut, and one with `cut="all"`."""
    measure, results = MEASURES[outcome], []
    for key, pairs in _ablations(episodes):
        reached = [ablated for ablated, _ in pairs.values() if ablated.reached is not False]
        columns: dict[str, Any] = {
            "wipe_sr": mean(measure(wipe) for _, wipe in pairs.values()),
            "ablated_sr": mean(measure(ablated) for ablated, _ in pairs.values()),
            "removed_chars": mean(e.removed_chars for e in reached),
            "residue": mean(e.residue for e in reached),
            "reason": obstacle(pairs),
        }
        if not columns["reason"]:
            columns["effect"], columns["ci_low"], columns["ci_high"] = paired_difference(pairs, measure)
        results.append(Effect(**key, **columns, pairs=len(pairs), outcome=outcome))
    return results


def fingerprints(episodes: Iterable[Episode]) -> list[Excess]:
    """Every mode for each row of `effects`. A row's excesses add up to its loss of success."""
    results = []
    for key, every in _ablations(episodes):
        blocked = obstacle(every) or ("failures are not labelled" if unlabelled(every) else "")
        for mode in MODES:
            pairs = {} if blocked else judged(every, mode)
            columns: dict[str, Any] = {"reason": blocked or ("" if pairs else "not judged in this environment")}
            columns["wipe_rate"] = mean(caused(mode, wipe) for _, wipe in pairs.values())
            columns["ablated_rate"] = mean(caused(mode, ablated) for ablated, _ in pairs.values())
            columns["excess"], columns["ci_low"], columns["ci_high"] = paired_difference(pairs, partial(caused, mode))
            shown = paired_difference(pairs, partial(_shows, mode))
            columns["label_excess"], columns["label_low"], columns["label_high"] = shown
            results.append(Excess(**key, **columns, mode=mode, pairs=len(pairs)))
    return results


def against_wipe(arms: Arms, arm: Arm, field: str, cut: Cut = "all") -> Pairs:
    return pair(arms.episodes(arm, cut, field), arms.episodes("wipe", cut))


def obstacle(pairs: Pairs) -> str:
    """Why these pairs cannot show what the field is worth; empty if they can."""
    if not pairs:
        return "no unablated wipe to pair with"
    reached = [ablated for ablated, _ in pairs.values() if ablated.reached is not False]
    if not reached:
        return "the cut was never reached"
    return "nothing to remove" if all(e.removed_chars == 0 for e in reached) else ""


def unlabelled(pairs: Pairs) -> bool:
    return any(not e.success and e.failure_mode is None for both in pairs.values() for e in both)


def judged(pairs: Pairs, mode: FailureMode) -> Pairs:
    """Leaves out whole templates: leaving out only the episodes that say so could select by outcome."""
    blind = {place.template for place, both in pairs.items() if any(mode in e.unjudged for e in both)}
    return {place: both for place, both in pairs.items() if place.template not in blind}


def caused(mode: FailureMode, episode: Episode) -> float:
    return float(not episode.success and episode.failure_mode == mode)


def _shows(mode: FailureMode, episode: Episode) -> float:
    return caused(mode, episode) or float(any(label.mode == mode for label in episode.labels))


def _ablations(episodes: Iterable[Episode]) -> Iterator[tuple[dict[str, Any], Pairs]]:
    for group, formats in arrange(episodes).items():
        for memory, arms in formats.items():
            for field, arm in sorted((field, arm) for arm, field in arms.forks if arm in ("ablate", "placebo")):
                for cut in arms.cuts(arm, field):
                    both = (*arms.episodes(arm, cut, field).values(), *arms.episodes("wipe", cut).values())
                    errors = sum(e.status == "error" for e in both)
                    key = {"memory": memory, "field": field, "arm": arm, "cut": cut, "errors": errors}
                    yield group._asdict() | key, against_wipe(arms, arm, field, cut)
