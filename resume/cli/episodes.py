"""`resume episodes`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer


def episodes(
    run: Annotated[Path, typer.Argument(help="A run directory.")],
    csv: Annotated[Path, typer.Option(metavar="FILE", help="Where to write; - is standard output.")] = Path("-"),
) -> None:
    """Write a run's episodes as CSV, one row each."""
    from resume.analysis.csv_out import write_episodes
    from resume.report import outputs
    from resume.rundir.store import Run

    opened = Run.open(run)
    outputs.check({"--csv": csv}, [opened.path])
    finished = opened.episodes()
    outputs.write(csv, partial(write_episodes, finished))
    if lacking := len(opened.unfinished(finished)):
        planned = len(finished) + lacking
        typer.echo(f"Warning: The run is incomplete: this is {len(finished):,} of {planned:,} episodes.", err=True)
