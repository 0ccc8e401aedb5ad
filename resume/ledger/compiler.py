"""Rows and events into frames, in one pass that can stop after any row and go on later."""

from collections.abc import Iterable
from functools import lru_cache
from operator import itemgetter

from resume.ledger.model import Click, Event, Frame, Gap, Interruption, Ledger, Page, Row, Settings, Window
from resume.ledger.pages import Address, read_url

PUBLISHED = Settings()
_NO_PAGE = Address("", "")
# Some apps put direction marks and zero-width characters in their names.
_INVISIBLE = dict.fromkeys([0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF])


def compile_rows(
    rows: Iterable[Row], events: Iterable[Event] = (), settings: Settings = PUBLISHED, onto: Ledger | None = None
) -> Ledger:
    """The ledger of these rows and events, in any order. Rows with no app are skipped.

    With `onto`, which is not changed, they continue that ledger, and the result is the same as compiling
    everything at once. They must then come after all that it holds.
    """
    compiler = _Compiler(onto or Ledger(), settings)
    # At the same moment a row comes before an event, and rows go by their ids.
    timeline: list[tuple[tuple[float, int, int], Row | Event]] = [((row.time, 0, row.id), row) for row in rows]
    timeline += [((event.time, 1, 0), event) for event in events]
    timeline.sort(key=itemgetter(0))
    if onto and onto.rows and timeline and timeline[0][1].time < onto.time:
        raise ValueError("A ledger can only be continued with later rows and events. Compile them all at once.")
    for _, item in timeline:
        if isinstance(item, Row):
            compiler.add_row(item)
        else:
            compiler.add_event(item)
    return compiler.ledger


def growing(ledger: Ledger) -> list[int]:
    """The indices of the frames that later rows may still change: the last two of each monitor."""
    by_monitor: dict[str, list[int]] = {}
    for index, frame in enumerate(ledger.frames):
        by_monitor.setdefault(frame.monitor, []).append(index)
    return sorted(index for indices in by_monitor.values() for index in indices[-2:])


class _Open:
    """A frame that may still grow, with indexes that keep a row's cost constant however long the frame gets."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.key = frame.app, frame.site
        self.windows = {window.title: window for window in frame.windows}
        self.pages = {(page.kind, page.entity): page for page in frame.pages}

    def see(self, row: Row, kind: str, entity: str) -> None:
        self.frame.end = row.time
        self.frame.rows.append(row.id)
        if title := _clean(row.window):
            if window := self.windows.get(title):
                window.count += 1
            else:
                self.frame.windows.append(self.windows.setdefault(title, Window(title=title, count=1)))
        if kind:
            if page := self.pages.get((kind, entity)):
                page.count += 1
            else:
                self.frame.pages.append(self.pages.setdefault((kind, entity), Page(kind=kind, entity=entity, count=1)))


class _Compiler:
    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self.settings = settings
        self.ledger = ledger.model_copy(update={"frames": list(ledger.frames), "gaps": list(ledger.gaps)})
        self.streams: dict[str, list[_Open]] = {}
        for index in growing(ledger):
            frame = self.ledger.frames[index] = ledger.frames[index].model_copy(deep=True)
            self.streams.setdefault(frame.monitor, []).append(_Open(frame))

    def add_row(self, row: Row) -> None:
        if not (app := _clean(row.app)):
            return
        ledger, settings = self.ledger, self.settings
        if ledger.rows and row.time - ledger.time > settings.session_gap:
            ledger.gaps.append(Gap(start=ledger.time, end=row.time))
        ledger.rows, ledger.time, ledger.monitor = ledger.rows + 1, row.time, row.monitor

        site, kind, entity = read_url(row.url) if row.url else _NO_PAGE
        stream = self.streams.setdefault(row.monitor, [])
        if stream and (gap := row.time - stream[-1].frame.end) <= settings.session_gap:
            stream[-1].frame.active += min(gap, settings.dwell_cap)
            if len(stream) == 2 and stream[0].key == (app, site) and self._is_flicker(stream[0].frame, stream[1].frame):
                self._fold(stream[0].frame, stream.pop().frame)
        else:
            stream.clear()
        if not stream or stream[-1].key != (app, site):
            ledger.frames.append(Frame(app=app, site=site, monitor=row.monitor, start=row.time))
            stream[:] = [*stream[-1:], _Open(ledger.frames[-1])]
        stream[-1].see(row, kind, row.url if settings.whole_urls else entity)

    def add_event(self, event: Event) -> None:
        """Count an input towards the frame that was in front on its monitor, unless that session has ended."""
        stream = self.streams.get(self.ledger.monitor if event.monitor is None else event.monitor)
        if not stream or event.time - stream[-1].frame.end > self.settings.session_gap:
            return
        frame = stream[-1].frame
        if event.kind == "key":
            frame.keys += 1
        elif event.kind == "copy":
            frame.copies += 1
        elif event.kind == "text":
            frame.keys += len(event.text)
            if self.settings.typed_text and event.text:
                frame.typed.append(event.text)
        else:
            frame.clicks += 1
            if event.target:
                row = frame.rows[-1] if frame.rows else 0
                frame.targets.append(Click(label=event.target.label, method=event.target.method, row=row))

    def _is_flicker(self, host: Frame, visit: Frame) -> bool:
        """Whether `visit` is brief enough to fold into `host`. A frame that has absorbed a visit is never folded."""
        return (
            self.settings.flicker > 0
            and visit.end - visit.start <= self.settings.flicker
            and visit.start - host.end <= self.settings.session_gap
            and not visit.interruptions
        )

    def _fold(self, host: Frame, visit: Frame) -> None:
        """Fold a brief visit into `host`, which gains its input and an interruption. Its pages and windows are lost."""
        host.interruptions.append(Interruption(app=visit.app, site=visit.site, seconds=round(visit.active, 1)))
        host.keys += visit.keys
        host.clicks += visit.clicks
        host.copies += visit.copies
        host.typed += visit.typed
        host.targets += visit.targets
        frames = self.ledger.frames
        del frames[next(index for index in reversed(range(len(frames))) if frames[index] is visit)]


@lru_cache(maxsize=4096)
def _clean(name: str) -> str:
    return name.translate(_INVISIBLE).strip()
