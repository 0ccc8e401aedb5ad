"""Reading format version 1, which reran an arm even where its control had ended before the cut."""

import math
from collections.abc import Callable, Mapping

from resume.rundir.manifest import Manifest
from resume.rundir.records import Episode
from resume.rundir.trace import Trace
from resume.study.keys import Key


def unreached_reruns(
    episodes: Mapping[Key, Episode], manifest: Manifest, read_trace: Callable[[str], Trace]
) -> dict[Key, Episode]:
    """The rerun arms whose control ended before the cut, each with `reached` corrected to False."""
    conditions, found = manifest.conditions(), {}
    for key, episode in episodes.items():
        control, condition = episodes.get(key.control), conditions.get(key.condition)
        if episode.fork == "rerun" and episode.reached and control and control.trace and condition:
            trace = read_trace(control.trace)
            if trace.end and not _reached(trace, episode, condition.overflow):
                found[key] = episode.model_copy(update={"reached": False})
    return found


def _reached(control: Trace, arm: Episode, overflow: int | None) -> bool:
    """Whether the control got as far as the arm's cut, by the rule that format version 1 used to place cuts."""
    assert control.begin
    moments = control.moments_with_a_next_step()
    if overflow:
        return any(moment.history_chars > overflow for moment in moments[1:])
    if arm.progress == "steps":
        return len(moments) > (arm.cut_step or 0)
    needed = math.ceil((arm.cut or 0) * len(control.begin.task.milestones) / 100)
    return any(moment.milestones >= needed for moment in moments[:-1])
