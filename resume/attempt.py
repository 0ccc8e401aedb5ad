"""One try at one episode, on the driver's side: it builds the job and stores what the worker reports."""

import dataclasses
import re
import threading
import uuid
from collections.abc import Mapping, Sequence

from resume import summary
from resume.cuts import Cuts
from resume.errors import Halt, UsageError
from resume.executors import Executor
from resume.gate import Gate
from resume.job import Job, Prefix
from resume.records import Episode
from resume.store import Run
from resume.trace import Call, Event, Trace


class Attempt:
    """Also the episode's `Journal`."""

    def __init__(self, job: Job, control: Episode | None, run: Run, gate: Gate) -> None:
        self.job = job
        self.name = summary.trace_name(job.key, job.fork)
        self._control, self._run, self._gate = control, run, gate
        self._lock = threading.Lock()
        self._silence = 0.0
        self._held_back = False
        self._abandoned = False

    def carry_out(self, executor: Executor) -> Episode:
        job, control = self.job, self._control
        if control and control.status == "error":
            return summary.failure(job, self._run.trace(self.name), "its control ended in an error")
        if control and job.fork != "rerun":
            prefix = self._prefix(control) if job.fork else None
            if prefix is None:
                return summary.inherit(job, control)
            job = dataclasses.replace(job, prefix=prefix)
        return executor.run(dataclasses.replace(job, earlier=self._run.trace(self.name)), self)

    def silent_after(self, seconds: float) -> float:
        """Let `seconds` pass, and say for how long nothing has been heard. Waiting for the API is not hanging."""
        self._silence = 0.0 if self._held_back else self._silence + seconds
        return self._silence

    def abandon(self) -> None:
        """A thread cannot be killed, but from now on it can neither add to its trace nor start a call."""
        with self._lock:
            self._abandoned = True

    def write(self, events: Sequence[Event], images: Mapping[str, bytes]) -> None:
        calls = [event for event in events if isinstance(event, Call)]
        for call in calls:
            self._gate.charge(call.completion.usage)
        with self._lock:
            if self._abandoned and any(call.completion.usage.tokens for call in calls):
                # Too late for the episode, whose trace another attempt now writes, but the money is spent.
                self._run.append(uuid.uuid4().hex, calls, {})
            self._check()
            self._run.append(self.name, events, images)

    def permit(self) -> None:
        self._held_back = True
        try:
            self._gate.permit()
        finally:
            self._held_back = False
        self._check()

    def slow_down(self, reason: str, retry_after: float | None) -> None:
        self._gate.slow_down(reason, retry_after)

    def _check(self) -> None:
        self._silence = 0.0
        if self._abandoned:
            raise Halt("This attempt was abandoned.")

    def _prefix(self, control: Episode) -> Prefix | None:
        """None if the control ended before the cut."""
        assert control.trace
        job, trace = self.job, self._run.trace(control.trace)
        incomplete = UsageError(
            f"The trace {control.trace} in {self._run.path} is missing or incomplete. Restore it from a copy."
        )
        numbers = [step.number for step in trace.steps]
        if not (trace.begin and trace.end and numbers == list(range(1, (control.steps or 0) + 1))):
            raise incomplete
        # The moment after the last step offers no cut, unless the episode ended for want of context.
        moments = trace.moments()[: None if trace.end.ending == "context_full" else -1]
        cut = Cuts(trace.begin.task, job.study.progress or "steps", job.key.cut or 0, job.condition).first(moments)
        if cut is None:
            return None
        moments = moments[: cut + 1]
        needed = [moments[0].note, moments[-1].note]
        if job.key.arm == "sham":
            needed = [name for moment in moments for name in (moment.screen, moment.note)]
        if not trace.texts.keys() >= set(needed):
            raise incomplete
        texts = {name: trace.texts[name] for name in needed}
        hashes = {sha256 for text in texts.values() for sha256 in re.findall(r'\{"sha256":"([0-9a-f]{64})"\}', text)}
        images = {sha256: self._run.screens[sha256] for sha256 in hashes}
        return Prefix(control.trace, Trace(texts=texts, begin=trace.begin, steps=trace.steps[:cut]), images)
