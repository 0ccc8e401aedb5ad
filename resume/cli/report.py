"""`resume report`."""

from pathlib import Path
from typing import Annotated

import typer

from resume.cli.flags import OutcomeFlag


def report(run: Annotated[Path, typer.Argument(help="A run directory.")], outcome: OutcomeFlag = None) -> None:
    """Write RUN/report/index.html: tables, figures and every episode, to read offline."""
    from resume.report import write_report

    typer.echo(write_report(run, outcome))
