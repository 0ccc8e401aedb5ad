"""Checks the intervals, ranks, verdicts and power against simulated studies whose truth is known.

    python benchmarks/statistics_simulation.py [STUDIES]

Each study draws new templates. They differ in difficulty, which all formats share, and in how well each format
resumes on them. A task's own luck is shared between formats half of the time. The package's own functions do
all of the judging.
"""

import sys
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from resume.analysis import claims
from resume.analysis.brackets import Bracket
from resume.analysis.intervals import Sample, difference_interval, holm, ratio_difference, ratio_interval
from resume.analysis.power import Design, detectable_difference
from resume.analysis.verdicts import SHARE

DIFFICULTY = 4
"""Beta concentration of control success between templates: at a mean of 0.6, a standard deviation of 0.22."""
RESUMING = 6
CARRYOVER = 0.5
BATCH = 50
CHECKS = 7
TOGETHER = 2
"""Beta concentration of a check's chance between episodes: a task's checks correlate at 1/3."""


def around(rng, mean, concentration, shape):
    return np.ones(shape) if mean == 1 else rng.beta(mean * concentration, (1 - mean) * concentration, shape)


def as_sample(treated, base, cuts=1):
    """From arrays of studies × templates × seeds."""
    studies, templates, seeds = base.shape
    flat = (array.reshape(studies, -1).astype(float) for array in (treated, base * cuts))
    return Sample(*flat, np.full(templates * seeds, float(cuts)), np.arange(templates) * seeds)


def wipes(rng, control, chance, ratio, cuts=1):
    """Successes over `cuts` wipes of each task, whose mean is `ratio` × `chance`."""
    return rng.binomial(cuts, ratio * (CARRYOVER * control + (1 - CARRYOVER) * chance))


def formats(rng, studies, templates, seeds, controls, ratios, cuts=1):
    """One sample for each format, with these true control success rates and resumabilities."""
    shape = (studies, templates, seeds)
    best = max(controls)
    difficulty, luck = around(rng, best, DIFFICULTY, (studies, templates, 1)), rng.random(shape)
    samples = []
    for rate, ratio in zip(controls, ratios, strict=True):
        chance = difficulty * rate / best
        control = np.where(rng.random(shape) < 0.5, luck, rng.random(shape)) < chance
        resuming = around(rng, ratio, RESUMING, (studies, templates, 1))
        samples.append(as_sample(wipes(rng, control, chance, resuming, cuts), control, cuts))
    return samples


def scored_formats(rng, studies, templates, seeds, controls, ratios, cuts=1):
    """The same with partial scores: the share of a task's checks that pass, where the checks tend to go together."""
    shape = (studies, templates, seeds)
    best = max(controls)
    difficulty = around(rng, best, DIFFICULTY, (studies, templates, 1))

    def score(mean):
        mean = np.broadcast_to(mean, shape).clip(1e-9, 1 - 1e-9)
        return rng.binomial(CHECKS, rng.beta(mean * TOGETHER, (1 - mean) * TOGETHER)) / CHECKS

    samples = []
    for rate, ratio in zip(controls, ratios, strict=True):
        chance = difficulty * rate / best
        control, resuming = score(chance), around(rng, ratio, RESUMING, (studies, templates, 1))
        expected = resuming * (CARRYOVER * control + (1 - CARRYOVER) * chance)
        samples.append(as_sample(sum(score(expected) for _ in range(cuts)), control, cuts))
    return samples


def coverage(rng, studies, templates, seeds, control, ratio, cuts=1, simulate=formats):
    """Coverage and median width for the ratio, and coverage for the paired difference."""
    (sample,) = simulate(rng, studies, templates, seeds, [control], [ratio], cuts)
    defined = sample.base.sum(-1) > 0
    low, high = (bound[defined] for bound in ratio_interval(sample))
    least, most = difference_interval(sample)
    change = control * (ratio - 1)
    return (
        np.mean((low <= ratio) & (ratio <= high)),
        np.median(high - low),
        np.mean((least <= change) & (change <= most)),
    )


def separated(samples):
    """The share of studies in which any two formats get different ranks."""
    p_values = np.stack([ratio_difference(a, b).p_value() for a, b in combinations(samples, 2)], axis=-1)
    return holm(p_values).any(-1).mean()


def whole(sample):
    """No episode is missing."""
    return Bracket(sample, sample)


def evidence(*design):
    return [claims.Format(whole(each), whole(replace(each, treated=each.base))) for each in formats(*design, 3)]


def gap_verdicts(*design):
    return np.array(claims.gaps(evidence(*design), SHARE).decide())


def ranking_verdicts(*design):
    return np.array(claims.correlation(evidence(*design), SHARE).decide())


def fingerprint_verdicts(rng, studies, templates, seeds, control, profiles):
    """`profiles[f][m]` is the share of the wipe's successes that removing field f turns into failure mode m."""
    shape, count = (studies, templates, seeds), len(profiles[0])
    chance = around(rng, control, DIFFICULTY, (studies, templates, 1))

    def causes(profile):
        # On each template a field matters more or less than on average.
        harm = chance * rng.uniform(0.5, 1.5, chance.shape)
        rates = harm[..., None] * profile + (1 - chance[..., None]) / count
        edges, draw = np.cumsum(rates, axis=-1), rng.random((*shape, 1))
        return (draw < edges) & (draw >= edges - rates)

    wipe, *fields = map(causes, np.array([[0.0] * count, *profiles]))
    modes = [[whole(as_sample(field[..., mode], wipe[..., mode])) for field in fields] for mode in range(count)]
    return np.array(claims.contrasts(modes, SHARE).decide())


