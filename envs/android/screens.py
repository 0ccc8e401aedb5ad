"""From what the bridge sees to a `Screen`."""

import base64

from resume.core.screen import Element, Frozen, Image, Screen, Size

STATUS_ROLE = "status"

_STATUS_BAR_SHARE = 0.06
_ROLES = {
    "Switch": "switch", "ToggleButton": "switch", "CheckBox": "checkbox", "RadioButton": "radio", "SeekBar": "slider",
    "Spinner": "combobox", "Button": "button", "ImageView": "image",
}  # fmt: skip


class Node(Frozen):
    text: str
    content_description: str
    hint_text: str
    class_name: str
    package_name: str
    resource_name: str
    edges: tuple[int, int, int, int]
    """Left, top, right and bottom."""
    checkable: bool = False
    checked: bool = False
    clickable: bool = False
    editable: bool = False
    enabled: bool = True
    focused: bool = False
    scrollable: bool = False
    selected: bool = False


class Sight(Frozen):
    activity: str
    size: Size
    nodes: tuple[Node, ...]
    png: str | None
    answer: str

    def screen(self) -> Screen:
        elements = filter(None, (_element(node, self.size) for node in self.nodes))
        package, _, activity = self.activity.partition("/")
        return Screen(
            app=package, title=activity.rpartition(".")[2], size=self.size,
            # The status bar's icons come and go, so they stand last, where they shift no other index.
            elements=tuple(sorted(elements, key=lambda element: element.role == STATUS_ROLE)),
            screenshot=Image(png=base64.b64decode(self.png)) if self.png else None,
        )  # fmt: skip


def _element(node: Node, size: Size) -> Element | None:
    """The element's box is clipped to the screen, since the device does not check where a tap lands."""
    left, top, right, bottom = (
        min(max(edge, 0), limit) for edge, limit in zip(node.edges, (*size, *size), strict=True)
    )
    if right <= left or bottom <= top:
        return None
    label = node.content_description or node.hint_text
    if node.editable:
        name, value = label, "" if node.text == node.hint_text else node.text  # an empty field reports its hint
    else:
        name, value = label or node.text, node.text if label not in ("", node.text) else ""
    states = {
        "checked": node.checked, "unchecked": node.checkable and not node.checked, "selected": node.selected,
        "focused": node.focused and node.editable, "scrollable": node.scrollable, "disabled": not node.enabled,
    }  # fmt: skip
    in_status_bar = node.package_name == "com.android.systemui" and bottom <= _STATUS_BAR_SHARE * max(size)
    return Element(
        role=STATUS_ROLE if in_status_bar else _role(node),
        name=name or node.resource_name.rpartition("/")[2],
        value=value,
        box=(left, top, right - left, bottom - top),
        states=tuple(state for state, holds in states.items() if holds),
    )


def _role(node: Node) -> str:
    if node.editable:
        return "textbox"
    role = next((role for ending, role in _ROLES.items() if node.class_name.endswith(ending)), "text")
    if role not in ("text", "image"):
        return role
    return "list" if node.scrollable else "checkbox" if node.checkable else "button" if node.clickable else role
