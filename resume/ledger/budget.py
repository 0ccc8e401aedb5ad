"""Making a ledger smaller, and counting what it loses so that the output can say so."""

from resume.ledger.compiler import growing
from resume.ledger.model import Ledger


def drop_least(ledger: Ledger) -> Ledger:
    """Without its shortest finished frame, or else the oldest detail of a growing one, or else its oldest frame."""
    frames = list(ledger.frames)
    if finished := set(range(len(frames))) - set(growing(ledger)):
        del frames[min(finished, key=lambda index: (frames[index].active, index))]
        return ledger.model_copy(update={"frames": frames, "dropped_frames": ledger.dropped_frames + 1})
    for name in ("targets", "windows", "interruptions", "pages", "typed"):
        for index, frame in enumerate(frames):
            # The newest stays: an interruption, for one, is what marks a frame as a host.
            if len(details := getattr(frame, name)) > 1:
                frames[index] = frame.model_copy(update={name: details[1:]})
                return ledger.model_copy(update={"frames": frames, "dropped_details": ledger.dropped_details + 1})
    return ledger.model_copy(update={"frames": frames[1:], "dropped_frames": ledger.dropped_frames + len(frames[:1])})
