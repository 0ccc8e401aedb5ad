"""The baseline that most agents use: a sliding window over the raw steps."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from resume.core.memory import Memory, Scribe, Step
from resume.core.screen import Part, Screen


class PastStep(BaseModel):
    screen: Screen = Screen()
    """The screen on which the action was chosen."""
    summary: str = ""


class LastNNote(BaseModel):
    steps: list[PastStep] = []


class LastN(Memory[LastNNote]):
    """The last n steps as they were: screen, thought and action. No model call."""

    note = LastNNote

    def __init__(self, n: Annotated[int, Field(ge=1)] = 3) -> None:
        self.n = n

    def update(self, note: LastNNote, step: Step, scribe: Scribe) -> LastNNote:
        return LastNNote(steps=[*note.steps, PastStep(screen=step.before, summary=step.summary())][-self.n :])

    def render(self, note: LastNNote) -> Sequence[Part]:
        if not note.steps:
            return []
        steps: list[Part] = [part for step in note.steps for part in (step.screen, step.summary)]
        return ["The latest steps, oldest first. Each is a screen, then what was done on it.", *steps]

    def shrink(self, note: LastNNote) -> LastNNote:
        """The oldest step goes first. The only step left loses the start of its thought, and keeps its action."""
        if len(note.steps) == 1 and (summary := note.steps[0].summary):
            return LastNNote(steps=[PastStep(screen=note.steps[0].screen, summary=summary[len(summary) // 10 + 1 :])])
        return LastNNote(steps=note.steps[1:])
