"""`resume record`."""

import math
import os
import threading
from pathlib import Path
from typing import Annotated

import typer

from resume.errors import UsageError
from resume.hosting.signals import on_stop

CAPTURE = Path("capture.sqlite")


def record(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The capture to make, or to add to.")] = CAPTURE,
    display: Annotated[str | None, typer.Option(metavar=":N", help="The X display. Default: $DISPLAY.")] = None,
    seconds: Annotated[float | None, typer.Option(metavar="N", help="Stop after this long, not at Ctrl-C.")] = None,
    typed_text: Annotated[bool, typer.Option("--typed-text", help="Keep what is typed, except passwords.")] = False,
) -> None:
    """Capture what is done on a desktop, for `resume ledger`. It only watches, and takes no screenshots."""
    from resume.capture import recording

    name = display or os.environ.get("DISPLAY")
    if not name:
        raise UsageError("There is no X display to record. Run this on a desktop, or name one with --display.")
    if seconds is not None and not seconds > 0:
        raise UsageError("--seconds must be more than 0.")

    def announce(readable: bool) -> None:
        if not readable:
            typer.echo("This desktop has no accessibility bus, so no text is captured. Install at-spi2-core.", err=True)
        if not display and os.environ.get("WAYLAND_DISPLAY"):
            typer.echo("This is a Wayland desktop: only its X11 applications can be seen.", err=True)
        typed = "Typed text is kept, except passwords" if typed_text else "Typed text is not kept"
        typer.echo(f"Recording {name} into {out}. {typed}. Ctrl-C stops.", err=True)

    stop = threading.Event()
    # A thread sets the event. The handler could deadlock if it interrupted `stop.wait` holding the lock.
    with on_stop(lambda: threading.Thread(target=stop.set).start()):
        summary = recording.record(
            out.expanduser(), name, stop, typed_text=typed_text, seconds=seconds or math.inf, on_start=announce
        )
    typer.echo(f"Captured {summary.rows} rows and {summary.events} inputs. Next: resume ledger {out}", err=True)
    if summary.lost:
        typer.echo(f"Stopped early: {summary.lost}.", err=True)
        raise typer.Exit(1)
