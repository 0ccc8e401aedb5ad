"""What a window shows, read from its AT-SPI tree. The content of a password field is never asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from jeepney import Message  # type: ignore[import-untyped]

from resume.capture.bus import DAEMON, Bus, Node, attribute, method
from resume.capture.x11 import Window
from resume.core.screen import Box, Element

REGISTRY = Node("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
MAX_NODES = 3000
MAX_CHILDREN = 400
MAX_TEXT = 8000
PASSWORD = "password text"
_REMEMBERED = 50_000

# Bit numbers of AtspiStateType.
_ACTIVE, _EDITABLE, _FOCUSED, _MULTI_LINE, _SELECTABLE, _SELECTED = 1, 7, 12, 17, 22, 23
_SENSITIVE, _SHOWING, _VISIBLE, _MANAGES = 24, 25, 30, 31
_STATES = {4: "checked", 20: "checked", 10: "expanded", _SELECTED: "selected"}
_ROLES = {
    "push button": "button", "toggle button": "button", "check box": "checkbox", "radio button": "radio",
    "combo box": "combobox", "page tab": "tab", "menu item": "menuitem", "check menu item": "menuitem",
    "radio menu item": "menuitem", "table cell": "cell", "table column header": "columnheader",
    "column header": "columnheader", "list item": "listitem", "spin button": "spinbutton", "label": "text",
    "static": "text", "paragraph": "text", "text": "textbox", "entry": "textbox", PASSWORD: "password",
}  # fmt: skip
_LAYOUT = {
    "filler", "panel", "frame", "window", "dialog", "alert", "file chooser", "scroll pane", "viewport", "split pane",
    "menu bar", "tool bar", "page tab list", "status bar", "layered pane", "list box", "info bar", "table",
    "tree table",
}  # fmt: skip
_IGNORED = {"separator", "scroll bar", "tool tip", "icon", "animation", "unknown"}
FIELDS = {"text", "entry", "spin button", "terminal", "paragraph"}
_CONTROLS = {"push button", "toggle button", "check box", "radio button"}
"""The children of these controls are not read, because they only repeat the control's name."""


@dataclass
class Widget:
    node: Node
    bits: int
    role: str = ""
    name: str = ""
    text: str = ""
    url: str = ""
    box: Box = (0, 0, 0, 0)
    children: list["Widget"] = field(default_factory=list)

    def has(self, state: int) -> bool:
        return bool(self.bits >> state & 1)

    @property
    def focused(self) -> bool:
        return self.has(_FOCUSED)

    @property
    def editable(self) -> bool:
        return self.has(_EDITABLE)

    @property
    def multi_line(self) -> bool:
        return self.has(_MULTI_LINE)

    def walk(self) -> Iterator["Widget"]:
        stack = [self]
        while stack:
            yield (widget := stack.pop())
            stack += reversed(widget.children)

    def element(self) -> Element | None:
        """None for a widget that only holds others, or has nothing to say."""
        if self.role in _LAYOUT or self.role in _IGNORED or min(self.box[2:]) <= 0:
            return None
        role, name, value = _ROLES.get(self.role, self.role), self.name.strip(), self.text
        if role == "text":
            name, value = name or value.strip(), ""
        if not (name or value or role in ("textbox", "password", "button", "checkbox", "combobox", "canvas")):
            return None
        states = [word for bit, word in _STATES.items() if self.has(bit)]
        states += ["focused"] * (self.focused and role in ("textbox", "password"))
        states += ["disabled"] * (not self.has(_SENSITIVE))
        return Element(role=role, name=name, value=value, box=self.box, states=tuple(dict.fromkeys(states)))


