"""How large a difference in resumability a study can detect, with the test that the leaderboard's ranks use."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy import special

from resume.analysis.intervals import ALPHA, UNSEEN, critical, odd_error
from resume.errors import UsageError

POWER = 0.8
MOST_TASKS = 1_000_000


@dataclass(frozen=True)
class Design:
    """What is assumed before any episode has run. Differences are at one cut; pooling cuts detects no less."""

    templates: int
    formats: int = 2
    """The number of formats. Holm's correction covers the comparison of every pair of them."""
    control: float = 0.6
    """The control's success rate."""
    resumability: float = 0.9
    """The resumability of the better format."""
    carryover: float = 0.5
    """How closely a wipe's outcome follows its control's: at 0 not at all, and at 1 it fails if the control did."""
    spread: float = 0.1
    """The standard deviation, between templates, of the difference between the two formats."""

    def __post_init__(self) -> None:
        if self.templates < 1 or self.formats < 2:
            raise UsageError("A difference needs at least one template and two formats.")
        if not (0 < self.control <= 1 and 0 < self.resumability <= 1):
            raise UsageError("The assumed control success and resumability must be above 0 and at most 1.")
        if not (0 <= self.carryover <= 1 and 0 <= self.spread <= 1):
            raise UsageError("The assumed carryover and spread must be between 0 and 1.")


def power(design: Design, tasks: int, difference: float) -> float:
    """The chance that the better of two formats is shown to be better, at the strictest step of Holm's correction."""
    templates = min(design.templates, tasks)
    noise = sum(_noise(design, design.resumability - drop) for drop in (0, difference)) / tasks
    # With one template there is no variation between templates, so only the tasks' own noise counts.
    spread = design.spread**2 if templates > 1 else 0.0
    error = max(math.sqrt(noise + spread / templates), 1e-9)
    within = math.sqrt(noise + spread / tasks + UNSEEN / (design.control * tasks) ** 2)
    freedom = max(templates - 1, 1)
    t, z = critical(freedom, ALPHA / math.comb(design.formats, 2))
    # The test estimates the error between templates, so the power is averaged over 200 quantiles of that estimate.
    luck = np.sqrt(special.chdtri(freedom, (np.arange(200) + 0.5) / 200) / freedom) * (templates > 1)
    between = np.hypot(error * luck, odd_error(templates))
    return float(special.ndtr((difference - np.maximum(t * between, z * within)) / error).mean())


def detectable_difference(design: Design, tasks: int, wanted: float = POWER) -> float | None:
    """The least difference, in whole points, that `tasks` tasks per format detect; None if not even the largest."""
    if tasks < 1:
        return None
    differences = (points / 100 for points in range(1, int(100 * design.resumability + 1e-9) + 1))
    return next((difference for difference in differences if power(design, tasks, difference) >= wanted), None)


def tasks_needed(design: Design, difference: float, wanted: float = POWER) -> int | None:
    """Tasks per format, a whole number of seeds for each template; None if it takes more templates, not seeds."""
    if not 0 < difference <= design.resumability:
        raise UsageError(f"The difference to detect must be above 0 and at most {design.resumability}, such as 0.2.")
    sizes = range(design.templates, MOST_TASKS + 1, design.templates)
    index = bisect_left(sizes, True, key=lambda tasks: power(design, tasks, difference) >= wanted)
    return sizes[index] if index < len(sizes) else None


def _noise(design: Design, ratio: float) -> float:
    """The variance that one task adds to a format's resumability."""
    control, wipe = design.control, design.control * ratio
    return (wipe * (1 - wipe) + ratio**2 * control * (1 - control) * (1 - 2 * design.carryover)) / control**2