def scenarios(control):
    """Name, whether the claim is true, and how to simulate it. Most lie on the edge of the claim, where errors peak."""
    same, rising = [control] * 5, list(np.linspace(0.6 * control, control, 5))
    close, ratios = list(np.linspace(control - 0.04, control, 5)), [0.5, 0.6, 0.7, 0.8, 0.9]
    own = (0.5 * np.eye(4, 7)).tolist()
    return [
        ("Gap: identical formats", False, gap_verdicts, (same, [0.8] * 5)),
        ("Gap: exactly 20 points", False, gap_verdicts, (same, [0.9, 0.9, 0.7, 0.7, 0.7])),
        ("Gap: 50 points, but success 5 apart", False, gap_verdicts, ([control, control - 0.05], [0.9, 0.4])),
        ("Gap: 21 points", True, gap_verdicts, ([control] * 2, [0.9, 0.69])),
        ("Gap: 50 points", True, gap_verdicts, ([control] * 2, [0.9, 0.4])),
        ("Ranking: identical formats", False, ranking_verdicts, (same, [0.8] * 5)),
        ("Ranking: ρ = 1, success within 4 points", False, ranking_verdicts, (close, ratios)),
        ("Ranking: ρ = 0.5", False, ranking_verdicts, (rising, [0.7, 0.6, 0.5, 0.9, 0.8])),
        ("Ranking: ρ = 0.4", True, ranking_verdicts, (rising, [0.8, 0.5, 0.7, 0.6, 0.9])),
        ("Ranking: ρ = −1", True, ranking_verdicts, (rising, ratios[::-1])),
        ("Fingerprints: two the same", False, fingerprint_verdicts, (control, [own[0], *own[:3]])),
        ("Fingerprints: one a fainter copy", False, fingerprint_verdicts, (control, [np.divide(own[0], 2), *own[:3]])),
        ("Fingerprints: all different", True, fingerprint_verdicts, (control, own)),
    ]


def verdict_rates(rng, studies, templates, seeds, true, simulate, truth):
    """The shares of studies with the wrong verdict and with the right one."""
    sizes = [min(BATCH, studies - done) for done in range(0, studies, BATCH)]
    supported, refuted = np.hstack([simulate(rng, size, templates, seeds, *truth) for size in sizes]).mean(-1)
    return (refuted, supported) if true else (supported, refuted)


def detected(rng, studies, design, seeds, gap):
    """The simulated power, under the assumptions of `design`."""
    shape = (studies, design.templates, seeds)
    lean = design.spread / 2 * rng.normal(size=(studies, design.templates, 1))
    samples = []
    for ratio in (design.resumability + lean, design.resumability - gap - lean):
        control = rng.random(shape) < design.control
        samples.append(as_sample(wipes(rng, control, design.control, ratio.clip(0, 1)), control))
    found = ratio_difference(*samples)
    return np.mean((found.value > 0) & (found.p_value() <= 0.05 / (design.formats * (design.formats - 1) / 2)))


def interval_table(studies, designs, simulate):
    rng = np.random.default_rng(0)
    controls = (0.3, 0.6, 0.9)
    print()
    print("| Templates × seeds | Control | Lowest coverage | Median width | Difference: lowest coverage | Separated |")
    print("|--|--:|--:|--:|--:|--:|")
    for (templates, seeds), control in product(designs, controls):
        cases = list(product((0.1, 0.5, 0.8, 1), (1, 3)))
        found = np.array([coverage(rng, studies, templates, seeds, control, *case, simulate) for case in cases])
        apart = max(
            separated(simulate(rng, studies, templates, seeds, [control] * count, [0.7] * count, cuts))
            for count, cuts in product((2, 5), (1, 3))
        )
        width = found[cases.index((0.8, 1)), 1]
        cells = f"{found[:, 0].min():.1%} | {width:.2f} | {found[:, 2].min():.1%} | {apart:.1%}"
        print(f"| {templates} × {seeds} | {control} | {cells} |", flush=True)


def verdict_row(studies, index):
    rng = np.random.default_rng(index)
    shown = [(10, 5, 0.6), (24, 10, 0.6), (24, 50, 0.6)]
    rates = [
        verdict_rates(rng, studies, templates, seeds, *scenarios(control)[index][1:])
        for templates, seeds, control in (*shown, *product((10, 24), [10], (0.3, 0.9)))
    ]
    name, true, *_ = scenarios(0.6)[index]
    right = " | ".join(f"{right:.0%}" for _, right in rates[: len(shown)])
    print(f"| {name} | {str(true).lower()} | {max(wrong for wrong, _ in rates):.1%} | {right} |", flush=True)


def power_table(studies):
    rng = np.random.default_rng(0)
    print("\n| Templates × seeds | Formats | Detectable difference | Simulated power |\n|--|--:|--:|--:|")
    for (templates, seeds), count in product([(10, 5), (24, 2), (24, 10), (24, 40)], (2, 5)):
        design = Design(templates, count)
        gap = detectable_difference(design, templates * seeds)
        cells = f"{gap:.2f} | {detected(rng, studies, design, seeds, gap):.0%}" if gap else "none | –"
        print(f"| {templates} × {seeds} | {count} | {cells} |", flush=True)


def main(studies):
    interval_table(studies, [(10, 5), (24, 2), (24, 10), (10, 50), (4, 12), (2, 25)], formats)
    interval_table(studies, [(10, 5), (24, 10)], scored_formats)
    print("\n| Truth | Claim | Wrong, at worst | Right: 10 × 5 | 24 × 10 | 24 × 50 |\n|--|--|--:|--:|--:|--:|")
    for index in range(len(scenarios(0.6))):
        verdict_row(studies, index)
    power_table(studies)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
