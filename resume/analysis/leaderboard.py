"""The leaderboard: resumability for each format and cut, with intervals and ranks."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from resume.analysis.intervals import holm, rate_interval, ratio_difference, ratio_interval
from resume.analysis.overhead import extra
from resume.analysis.pairs import (
    MEASURES,
    Arms,
    Cut,
    Grouped,
    Measure,
    Pairs,
    arrange,
    mean,
    pair,
    paired_difference,
    sample,
    shared,
)
from resume.records import Arm, Episode, Key, Outcome

NEVER: dict[Outcome, str] = {"success": "the control never succeeds", "score": "the control never scores"}
ARMS: tuple[Arm, ...] = ("wipe", "blank", "sham")


class Row(Grouped):
    """One format at one cut. docs/tables.md describes each column."""

    memory: str
    cut: Cut
    tasks: int
    control_sr: float | None = None
    wipe_sr: float | None = None
    resumability: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    rank: int | None = None
    blank_sr: float | None = None
    note_lift: float | None = None
    reached: int | None = None
    errors: int = 0
    extra_steps: float | None = None
    note_chars: float | None = None
    cost: float | None = None

    outcome: Outcome = "success"
    templates: int = 0
    pairs: int = 0
    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None
    note_lift_low: float | None = None
    note_lift_high: float | None = None
    control_low: float | None = None
    control_high: float | None = None
    wipe_low: float | None = None
    wipe_high: float | None = None
    sham_sr: float | None = None
    extra_tokens: float | None = None
    note_screens: float | None = None
    note_images: float | None = None
    reason: str = ""
    """Why `resumability` is empty."""
    format_errors: int = 0
    unfinished: int = 0


def leaderboard(episodes: Iterable[Episode], outcome: Outcome = "success", unfinished: Iterable[Key] = ()) -> list[Row]:
    """Rows by group, format and cut. With `outcome="score"`, partial scores stand in for success."""
    measure = MEASURES[outcome]
    lacking = Counter(
        (key.env, key.backbone, key.condition, key.memory, cut)
        for key in unfinished
        if not key.field
        for cut in ([None] if key.arm == "control" else [key.cut, "all"])
    )
    rows = []
    for group, formats in arrange(episodes).items():
        cells: dict[Cut, dict[str, Pairs]] = {}
        for memory, arms in formats.items():
            for cut in _cuts(arms):
                cells.setdefault(cut, {})[memory] = arms.against_control("wipe", cut)
        ranked = {cut: ranks(pairs, measure) for cut, pairs in cells.items()}
        rows += [
            Row(
                **group._asdict(),
                memory=memory,
                cut=cut,
                outcome=outcome,
                rank=ranked[cut].get(memory),
                unfinished=sum(lacking[*group[:3], memory, each] for each in (None, cut)),
                **_ratio(cells[cut][memory], outcome),
                **_wipes(cells[cut][memory]),
                **_other_arms(arms, cut, measure),
            )
            for memory, arms in formats.items()
            for cut in _cuts(arms)
        ]
    return rows


def ranks(formats: Mapping[str, Pairs], measure: Measure) -> dict[str, int]:
    """One more than the number of formats shown to be better, each on the tasks that the two share."""
    rank = {memory: 1 for memory, pairs in formats.items() if any(measure(base) for _, base in pairs.values())}
    losers, p_values = [], []
    for one, other in combinations(rank, 2):
        first, second = shared(formats[one], formats[other])
        if first:
            gap = ratio_difference(sample(first, measure), sample(second, measure))
            losers.append(other if gap.value > 0 else one)
            p_values.append(float(gap.p_value()))
    for loser, shown in zip(losers, holm(np.array(p_values)), strict=True):
        rank[loser] += int(shown)
    return rank


def _cuts(arms: Arms) -> list[Cut]:
    return [*sorted({place.cut for arm in ARMS for place in arms.episodes(arm)}), "all"]


def _ratio(pairs: Pairs, outcome: Outcome) -> dict[str, Any]:
    if not pairs:
        return {"tasks": 0, "reason": "no task has both a control and a wipe that ran without error"}
    measure = MEASURES[outcome]
    data = sample(pairs, measure)
    wipes, controls = float(data.treated.sum()), float(data.base.sum())
    columns: dict[str, Any] = {"tasks": len(data.pairs), "templates": len(data.starts), "pairs": len(pairs)}
    columns["control_sr"], columns["wipe_sr"] = controls / len(pairs), wipes / len(pairs)
    columns["control_low"], columns["control_high"] = map(float, rate_interval(data, data.base))
    columns["wipe_low"], columns["wipe_high"] = map(float, rate_interval(data, data.treated))
    columns["difference"], columns["difference_low"], columns["difference_high"] = paired_difference(pairs, measure)
    if not controls:
        return columns | {"reason": NEVER[outcome]}
    columns["ci_low"], columns["ci_high"] = map(float, ratio_interval(data))
    return columns | {"resumability": wipes / controls}


def _wipes(pairs: Pairs) -> dict[str, Any]:
    wipes = [wipe for wipe, _ in pairs.values()]
    reached = [wipe for wipe in wipes if wipe.reached is not False]
    return {
        "reached": len(reached) if wipes and all(wipe.reached is not None for wipe in wipes) else None,
        "extra_steps": extra(pairs, "steps"),
        "extra_tokens": extra(pairs, "path_tokens"),
        **{size: mean(getattr(e, size) for e in reached) for size in ("note_chars", "note_screens", "note_images")},
    }


def _other_arms(arms: Arms, cut: Cut, measure: Measure) -> dict[str, Any]:
    blanks, shams = ({p: e for p, (e, _) in arms.against_control(arm, cut).items()} for arm in ARMS[1:])
    behind = [*arms.controls.values(), *(e for arm in ARMS for e in arms.episodes(arm, cut).values())]
    costs = [e.cost for e in behind if e.cost is not None]
    columns: dict[str, Any] = {
        "blank_sr": mean(map(measure, blanks.values())),
        "sham_sr": mean(map(measure, shams.values())),
        "errors": sum(e.status == "error" for e in behind),
        "format_errors": sum(e.broken_by_format for e in behind),
        "cost": math.fsum(costs) if len(costs) == len(behind) else None,
    }
    lift = paired_difference(pair(arms.episodes("wipe", cut), blanks), measure)
    return columns | dict(zip(("note_lift", "note_lift_low", "note_lift_high"), lift, strict=True))
