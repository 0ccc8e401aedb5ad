"""Activity Frames (arXiv 2608.05784): a ledger of screen activity, compiled with no model."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import BaseModel, Field

from resume.ledger.budget import drop_least
from resume.ledger.compiler import PUBLISHED, compile_rows
from resume.ledger.model import Ledger, Page, Settings
from resume.ledger.output import to_block
from resume.ledger.steps import STEP_SECONDS, capture
from resume.memory import Memory, Scribe, Step
from resume.roles import Tag
from resume.screen import Part


class Entities(BaseModel):
    """The pages and typed text of one frame."""

    frame: int = 0
    """The id of the frame's first row."""
    pages: list[Page] = []
    typed: list[str] = []


class FramesNote(BaseModel):
    """A ledger, with its entities set apart so that they can carry a role."""

    activity: Ledger = Field(default_factory=Ledger)
    entities: Annotated[list[Entities], Tag("bindings")] = []

    @classmethod
    def of(cls, ledger: Ledger) -> "FramesNote":
        bare = [frame.model_copy(update={"pages": [], "typed": []}) for frame in ledger.frames]
        entities = [
            Entities(frame=f.rows[0], pages=f.pages, typed=f.typed) for f in ledger.frames if f.pages or f.typed
        ]
        return cls(activity=ledger.model_copy(update={"frames": bare}), entities=entities)

    def ledger(self) -> Ledger:
        held = {entry.frame: {"pages": entry.pages, "typed": entry.typed} for entry in self.entities}
        frames = [frame.model_copy(update=held.get(frame.rows[0])) for frame in self.activity.frames]
        return self.activity.model_copy(update={"frames": frames})


class Frames(Memory[FramesNote]):
    """Activity Frames: apps, pages and input counts, compiled from the screens. No model call."""

    note = FramesNote
    settings: ClassVar[Settings] = PUBLISHED

    def __init__(
        self,
        seconds: Annotated[int, Field(ge=1, le=3600)] = STEP_SECONDS,
        min_minutes: Annotated[float, Field(ge=0)] = 0,
        clicks: bool = False,
    ) -> None:
        self.seconds = seconds
        self.min_minutes = min_minutes
        self.clicks = clicks

    def update(self, note: FramesNote, step: Step, scribe: Scribe) -> FramesNote:
        # The first step adds two rows and each later one adds one, so the row count is the next step's number.
        rows, events = capture(step, max(note.activity.rows, 1), self.seconds, self.clicks)
        return FramesNote.of(compile_rows(rows, events, self.settings, onto=note.ledger()))

    def render(self, note: FramesNote) -> Sequence[Part]:
        block = to_block(note.ledger(), self.min_minutes)
        return [block] if block else []

    def shrink(self, note: FramesNote) -> FramesNote:
        """The shortest finished frame goes first, and the block says how many went."""
        length, ledger = len(to_block(note.ledger(), self.min_minutes)), drop_least(note.ledger())
        # Stating an omission for the first time can take more room than the omission saves.
        while ledger.frames and len(to_block(ledger, self.min_minutes)) > length:
            ledger = drop_least(ledger)
        return FramesNote.of(ledger)
