"""Actions on a page, as mouse and keyboard events."""

import asyncio
import re
from typing import Any

from resume.actions import Action, quote

from .tab import Document, Point, Refused, Snapshot, Tab

_KEYSTROKES = 200
"""Longer text is inserted in one piece."""
_DRAG_STEPS = 5
_MODIFIERS = ("Control", "Shift", "Alt", "Meta")
_NAMED = (
    *_MODIFIERS, "Enter", "Tab", "Escape", "Backspace", "Delete", "Insert", "Space", "Home", "End", "PageUp",
    "PageDown", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", *(f"F{number}" for number in range(1, 13)),
)  # fmt: skip
_KEYS = {name.lower(): name for name in _NAMED} | {
    "ctrl": "Control", "cmd": "Meta", "command": "Meta", "option": "Alt", "return": "Enter", "esc": "Escape",
    "del": "Delete", "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight",
}  # fmt: skip

Target = tuple[Document, int | Point]


async def perform(tab: Tab, snapshot: Snapshot, action: Action) -> None:
    """Raises `Refused` when the action cannot be done."""
    if action.type == "wait":
        await tab.call(tab.top, "idle")
        return
    if action.type == "press":
        await tab.page.keyboard.press(_chord(action.text))
        return
    target = await _target(tab, snapshot, action)
    if action.type == "scroll":
        await _scroll(tab, target, action.text)
    elif target is None:
        await _type_at_cursor(tab, action.text)
    elif action.type == "type":
        await _fill(tab, target, action.text)
    elif action.type == "select":
        await tab.call(target[0], "choose", target[1], action.text)
    elif action.type == "drag":
        await _drag(tab, await _aim(tab, target), action)
    else:
        await _click(tab, await _aim(tab, target), action)


async def _target(tab: Tab, snapshot: Snapshot, action: Action) -> Target | None:
    if action.element is not None:
        if action.element >= len(snapshot.places):
            raise Refused("that is a message from the browser, not part of the page")
        return snapshot.places[action.element]
    if action.x is None or action.y is None:
        return None
    document, point = tab.top, (action.x / tab.scale, action.y / tab.scale)
    while document.children and (inner := await tab.call(document, "inward", point)) and inner[0] in document.children:
        document, point = document.children[inner[0]], inner[1]
    return document, point


async def _aim(tab: Tab, target: Target) -> Point:
    document, where = target
    # A frame cannot tell whether it is itself in view, so within one the target is always scrolled to.
    x, y = await tab.call(document, "aim", where, document.parent is not None)
    while document.parent:
        document, index = document.parent
        x, y = await tab.call(document, "outward", index, (x, y))
    return x, y


async def _send(tab: Tab, *events: tuple[str, dict[str, Any]]) -> None:
    """Chromium keeps input in order, so no event need wait for the one before."""
    await asyncio.gather(*(tab.cdp.send(f"Input.{method}", event) for method, event in events))


async def _click(tab: Tab, point: Point, action: Action) -> None:
    at = {"x": point[0], "y": point[1]}
    button, mask = ("right", 2) if action.type == "right_click" else ("left", 1)
    events = [{"type": "mouseMoved", **at}]
    for count in (1, 2) if action.type == "double_click" else (1,):
        events.append({"type": "mousePressed", "button": button, "buttons": mask, "clickCount": count, **at})
        events.append({"type": "mouseReleased", "button": button, "clickCount": count, **at})
    await _send(tab, *(("dispatchMouseEvent", event) for event in events))


async def _drag(tab: Tab, start: Point, action: Action) -> None:
    size = tab.page.viewport_size
    x, y = action.to_x or 0, action.to_y or 0
    if size and not (0 <= x < size["width"] * tab.scale and 0 <= y < size["height"] * tab.scale):
        raise Refused("the point to drag to is outside the screen")
    mouse = tab.page.mouse  # Playwright's, which also carries out HTML drag and drop
    await mouse.move(*start)
    await mouse.down()
    await mouse.move(x / tab.scale, y / tab.scale, steps=_DRAG_STEPS)
    await mouse.up()


async def _fill(tab: Tab, target: Target, text: str) -> None:
    if not await tab.call(target[0], "prepare", target[1], text):
        return
    if not text:
        await tab.page.keyboard.press("Delete")
        return
    # The last character is a real keystroke, for fields that search or validate on key events.
    head, last = text[:-1], text[-1]
    if head:
        await _send(tab, ("insertText", {"text": head}))
    await tab.page.keyboard.type(last)


async def _type_at_cursor(tab: Tab, text: str) -> None:
    await tab.call(tab.top, "needCursor")
    keyboard = tab.page.keyboard
    await (keyboard.type(text) if len(text) <= _KEYSTROKES else keyboard.insert_text(text))


async def _scroll(tab: Tab, target: Target | None, direction: str) -> None:
    """What cannot scroll hands over to the frame round it; a page that cannot, to its frames."""
    candidates: list[tuple[Document, int | Point | None]]
    if target is None:
        candidates = [(document, None) for document in (tab.top, *tab.top.children.values())]
    else:
        candidates = [target]
        while parent := candidates[-1][0].parent:
            candidates.append(parent)
    for document, where in candidates:
        if await tab.call(document, "scroll", where, direction):
            return
    raise Refused(f"there is nothing more to scroll {direction} to")


def _chord(text: str) -> str:
    """Playwright's name for a combination. Checked whole, since a bad last key would leave the others held down."""
    keys: list[str] = []
    for word in re.split(r"(?<=[^+])\+", text.replace(" ", "") or "Space"):
        key = (
            word
            if len(word) == 1 and word.isascii() and word.isprintable()
            else _KEYS.get(word.lower().replace("_", ""))
        )
        if key is None or (keys and keys[-1] not in _MODIFIERS):
            raise Refused(f"{quote(text)} is not a key; use a name such as Enter, Tab, Escape, ArrowDown or Control+a")
        keys.append(key.lower() if len(key) == 1 and keys and "Shift" not in keys else key)
    return "+".join(keys)
