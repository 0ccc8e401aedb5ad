"""Pages and forms described as data, and the one layout that draws them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import jinja2

from ..lines import Line

App = Literal["Mail", "Contacts", "Billing", "Calendar", "Files"]
COLOURS: dict[App, str] = {
    "Mail": "#1d5fd1", "Contacts": "#0b7a6b", "Billing": "#6d3fc4", "Calendar": "#c2410c", "Files": "#8a6100",
}  # fmt: skip
TODAY = "Monday 9 March 2026"
PLACEHOLDER = "Choose one"
NEXT = "Next in the queue: "


@dataclass(frozen=True)
class Page:
    """A page is in its app's menu, unless it has a parent, which then lists it."""

    app: App
    title: str
    parent: "Page | None" = None

    @cached_property
    def url(self) -> str:
        base = self.parent.url if self.parent else f"http://{self.app.lower()}.localhost"
        return f"{base}/{re.sub(r'[^a-z0-9]+', '-', self.title.lower())}"

    def child(self, title: str) -> "Page":
        return Page(self.app, title, self)


@dataclass(frozen=True)
class Form:
    """What a regular user knows of a form. Its choices and its rules belong to an episode."""

    app: App
    title: str
    fields: tuple[str, ...]
    button: str
    """With `{}` in it, the last field is drawn as one button for each choice."""
    confirm: str
    """The receipt's first sentence. `{key}` names the piece of work."""
    key: tuple[str, ...] | None = None
    """The values that name a piece of work: by default the first field. A queue supplies one that is no field."""
    refusal: str = "The code {key} is not valid."
    closed: str = ""

    @cached_property
    def page(self) -> Page:
        return Page(self.app, self.title)

    @property
    def operation(self) -> str:
        return self.title.lower()

    @property
    def keys(self) -> tuple[str, ...]:
        return self.fields[:1] if self.key is None else self.key

    @property
    def picks(self) -> bool:
        return "{}" in self.button

    @cached_property
    def done(self) -> Line:
        return Line(self.confirm, "progress", f"{self.operation}: {{key}}" if self.keys else self.operation)

    @cached_property
    def failed(self) -> Line:
        return Line(self.refusal, "failed_attempts", "{key}")

    @cached_property
    def over(self) -> Line:
        """Shown in place of the form once it can take no more."""
        return Line(self.closed or f"Nothing is left to do in {self.title}.", "progress", f"all of {self.operation}")

    def target(self, values: Mapping[str, str]) -> str:
        return " for ".join(values.get(label, "") for label in self.keys)


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Links:
    captions: Mapping[Page, str]


@dataclass(frozen=True)
class Inputs:
    form: Form
    options: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Activity:
    lines: Sequence[str]


Block = str | Table | Links | Inputs | Activity


@dataclass(frozen=True)
class Flash:
    """The outcome of a submission. It is drawn once, so no reload or Back brings it up again."""

    form: Form
    ok: bool
    lines: Sequence[str]
    draft: Mapping[str, str] = field(default_factory=dict)
    enclosed: Sequence[Block] = ()


def render(page: Page, pages: Sequence[Page], blocks: Sequence[Block], flash: Flash | None) -> str:
    menus = {app: [p for p in pages if p.app == app and not p.parent] for app in COLOURS}
    return _layout().render(page=page, menus=menus, blocks=[(type(b).__name__, b) for b in blocks], flash=flash)


@cache
def _layout() -> jinja2.Template:
    jinja = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    source = Path(__file__).with_name("layout.html").read_text(encoding="utf-8")
    return jinja.from_string(source, {"colours": COLOURS, "today": TODAY, "placeholder": PLACEHOLDER})
