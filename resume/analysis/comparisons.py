"""Two results beside the leaderboard: a format against its variant, and the controls by themselves."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from resume.analysis.brackets import Span
from resume.analysis.intervals import ratio_difference
from resume.analysis.measures import MEASURES, UNKNOWN, Bounded, Measure, bracket, paired_difference, rate, sample
from resume.analysis.pairs import Arms, Pairs, pair, reached, shared
from resume.study.keys import Outcome


class Variant(NamedTuple):
    """A variant minus its base format, as paired differences over all cuts on the tasks that both ran."""

    name: str
    base: str
    resumability: Bounded
    wipe: Bounded
    control: Bounded


def variants(formats: Mapping[str, Arms], outcome: Outcome) -> Iterator[Variant]:
    """Compare each format named `BASE+EXTRA` with `BASE`, such as `agentprog+history` with `agentprog`."""
    measure = MEASURES[outcome]
    for name, arms in formats.items():
        base = re.sub(r"\+[^+:]*(?=:|$)", "", name, count=1)
        if base == name or base not in formats:
            continue
        one, other = arms.against_control("wipe"), formats[base].against_control("wipe")
        wipes = pair(*({place: wipe for place, (wipe, _) in reached(side).items()} for side in (one, other)))
        unwiped = pair(arms.unwiped(), formats[base].unwiped())
        differences = paired_difference(wipes, measure), paired_difference(unwiped, measure)
        yield Variant(name, base, _ratio_difference(one, other, measure), *differences)


def ratio_gap(one: Pairs, other: Pairs, measure: Measure) -> Span | None:
    """One format's resumability minus another's, on the tasks that both ran. Each counts where it reached the cut."""
    first, second = _compared(one, other)
    return bracket(first, measure).ratio_minus(bracket(second, measure)) if first else None


def control_rate(arms: Arms, outcome: Outcome) -> Bounded:
    """The controls' mean outcome over every task, including those that have no wipe or never reached a cut."""
    return rate(pair(arms.unwiped(), arms.unwiped()), MEASURES[outcome], "base")


def _compared(one: Pairs, other: Pairs) -> list[Pairs]:
    first, second = shared(one, other)
    places = reached(first).keys() | reached(second).keys()
    return [{place: side[place] for place in places} for side in (first, second)]


def _ratio_difference(one: Pairs, other: Pairs, measure: Measure) -> Bounded:
    known = _compared(*({place: both for place, both in side.items() if both.whole} for side in (one, other)))
    gap = ratio_gap(one, other, measure)
    if not (gap and known[0]):
        return UNKNOWN
    value = float(ratio_difference(*(sample(side, measure) for side in known)).value)
    low, high = map(float, gap.interval())
    return (value, low, high) if math.isfinite(value) else UNKNOWN
