"""Making a ledger smaller, and counting what it loses so that the output can say so."""

from bisect import bisect_left
from collections.abc import Callable, Iterable

from resume.ledger.compiler import growing
from resume.ledger.model import Ledger


def drop_least(ledger: Ledger) -> Ledger:
    """Drop the shortest finished frame; failing that, a growing frame's oldest detail; failing that, a whole frame."""
    frames = list(ledger.frames)
    if finished := _finished(ledger):
        del frames[min(finished, key=lambda index: frames[index].active)]
        return ledger.model_copy(update={"frames": frames, "dropped_frames": ledger.dropped_frames + 1})
    for name in ("targets", "windows", "interruptions", "pages", "typed"):
        for index, frame in enumerate(frames):
            # The newest detail is kept. The compiler needs one interruption to know that a frame absorbed a visit.
            if len(details := getattr(frame, name)) > 1:
                frames[index] = frame.model_copy(update={name: details[1:]})
                return ledger.model_copy(update={"frames": frames, "dropped_details": ledger.dropped_details + 1})
    return ledger.model_copy(update={"frames": frames[1:], "dropped_frames": ledger.dropped_frames + len(frames[:1])})


def fit(ledger: Ledger, fits: Callable[[Ledger], bool]) -> Ledger:
    """Drop frames and details in the order of `drop_least`, until `fits` holds or no frame is left.

    A capture can hold thousands of frames, so the number to drop is found by bisection.
    """
    shortest_first = sorted(_finished(ledger), key=lambda index: ledger.frames[index].active)
    count = bisect_left(range(len(shortest_first)), True, key=lambda n: fits(_without(ledger, shortest_first[:n])))
    ledger = _without(ledger, shortest_first[:count])
    while ledger.frames and not fits(ledger):
        ledger = drop_least(ledger)
    return ledger


def _finished(ledger: Ledger) -> list[int]:
    return sorted(set(range(len(ledger.frames))) - set(growing(ledger)))


def _without(ledger: Ledger, indices: Iterable[int]) -> Ledger:
    """Remove these frames. The gap after a session goes with its last frame, or gaps alone could fill the budget."""
    dropped = set(indices)
    frames = [frame for index, frame in enumerate(ledger.frames) if index not in dropped]
    starts = [gap.start for gap in ledger.gaps]
    sessions = {bisect_left(starts, frame.start) for frame in frames}
    gaps = [gap for session, gap in enumerate(ledger.gaps) if session in sessions]
    counts = {
        "dropped_frames": ledger.dropped_frames + len(dropped),
        "dropped_details": ledger.dropped_details + len(ledger.gaps) - len(gaps),
    }
    return ledger.model_copy(update={"frames": frames, "gaps": gaps, **counts})
