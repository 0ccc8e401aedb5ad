"""An agent's steps as a recorder would have captured them, on a logical clock."""

from resume.core.memory import Step
from resume.core.screen import Screen
from resume.ledger.clicks import resolve_click
from resume.ledger.model import Event, Row

STEP_SECONDS = 10
"""Every step takes this long, so that a ledger does not depend on how fast the model answered."""

_CLICKS = {"click", "double_click", "right_click", "long_press", "select", "drag"}
_COPIES = {"control+c", "ctrl+c", "meta+c", "cmd+c"}


def capture(
    step: Step, number: int, seconds: int = STEP_SECONDS, targets: bool = True
) -> tuple[list[Row], list[Event]]:
    """The rows and events of step `number`, counted from 1. Only step 1 also has a row for the screen before it."""
    rows = [_row(step.before, 0, seconds)] if number == 1 else []
    rows.append(_row(step.after, number, seconds))
    action, moment = step.action, (number - 0.5) * seconds
    if step.error:
        return rows, []
    if action.type == "type":
        return rows, [Event(moment, "text", action.text)]
    if action.type == "press":
        return rows, [Event(moment, "copy" if action.text.lower() in _COPIES else "key")]
    if action.type in _CLICKS:
        point = action.point(step.before) if targets else None
        target = resolve_click(*point, step.before.elements, step.before.size) if point else None
        return rows, [Event(moment, "click", target=target)]
    return rows, []


def _row(screen: Screen, number: int, seconds: int) -> Row:
    return Row(number + 1, float(number * seconds), screen.app.strip() or "unknown", screen.title, screen.location)
