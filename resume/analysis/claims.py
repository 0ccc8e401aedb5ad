"""Tests of the three claims, on samples that share their tasks. Leading axes are separate studies.

A claim is either true or false, so only one of its two verdicts can be a mistake. Each test holds that
mistake to `alpha`. Where one comparison out of many would settle a claim, `alpha` is divided among them;
where all must agree, no division is needed.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from resume.analysis.intervals import Estimate, Floats, Sample, critical, difference, ratio_difference

Flags = NDArray[np.bool_]

SIMILAR = 0.05
GAP = 0.20
DISAGREE = 0.5
RESAMPLES = 2000


class Decision(NamedTuple):
    supported: Flags
    refuted: Flags


class Gaps(NamedTuple):
    """Simultaneous intervals. The first axis is every two formats, in the order of `combinations`."""

    success_low: Floats
    success_high: Floats
    ratio_low: Floats
    ratio_high: Floats

    @property
    def witnesses(self) -> Flags:
        similar = (self.success_low > -SIMILAR) & (self.success_high < SIMILAR)
        return similar & ((self.ratio_low > GAP) | (self.ratio_high < -GAP))

    @property
    def unlike(self) -> Flags:
        return (self.success_low > SIMILAR) | (self.success_high < -SIMILAR)

    def decide(self) -> Decision:
        close = (self.ratio_low > -GAP) & (self.ratio_high < GAP)
        # When no two formats have similar success, the study does not bear on the claim.
        refuted = (self.unlike | close).all(0) & ~self.unlike.all(0)
        return Decision(np.asarray(self.witnesses.any(0)), np.asarray(refuted))


class Correlation(NamedTuple):
    rho: Floats
    low: Floats
    high: Floats
    ranked: Flags
    """Some two formats are shown to differ in success. Otherwise that ranking may be noise, and since success is
    the ratio's denominator, noise alone makes ρ negative."""

    def decide(self) -> Decision:
        return Decision(self.ranked & (self.high < DISAGREE), self.ranked & (self.low >= DISAGREE))


def gaps(formats: Sequence[Sample], alpha: float) -> Gaps:
    """For: formats with similar success differ in resumability by more than 20 points."""
    couples = list(combinations(formats, 2))
    # Each bound is used one-sidedly. A refutation can err through either of two bounds, hence at least two shares.
    level = 2 * alpha / max(len(couples), 2)
    bounds = [(*_success_gap(a, b).interval(level), *ratio_difference(a, b).interval(level)) for a, b in couples]
    return Gaps(*np.array(bounds).swapaxes(0, 1))


def correlation(formats: Sequence[Sample], alpha: float, resamples: int = RESAMPLES) -> Correlation:
    """For: the rankings by success and by resumability disagree. Spearman's ρ, with a bootstrap over templates."""
    wipes = np.stack([f.by_template(f.treated) for f in formats])
    controls = np.stack([f.by_template(f.base) for f in formats])
    templates = wipes.shape[-1]
    draws = np.random.default_rng(0).multinomial(templates, np.full(templates, 1 / templates), resamples).T
    resampled = _spearman(np.tensordot(wipes, draws, 1), np.tensordot(controls, draws, 1))
    # Plain percentiles are too narrow for few templates; these are widened as t widens the normal.
    tail = special.ndtr(-critical(formats[0].freedom, alpha)[0] * np.sqrt(templates / formats[0].freedom))
    # A resample in which ρ is undefined counts against whichever verdict is at stake.
    low = np.quantile(np.nan_to_num(resampled, nan=-1.0), tail, axis=-1, method="lower")
    high = np.quantile(np.nan_to_num(resampled, nan=1.0), 1 - tail, axis=-1, method="higher")
    p_values = [_success_gap(a, b).p_value() for a, b in combinations(formats, 2)]
    ranked = np.min(p_values, axis=0) <= alpha / len(p_values)
    return Correlation(_spearman(wipes.sum(-1), controls.sum(-1)), low, high, ranked)


class Contrasts(NamedTuple):
    """The first axis is each field against each other field and then the unablated wipe: see `contrasted`."""

    exceeds: Flags
    """It is shown to cause some failure mode more often."""
    within: Flags
    """It is shown to cause no failure mode more often, give or take five points."""

    def decide(self) -> Decision:
        supported = np.asarray(self.exceeds.all(0))
        return Decision(supported, np.asarray(self.within.any(0)) & ~supported)


def contrasted(fields: int) -> list[tuple[int, int]]:
    """Indices of fields; the index `fields` stands for the unablated wipe."""
    return [(one, other) for one, other in permutations(range(fields + 1), 2) if one < fields]


def contrasts(modes: Sequence[Sequence[Sample]], alpha: float) -> Contrasts:
    """For: each field has its own fingerprint. `modes[m][f]` is mode m's rate without field f, against the wipe.

    Every field must cause something more often than every other field does, so a fingerprint that is only a
    fainter copy of another is not its own.
    """
    couples = contrasted(len(modes[0]))
    exceeds, within = [], []
    for one, other in couples:
        excesses = [
            difference(fields[one] if other == len(fields) else replace(fields[one], base=fields[other].treated))
            for fields in modes
        ]
        exceeds.append(np.any([e.interval(2 * alpha / len(modes))[0] > 0 for e in excesses], axis=0))
        within.append(np.all([e.interval(2 * alpha / len(couples))[1] < SIMILAR for e in excesses], axis=0))
    return Contrasts(np.array(exceeds), np.array(within))


def _success_gap(first: Sample, second: Sample) -> Estimate:
    return difference(replace(first, treated=first.base, base=second.base))


def _spearman(wipes: Floats, controls: Floats) -> Floats:
    """Over the first axis; NaN where a ratio is undefined or a ranking is all ties."""
    with np.errstate(divide="ignore", invalid="ignore"):
        success, ratio = _centred_ranks(controls), _centred_ranks(wipes / controls)
        rho = (success * ratio).sum(0) / np.sqrt((success * success).sum(0) * (ratio * ratio).sum(0))
    return np.where((controls > 0).all(0), rho, np.nan)


def _centred_ranks(values: Floats) -> NDArray[np.int32]:
    """How many others each one beats, less how many beat it."""
    ranks = np.zeros(values.shape, np.int32)
    for one, other in combinations(range(len(values)), 2):
        sign = np.subtract(values[one] > values[other], values[one] < values[other], dtype=np.int8)
        ranks[one] += sign
        ranks[other] -= sign
    return ranks
