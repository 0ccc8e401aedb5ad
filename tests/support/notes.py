"""Traces made up from a list of notes, for testing the audit."""

from resume import Action, Task, Verdict
from resume.auditing.fates import judge
from resume.core.text import digest_of
from resume.rundir.trace import Begin, End, Moment, Taken, Trace


def trace_of(steps, instruction="Do the work."):
    """Each step is the needed facts and the note. A note may be a pair: as written, and as the budget left it."""
    trace = Trace()

    def keep(text):
        trace.texts[digest_of(text)] = text
        return text if text.startswith("png:") else digest_of(text)

    def moment(facts, note):
        uncut, shown = ((keep(note[0]),), note[1]) if isinstance(note, tuple) else ((), note)
        ids = tuple(keep(fact.model_dump_json()) for fact in facts)
        return Moment(screen="", note="", digest="", milestones=0, facts=ids, shown=(keep(shown),), uncut_shown=uncut)

    first, *later = (moment(*step) for step in [*steps, ([], "")])
    task = Task(
        template="made-up", seed=0, instruction=instruction, reference_length=len(steps), step_budget=len(steps)
    )
    trace.add(Begin(task=task, start=first))
    blank = {"thought": "", "action": Action(type="wait"), "description": "", "target": None, "error": None}
    for number, after in enumerate(later, 1):
        trace.add(Taken(number=number, after=after, calls=(), **blank))
    trace.add(End(ending="done", verdict=Verdict(checks=())))
    return trace


def fates_in(note, facts, instruction="Do the work."):
    """The fate of each fact in one note that has no notes before it."""
    return [each.fate for each in judge(trace_of([(facts, note)], instruction))]