class Tree:
    def __init__(self, bus: Bus) -> None:
        self.bus = bus
        self._pids: dict[str, int | None] = {}
        self._roles: dict[Node, str] = {}

    def applications(self, pid: int) -> list[Node]:
        """The applications on the bus that belong to this process."""
        [listed] = self.bus.ask([method(REGISTRY, "Accessible.GetChildren")])
        nodes = [Node(*entry) for entry in listed or ()]
        new = [node.owner for node in nodes if node.owner not in self._pids]
        calls = [method(DAEMON, "org.freedesktop.DBus.GetConnectionUnixProcessID", "s", owner) for owner in new]
        self._pids.update(zip(new, self.bus.ask(calls), strict=True))
        return [node for node in nodes if self._pids[node.owner] == pid]

    def ping(self, window: Window) -> None:
        """Returns once the window's application has answered, which shows that it has handled earlier input."""
        self.bus.ask([method(node, "Accessible.GetRole") for node in self.applications(window.pid)])

    def read(self, window: Window) -> list[Widget]:
        """The window's widgets that are showing, and then those of its application's open menus."""
        lists = self.bus.ask([method(node, "Accessible.GetChildren") for node in self.applications(window.pid)])
        tops = self._showing([Node(*entry) for entries in lists for entry in entries or ()])
        for top, name in zip(tops, self.bus.ask([attribute(top.node, "Accessible.Name") for top in tops]), strict=True):
            top.name = name or ""
        frames = [top for top in tops if top.role != "window" and (top.name == window.title or top.has(_ACTIVE))]
        frames.sort(key=lambda top: (top.name != window.title, not top.has(_ACTIVE)))
        roots = frames[:1] + [top for top in tops if top.role == "window"]
        level, seen = roots, {root.node for root in roots}
        while level and len(seen) < MAX_NODES:
            families = [(parent, [n for n in nodes if n not in seen]) for parent, nodes in self._describe(level)]
            fresh = list(dict.fromkeys(node for _, nodes in families for node in nodes))[: MAX_NODES - len(seen)]
            seen.update(fresh)
            level = self._showing(fresh)
            unplaced = {widget.node: widget for widget in level}
            for parent, nodes in families:
                parent.children = [unplaced.pop(node) for node in nodes if node in unplaced]
        return [widget for root in roots for widget in root.walk()]

    def _showing(self, nodes: Sequence[Node]) -> list[Widget]:
        """Those of the nodes that are on the screen, with their states and roles."""
        states = self.bus.ask([method(node, "Accessible.GetState") for node in nodes])
        widgets = [Widget(node, bits[0]) for node, bits in zip(nodes, states, strict=True) if bits]
        widgets = [widget for widget in widgets if widget.has(_SHOWING) and widget.has(_VISIBLE)]
        for widget, role in zip(widgets, self.roles([widget.node for widget in widgets]), strict=True):
            widget.role = role
        return [widget for widget in widgets if widget.role and widget.role not in _IGNORED]

    def roles(self, nodes: Sequence[Node]) -> list[str]:
        """Each node's role, or "" for a node that disappeared before we could ask."""
        # A field can turn into a password field. One that has been a password field stays one, even if revealed.
        unsure = [node for node in dict.fromkeys(nodes) if self._roles.get(node, "text") in ("text", "entry")]
        roles = self.bus.ask([method(node, "Accessible.GetRoleName") for node in unsure])
        if len(self._roles) > _REMEMBERED:
            asked = set(nodes)
            self._roles = {node: role for node, role in self._roles.items() if role == PASSWORD or node in asked}
        self._roles.update((node, role) for node, role in zip(unsure, roles, strict=True) if role)
        return [self._roles.get(node, "") for node in nodes]

    def _describe(self, widgets: Sequence[Widget]) -> list[tuple[Widget, list[Node]]]:
        """Fill in the widgets, and give each one's children."""
        answers = self._ask([_questions(widget) for widget in widgets])
        further = []
        for widget, answer in zip(widgets, answers, strict=True):
            widget.name = (answer.get("name") or widget.name)[:MAX_TEXT]
            widget.box, widget.url = answer.get("box") or widget.box, answer.get("url") or ""
            further.append(_further_questions(widget, answer))
        families = []
        for widget, answer, more in zip(widgets, answers, self._ask(further), strict=True):
            widget.name, widget.text = widget.name or more.get("description") or "", more.get("text") or ""
            children = answer.get("children") or more.get("children") or ()
            families.append((widget, [Node(*child) for child in children[:MAX_CHILDREN]]))
        return families

    def _ask(self, questions: Sequence[dict[str, Message]]) -> list[dict[str, Any]]:
        values = iter(self.bus.ask([call for calls in questions for call in calls.values()]))
        return [{key: next(values) for key in calls} for calls in questions]


def _questions(widget: Widget) -> dict[str, Message]:
    node, calls = widget.node, {}
    if widget.role not in _LAYOUT:
        calls["name"] = attribute(node, "Accessible.Name")
        calls["box"] = method(node, "Component.GetExtents", "u", 0)
    if widget.role in FIELDS:
        calls["length"] = attribute(node, "Text.CharacterCount")
    if widget.role == "document web":
        calls["url"] = method(node, "Document.GetAttributeValue", "s", "URI")
    closed_menu = widget.role == "menu" and widget.has(_SELECTABLE) and not widget.has(_SELECTED)
    if widget.has(_MANAGES):
        calls["count"] = attribute(node, "Accessible.ChildCount")
    elif widget.role not in (*_CONTROLS, "label", PASSWORD) and not closed_menu:
        calls["children"] = method(node, "Accessible.GetChildren")
    return calls


def _further_questions(widget: Widget, answer: dict[str, Any]) -> dict[str, Message]:
    node, calls = widget.node, {}
    if answer.get("length"):
        calls["text"] = method(node, "Text.GetText", "ii", 0, min(answer["length"], MAX_TEXT))
    if not widget.name and widget.role not in _LAYOUT:
        calls["description"] = attribute(node, "Accessible.Description")
    # Listing the cells of a spreadsheet would hang its application.
    if 0 < (answer.get("count") or 0) <= MAX_NODES:
        calls["children"] = method(node, "Accessible.GetChildren")
    return calls
