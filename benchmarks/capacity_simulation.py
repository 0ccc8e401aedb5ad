"""Checks the capacity's interval against simulated studies whose true capacity is known.

    python benchmarks/capacity_simulation.py [STUDIES]

Each study draws new templates. Each has a load of its own at which its resumability halves, and a difficulty for the
control. The made-up episodes go through the package's own analysis.
"""

import math
import sys
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from resume.analysis.capacity import load_curves
from resume.rundir.records import Episode

LOADS = np.arange(1, 6)
ERRORS = 0.2
"""Where a case has errors, the share of failing wipes that end in one. Successes never do, which is the worst case."""


class Case(NamedTuple):
    middle: float
    """The mean of the loads at which the templates' resumability halves."""
    spread: float = 1.0
    """Their standard deviation."""
    steepness: float = 2.0
    control: tuple[float, float] = (0.9, 0.9)
    """The control's success at the lowest load and at the highest."""
    errors: bool = False

    def resumability(self, shifts):
        """Templates × loads, for templates that are so many standard deviations from the mean."""
        return expit(self.steepness * (self.middle + self.spread * shifts[:, None] - LOADS))

    @property
    def truth(self):
        """Where the mean curve of all templates, drawn straight between the levels, reaches one half."""
        shifts, weights = np.polynomial.hermite_e.hermegauss(101)
        curve = weights @ self.resumability(shifts) / weights.sum()
        return float(np.interp(-0.5, -curve, LOADS, left=-math.inf, right=math.inf))


CASES = {
    "Gradual, at 3.3": Case(3.3),
    "A cliff, at 2.5": Case(2.5, spread=0.3, steepness=20),
    "A cliff that differs by template": Case(3.3, spread=1.5, steepness=20),
    "Nearly flat": Case(3.0, steepness=0.2),
    "Just below the lowest load": Case(0.9),
    "Just above the highest load": Case(5.1),
    "A control that falls to 0.3": Case(3.3, control=(0.9, 0.3)),
    "A fifth of failures end in errors": Case(3.3, errors=True),
}


def episodes(rng, case, templates, seeds):
    resuming = case.resumability(rng.standard_normal(templates))
    difficulty = rng.random(templates) - 0.5
    for (level, load), template, seed in product(enumerate(LOADS), range(templates), range(seeds)):
        mean = np.interp(load, LOADS[[0, -1]], case.control)
        chance = mean + 2 * min(mean, 1 - mean) * difficulty[template]
        control = rng.random() < chance
        wipe = rng.random() < resuming[template, level] * (control + chance) / 2
        status = "error" if case.errors and not wipe and rng.random() < ERRORS else "ok"
        task = {"env": "made-up", "backbone": "model", "memory": "notes", "template": f"t{template}", "seed": seed}
        yield Episode(**task, condition=f"load={load}", arm="control", success=control)
        yield Episode(**task, condition=f"load={load}", arm="wipe", cut=50, success=wipe, status=status)


def coverage(rng, studies, case, templates, seeds):
    """How often the interval holds the truth, and its median width within the loads that were run."""
    truth, covered, widths = case.truth, [], []
    for _ in range(studies):
        [curve] = load_curves(episodes(rng, case, templates, seeds))
        low, high = curve.capacity.ci_low or -math.inf, curve.capacity.ci_high or math.inf
        covered.append(low <= truth <= high)
        widths.append(min(high, LOADS[-1]) - max(low, LOADS[0]))
    return float(np.mean(covered)), float(np.median(widths))


def main(studies):
    rng, designs = np.random.default_rng(0), [(8, 2), (16, 1), (16, 5)]
    print(f"| True curve | {' | '.join(f'{t} × {s}' for t, s in designs)} |\n|--|{'--:|' * len(designs)}")
    for name, case in CASES.items():
        found = (coverage(rng, studies, case, *design) for design in designs)
        print(f"| {name} | {' | '.join(f'{share:.1%} ({width:.1f})' for share, width in found)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
