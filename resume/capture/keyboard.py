"""What a person has typed, and where.

Text is never worked out from the keys. We keep only what a field reports as inserted just after a keystroke. So text
that no field shows, such as a password at a terminal's prompt, cannot be captured, whatever the timing.
"""

from collections.abc import Sequence
from contextlib import suppress

from jeepney import HeaderFields  # type: ignore[import-untyped]

from resume.capture.bus import DAEMON, Node, method
from resume.capture.listener import Input
from resume.capture.tree import FIELDS, PASSWORD, REGISTRY, Tree, Widget
from resume.errors import Broken
from resume.ledger.model import Event

ECHO_SECONDS = 2.0
"""How long after a keystroke a field may report it."""
_EVENTS = {"object:text-changed:insert": "TextChanged", "object:state-changed:focused": "StateChanged"}


class Keyboard:
    def __init__(self, tree: Tree | None, keep_text: bool) -> None:
        self._tree, self._keep_text = tree, keep_text
        self._keys: list[Input] = []
        """The keystrokes that no field has reported yet."""
        self._focus: Node | None = None
        self._typed_in: set[Node] = set()
        self._text: Event | None = None
        self._text_field: Node | None = None
        self._last_typed = 0.0
        if tree:
            registry = Node(REGISTRY.owner, "/org/a11y/atspi/registry")
            rules = [f"interface='org.a11y.atspi.Event.Object',member='{member}'" for member in _EVENTS.values()]
            tree.bus.ask([method(DAEMON, "org.freedesktop.DBus.AddMatch", "s", rule) for rule in rules])
            tree.bus.ask([method(registry, "Registry.RegisterEvent", "s", event) for event in _EVENTS])

    def hear(self, keys: Sequence[Input], widgets: Sequence[Widget], now: float) -> list[Event]:
        """Take in new keystrokes, and return the events that are complete. `widgets` are those just read, if any."""
        self._keys += keys
        focused, insertions = self._signals()
        visited = [node for node in (self._focus, *focused, *(w.node for w in widgets if w.focused)) if node]
        self._focus = visited[-1] if visited else None
        if keys:
            self._typed_in.update(visited)
        events = []
        if self._keys:
            roles = self._roles([*visited, *(node for node, _ in insertions)])
            for node, text in insertions:
                events += self._insert(node, text) if roles[node] in FIELDS else []
            # Not even the length of a password is kept.
            if PASSWORD in roles.values():
                self._keys.clear()
        events += [Event(key.time, "key") for key in self._keys if key.time < now - ECHO_SECONDS]
        self._keys = [key for key in self._keys if key.time >= now - ECHO_SECONDS]
        return events + (self._end_text() if self._last_typed < now - ECHO_SECONDS else [])

    def withholds(self, widget: Widget) -> bool:
        """Whether the widget's content is left out of the visible text, because it would give away what was typed."""
        return not self._keep_text and widget.node in self._typed_in

    def _roles(self, nodes: Sequence[Node]) -> dict[Node, str]:
        """Each node's role. If the application does not answer, all count as password fields, to be safe."""
        with suppress(Broken):
            return dict(zip(nodes, self._tree.roles(nodes) if self._tree else ["" for _ in nodes], strict=True))
        return dict.fromkeys(nodes, PASSWORD)

    def _signals(self) -> tuple[list[Node], list[tuple[Node, str]]]:
        focused, insertions = [], []
        for signal in self._tree.bus.signals() if self._tree else ():
            fields = signal.header.fields
            node, member = Node(fields[HeaderFields.sender], fields[HeaderFields.path]), fields[HeaderFields.member]
            match member, signal.body:
                case "StateChanged", ("focused", 1, *_):
                    focused.append(node)
                case "TextChanged", ("insert", _, _, ("s", str(text)), *_) if text:
                    insertions.append((node, text))
        return focused, insertions

    def _insert(self, node: Node, text: str) -> list[Event]:
        """Match inserted text to keystrokes. Unless pasted, text that outnumbers them was loaded by the application."""
        used = [key for key in self._keys if key.kind == "paste"][:1] if len(text) > 1 else []
        if not used and len(text) > len(self._keys):
            return []
        self._typed_in.add(node)
        if not self._keep_text:
            return []
        used = used or self._keys[: len(text)]
        for key in used:
            self._keys.remove(key)
        ended = self._end_text() if node != self._text_field else []
        start = self._text or Event(used[-1].time, "text")
        self._text, self._text_field, self._last_typed = start._replace(text=start.text + text), node, used[-1].time
        return ended

    def _end_text(self) -> list[Event]:
        text, self._text = self._text, None
        return [text] if text else []
