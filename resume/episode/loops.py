"""Finding where an agent went round in circles."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

from resume.core.screen import Screen
from resume.rundir.records import Label
from resume.rundir.trace import Moment, Taken

LOOP = 3
"""How many times one action is taken in one state before it counts as a loop."""


def loops_in(start: Moment, steps: Sequence[Taken], texts: Mapping[str, str]) -> Iterator[Label]:
    """One action in one state, again and again, with nothing new seen on the way round.

    A digest leaves out positions, so for a scroll the state also takes in which part of the page is in view.
    """
    moments = [start, *(step.after for step in steps)]
    scrolls = [step.action.type in ("scroll", "swipe") for step in steps]
    sideways = any(step.action.text in ("left", "right") for step in steps)
    views = _views(moments, texts if any(scrolls) else {}, sideways)
    seen: set[Hashable] = {start.digest, views[0]}
    taken: dict[tuple[Hashable, str], list[int]] = defaultdict(list)
    stale: list[Taken] = []  # These are the steps since the agent last saw anything new.
    stretches = [stale]
    for n, step in enumerate(steps):
        before, after = views[n : n + 2] if scrolls[n] else (moments[n].digest, step.after.digest)
        if after not in seen:
            stretches.append(stale := [])
        elif not (step.action.type == "wait" and step.error):  # The agent did not choose this wait.
            stale.append(step)
        seen |= {step.after.digest, views[n + 1]}
        taken[before, step.description].append(step.number)
    for stretch in stretches:
        numbers = {step.number for step in stretch}
        for (_, description), times in taken.items():
            # The first time may have shown something new; the later ones must all be in this stretch.
            again = [n for n in times[1:] if n in numbers]
            if len(again) >= LOOP - 1:
                yield Label(mode="repeat_loop", steps=tuple(again), reason=f"went round in circles on {description}")
                break


def got_out(loop: Label, steps: Sequence[Taken]) -> bool:
    """Whether the agent made progress after the loop: by milestones or, if it never held one, by new screens."""
    end = loop.steps[-1]
    if any(step.after.milestones for step in steps):
        return any(step.after.milestones > steps[end - 1].after.milestones for step in steps[end:])
    return len({step.after.digest for step in steps[end:]} - {step.after.digest for step in steps[:end]}) >= LOOP


def _views(moments: Sequence[Moment], texts: Mapping[str, str], sideways: bool) -> list[Hashable]:
    """For each moment, its digest and what is in view."""
    stored = [json.loads(texts.get(moment.screen, "{}")) for moment in moments]
    pictures = [str(each.pop("screenshot", None)) for each in stored]
    screens = [Screen.model_validate(each) for each in stored]
    wordings: dict[str, set[str]] = defaultdict(set)
    for moment, screen in zip(moments, screens, strict=True):
        wordings[moment.digest].add(str(screen.structure()))
    views: list[Hashable] = []
    for moment, screen, picture in zip(moments, screens, pictures, strict=True):
        # Self-changing text, such as a clock, shifts its neighbours sideways and changes the picture without a scroll.
        places = tuple((e.box[0] * sideways, e.box[1]) for e in screen.elements)
        ticking = len(wordings[moment.digest]) > 1
        # A canvas or an editor's text scrolls within one element, and only the picture shows that.
        listed_whole = any("offscreen" in e.states for e in screen.elements)
        views.append((moment.digest, places, None if ticking or listed_whole else picture))
    return views
