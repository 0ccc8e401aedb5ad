"""From our actions to AndroidWorld's."""

import re
import unicodedata
from typing import NamedTuple

from resume.core.action import Action, ActionType, quote
from resume.core.screen import Screen

Command = dict[str, str | int] | list[str]
"""The fields of a `JSONAction`, or the arguments of the device's `input` program."""

ACTIONS: tuple[ActionType, ...] = (
    "click", "double_click", "long_press", "type", "press", "scroll", "swipe", "open_app", "back", "home", "wait",
    "answer", "done", "give_up",
)  # fmt: skip
MAX_TYPED = 2000

_TAPS = {"click": "click", "double_click": "double_tap", "long_press": "long_press"}
_PLAIN = {"back": "navigate_back", "home": "navigate_home", "wait": "wait"}
_KEYS = {"enter": "keyboard_enter", "return": "keyboard_enter", "back": "navigate_back", "home": "navigate_home"}
# AndroidWorld's vertical swipes are named for where the finger goes, its horizontal ones for where it starts.
_SWIPES = {"up": "up", "down": "down", "left": "right", "right": "left"}
# These keys empty a field. `JSONAction.clear_text` would do the same, but AW-Extend's older version lacks it.
_CLEAR: list[Command] = [["keycombination", "KEYCODE_CTRL_LEFT", "KEYCODE_A"], ["keyevent", "KEYCODE_DEL"]]


class Plan(NamedTuple):
    commands: list[Command]
    problem: str | None = None
    """A message for the agent, if the action could not be done just as it asked."""


def plan(action: Action, screen: Screen) -> Plan:
    """Targets are sent as points, because the device would look an index up in a newer tree than the agent saw."""
    point = action.point(screen)
    match action.type:
        case "click" | "double_click" | "long_press":
            assert point
            return Plan([_tap(_TAPS[action.type], point)])
        case "type":
            return _type(action.text, point)
        case "press" if key := _KEYS.get(action.text.strip().lower()):
            return Plan([{"action_type": key}])
        case "press":
            return Plan([], "the only keys on this phone are Enter, Back and Home")
        case "scroll":
            return Plan([_scroll(action.text, point, screen)])
        case "swipe":
            return Plan([{"action_type": "swipe", "direction": _SWIPES[action.text]}])
        case "open_app":
            return Plan([{"action_type": "open_app", "app_name": action.text.strip().lower()}])
        case "answer":
            return Plan([{"action_type": "answer", "text": action.text}])
        case _:
            return Plan([{"action_type": _PLAIN[action.type]}])


def _tap(kind: str, point: tuple[int, int]) -> Command:
    return {"action_type": kind, "x": point[0], "y": point[1]}


def _type(text: str, point: tuple[int, int] | None) -> Plan:
    # We reduce the text to ASCII first. AndroidWorld does so after escaping, so a full-width `;` would reach the shell.
    typed = re.sub(r"[^\n -~]", "", unicodedata.normalize("NFKD", text.replace("\t", " ")))
    if len(typed) > MAX_TYPED:
        return Plan([], f"at most {MAX_TYPED} characters can be typed in one step")
    commands: list[Command] = [_tap("click", point), {"action_type": "wait"}, *_CLEAR] if point else []
    if typed:
        commands.append({"action_type": "input_text", "text": typed})
    return Plan(commands, None if typed == text else f"this phone takes only ASCII, so it got {quote(typed)}")


def _scroll(direction: str, point: tuple[int, int] | None, screen: Screen) -> Command:
    """Within a list, swipe from its middle to an edge, as AndroidWorld does when it is given the list's index."""
    lists = screen.model_copy(update={"elements": tuple(e for e in screen.elements if "scrollable" in e.states)})
    within = lists.element_at(*point) if point else None
    if within is None:
        return {"action_type": "scroll", "direction": direction}
    (left, top, width, height), (x, y) = within.box, within.centre
    ends = {"down": (x, top), "up": (x, top + height - 1), "right": (left, y), "left": (left + width - 1, y)}
    return ["swipe", *map(str, (x, y, *ends[direction]))]
