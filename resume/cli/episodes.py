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
    from resume.analysis import outputs
    from resume.analysis.csv_out import write_episodes
    from resume.store import Run

    opened = Run.open(run)
    outputs.check({"--csv": csv}, [opened.path])
    outputs.write(csv, partial(write_episodes, opened.episodes()))
