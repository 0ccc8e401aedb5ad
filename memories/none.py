"""No note: the floor."""

from pydantic import BaseModel

from resume.core.memory import Memory, Scribe, Step


class Nothing(BaseModel):
    pass


class NoNote(Memory[Nothing]):
    """No note at all: a successor has only the instruction and the screen."""

    note = Nothing

    def update(self, note: Nothing, step: Step, scribe: Scribe) -> Nothing:
        return note
