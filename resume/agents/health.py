"""Tells a backbone that is not working from an agent that slips now and then.

An occasional unusable reply is the agent's failure, and is scored as one. An episode that is full of them measures
the backbone's set-up and not the note, so it ends as an error.
"""

from resume.errors import Senseless
from resume.rundir.trace import Call

IN_A_ROW = 5
"""So many unusable requests in a row end an episode at once."""


class Health:
    """The requests of one episode. A request and its repair count as one."""

    def __init__(self) -> None:
        self._requests: dict[tuple[str, str], list[Call]] = {}

    def note(self, call: Call) -> None:
        """Record how a request ended. `call` is its repair call if it had one, and otherwise its only call."""
        self._requests.setdefault((call.backbone, call.purpose), []).append(call)

    def check(self, ended: bool) -> None:
        """Raise `Senseless` if the actor or the scribe keeps failing. A short episode is judged when it has ended."""
        for calls in self._requests.values():
            failed = [call for call in calls if call.problem]
            in_a_row = len(calls) >= IN_A_ROW and all(call.problem for call in calls[-IN_A_ROW:])
            mostly = len(failed) == len(calls) > 1 or (len(failed) > 2 and 2 * len(failed) > len(calls))
            if in_a_row or (ended and mostly):
                raise Senseless(_explain(failed[-1]))


def _explain(call: Call) -> str:
    reply = call.completion
    category = f" ({reply.category})" if reply.category else ""
    began = f" It began: {reply.text[:150]!r}" if reply.text.strip() else ""
    return (
        f"The replies of {call.backbone} as the {call.purpose} were unusable again and again. "
        f"The last: {call.problem}{category}.{began}"
    )
