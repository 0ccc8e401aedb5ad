"""What crosses a wipe. A successor is rebuilt from JSON and shares no object with the agent before it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel

from resume.core import budget, deletion
from resume.core.memory import Memory, Step, Turn
from resume.core.view import View
from resume.rundir.records import Key
from resume.rundir.trace import Trace


class Handover(NamedTuple):
    note: BaseModel
    turns: list[Turn[Any]]
    padding: str = ""
    removed_chars: int | None = None
    residue: float | None = None


def hand_over(key: Key, memory: Memory[Any], past: Trace, images: Mapping[str, bytes]) -> Handover:
    """What a successor in the arm `key.arm` is given. `past` holds the task from its start to the cut."""
    assert past.begin
    moments = past.moments()

    def note(step: int) -> BaseModel:
        loaded: BaseModel = memory.note.model_validate_json(past.texts[moments[step].note], context={"images": images})
        return loaded

    if key.arm == "wipe":
        return Handover(note(-1), [])
    if key.arm == "blank":
        return Handover(note(0), [])
    if key.arm == "sham":
        screens = [past.screen(moment, images) for moment in moments]
        steps = [
            Step(
                instruction=past.begin.task.instruction, before=screens[n], thought=taken.thought,
                action=taken.action, after=screens[n + 1], error=taken.error,
            )
            for n, taken in enumerate(past.steps)
        ]  # fmt: skip
        return Handover(note(-1), [Turn(note(n), step) for n, step in enumerate(steps)])

    whole = note(-1)
    ablated, removed = deletion.ablate(whole, key.field)
    # A format may show part of its note in the history's place.
    before, shown = ([*memory.history(n, []), *memory.render(n)] for n in (whole, ablated))
    shorter = max(budget.shown_chars(before) - budget.shown_chars(shown), 0)
    remaining = "\n".join(part for part in View("elements").show(shown) if isinstance(part, str))
    return Handover(
        ablated,
        [],
        padding=deletion.filler(shorter) if key.arm == "placebo" else "",
        # A flag, a counter or a picture is content too, though it has no characters of its own.
        removed_chars=max(shorter, sum(map(len, removed)), ablated != whole),
        residue=deletion.residue(removed, remaining),
    )
