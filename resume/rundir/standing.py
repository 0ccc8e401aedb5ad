"""How far a run has got, and which of its episodes may be analysed yet.

Successes end sooner than failures, so the episodes that happen to be finished at any moment flatter every format.
Rates therefore count a study's tasks in the order of its schedule, up to the first that is not wholly finished.
"""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from resume.study.keys import Key
from resume.study.model import Study
from resume.study.schedule import schedule


class Standing(NamedTuple):
    planned: Counter[Key]
    """For each series (see `Key.series`), the number of tasks on which it was to run."""
    ahead: set[Key]
    """Finished episodes that do not count yet, because each study that wants them has an earlier task unfinished."""


def of(studies: Iterable[Study], recorded: Collection[Key], whole_series_count: bool = False) -> Standing:
    """With `whole_series_count`, a complete series always counts. It is for runs that list no finished studies."""
    planned: set[Key] = set()
    counted: set[Key] = set()
    for study in studies:
        finished_so_far = True
        for _, task in itertools.groupby((each.key for each in schedule(study)), lambda key: (key.seed, key.template)):
            keys = set(task)
            planned |= keys
            finished_so_far = finished_so_far and all(key in recorded for key in keys)
            counted |= keys if finished_so_far else set()
    ahead = {key for key in planned - counted if key in recorded}
    if whole_series_count and ahead:
        lacking = {key.series for key in planned if key not in recorded}
        ahead = {key for key in ahead if key.series in lacking}
    return Standing(Counter(key.series for key in planned), ahead)
