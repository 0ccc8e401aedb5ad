"""What the compiler reads (rows and events), how it is set, and the ledger that it builds."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

Method = Literal["native", "containment", "nearby", "zone"]


@dataclass(frozen=True)
class Settings:
    """The defaults are the published ones. Times are in seconds."""

    dwell_cap: float = 90
    session_gap: float = 300
    flicker: float = 20
    """The longest visit that folds into the frame around it; 0 folds none."""
    typed_text: bool = False
    whole_urls: bool = False
    """If true, a page's entity is its whole URL, including ids and the port."""


class Row(NamedTuple):
    """What was in front on one monitor at one moment."""

    id: int
    time: float
    """Seconds since the Unix epoch, or since the start of a logical clock."""
    app: str
    window: str = ""
    url: str = ""
    monitor: str = ""


class Target(NamedTuple):
    """What a click hit, and how that is known."""

    label: str
    method: Method


class Event(NamedTuple):
    time: float
    kind: Literal["key", "text", "click", "copy"]
    text: str = ""
    target: Target | None = None
    monitor: str | None = None
    """None stands for the monitor of the latest row."""


class Window(BaseModel):
    title: str = ""
    count: int = 0


class Page(BaseModel):
    kind: str = ""
    entity: str = ""
    count: int = 0


class Interruption(BaseModel):
    app: str = ""
    site: str = ""
    seconds: float = 0.0


class Click(BaseModel):
    label: str = ""
    method: Method = "native"
    row: int = 0
    """The id of the row that was on the screen at the click, which is shown as the evidence."""


class Frame(BaseModel):
    """A stretch of attention on one app and site."""

    app: str = ""
    site: str = ""
    monitor: str = ""
    start: float = 0.0
    end: float = 0.0
    active: float = 0.0
    rows: list[int] = Field(default_factory=list)
    windows: list[Window] = Field(default_factory=list)
    pages: list[Page] = Field(default_factory=list)
    keys: int = 0
    clicks: int = 0
    copies: int = 0
    typed: list[str] = Field(default_factory=list)
    targets: list[Click] = Field(default_factory=list)
    interruptions: list[Interruption] = Field(default_factory=list)


class Gap(BaseModel):
    """A stretch with no row on any monitor, long enough to end a session."""

    start: float = 0.0
    end: float = 0.0


class Ledger(BaseModel):
    """The compiler's whole state, so that it can go on from a ledger that was saved as JSON."""

    frames: list[Frame] = Field(default_factory=list)
    gaps: list[Gap] = Field(default_factory=list)
    rows: int = 0
    """How many rows were compiled. The next two fields describe the latest."""
    time: float = 0.0
    monitor: str = ""
    dropped_frames: int = 0
    dropped_details: int = 0
