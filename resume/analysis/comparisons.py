"""Two results beside the leaderboard: a format against its variant, and the controls by themselves."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from resume.analysis.intervals import rate_interval, ratio_difference
from resume.analysis.pairs import MEASURES, Arms, Place, pair, paired_difference, sample, shared
from resume.records import Episode, Outcome

Bounded = tuple[float | None, float | None, float | None]
"""A value and its 95% interval."""
UNKNOWN: Bounded = (None, None, None)


class Variant(NamedTuple):
    """Paired differences, on the tasks that both formats ran, over all cuts."""

    name: str
    base: str
    resumability: Bounded
    wipe: Bounded
    control: Bounded


def variants(formats: Mapping[str, Arms], outcome: Outcome) -> Iterator[Variant]:
    """`agentprog+history` against `agentprog`, and the like."""
    measure = MEASURES[outcome]
    for name, arms in formats.items():
        base = re.sub(r"\+[^+:]*(?=:|$)", "", name, count=1)
        if base == name or base not in formats:
            continue
        one, other = shared(arms.against_control("wipe"), formats[base].against_control("wipe"))
        ratio = UNKNOWN
        if one and math.isfinite((gap := ratio_difference(sample(one, measure), sample(other, measure))).value):
            low, high = gap.interval()
            ratio = float(gap.value), float(low), float(high)
        wipes = pair(*({place: wipe for place, (wipe, _) in side.items()} for side in (one, other)))
        unwiped = pair(controls(arms), controls(formats[base]))
        yield Variant(name, base, ratio, paired_difference(wipes, measure), paired_difference(unwiped, measure))


def controls(arms: Arms) -> dict[Place, Episode]:
    return {Place(template, seed, 0): episode for (template, seed), episode in arms.controls.items()}


def control_rate(arms: Arms, outcome: Outcome) -> Bounded:
    """Over every control that ran without error, whether or not it has a wipe."""
    if not (pairs := pair(controls(arms), controls(arms))):
        return UNKNOWN
    data = sample(pairs, MEASURES[outcome])
    low, high = rate_interval(data, data.base)
    return float(data.base.sum()) / len(pairs), float(low), float(high)
