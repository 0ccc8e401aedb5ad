"""`resume ablate`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from resume.cli.flags import with_study_flags
from resume.cli.progress import progress_bar
from resume.cli.run import conclude


@with_study_flags
def ablate(
    field: Annotated[
        list[str],
        typer.Option(
            metavar="NAMES",
            help="Roles (progress, bindings, failed_attempts, belief), a format's own fields, or all. "
            "a,b deletes each in turn; a+b deletes both at once.",
        ),
    ],
    run: Annotated[Path | None, typer.Argument(help="A run whose controls to reuse.")] = None,
    keep_only: Annotated[bool, typer.Option("--keep-only", help="Delete everything but the field.")] = False,
    placebo: Annotated[bool, typer.Option("--placebo", help="Also pad the note back to its old length.")] = False,
    **flags: Any,
) -> None:
    """Delete a field from the note at the cut, and see how the successor fails.

    The subject is the checkpoint format, unless --memory names others, or is `best`.
    """
    from resume import api

    with progress_bar() as show:
        result = api.ablate(run, field=field, keep_only=keep_only, placebo=placebo, on_progress=show, **flags)

    from resume.report.findings import ablation_tables
    from resume.report.terminal import print_tables

    print_tables(ablation_tables(result.dataset), Console())
    for memory, name in result.lacking:
        typer.echo(f"{memory} has no {name}, so there was nothing to delete.")
    typer.echo(f"The matrix as CSV: resume leaderboard {result.run.path} --fingerprints FILE", err=True)
    conclude(result)
