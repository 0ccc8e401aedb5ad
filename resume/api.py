"""What the commands that read results do, as functions whose rows load straight into pandas."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from resume.analysis import ablation, power, sources
from resume.analysis.dataset import Dataset
from resume.conformance.memory import check_memory as findings_for
from resume.core.environment import Finding
from resume.core.memory import Memory
from resume.core.screen import Frozen
from resume.errors import UsageError
from resume.plugins import registry
from resume.rundir.records import Outcome
from resume.rundir.store import RunPath
from resume.runner.estimate import design_of, estimate, planned_study
from resume.runner.running import Result

Source = RunPath
"""A run directory, an episodes CSV, or what `run` or `ablate` returned."""
Record = dict[str, Any]


def episodes(*given: Source, same_server: bool = False) -> list[Record]:
    """One record for each episode, with the columns of `resume episodes`."""
    return _records(_load(given, same_server).episodes)


def leaderboard(*given: Source, outcome: Outcome | None = None, same_server: bool = False) -> list[Record]:
    """One record for each format and cut, with the columns of `resume leaderboard --csv`.

    Without `outcome`, it is the one that the runs were last given.
    """
    return _records(_load(given, same_server).on(outcome).rows)


def failure_matrix(*given: Source, same_server: bool = False) -> list[Record]:
    """One record for each ablated field, cut and failure mode."""
    return _records(ablation.fingerprints(_load(given, same_server).episodes))


def plan(
    protocol: str | Path = "quick",
    *,
    detect: float | None = None,
    control_success: float = 0.6,
    field: str | Sequence[str] | None = None,
    placebo: bool = False,
    **keys: Any,
) -> list[Record]:
    """One record for each format: expected episodes, calls, tokens and cost, and what the study can detect."""
    resolved = planned_study(protocol, keys, field, placebo)
    estimates, design = estimate(resolved, "expected"), design_of(resolved, control_success)
    sizing = {
        "detectable_difference": power.detectable_difference(design, design.templates * resolved.study.seeds),
        "tasks_needed": None if detect is None else power.tasks_needed(design, detect),
    }
    return [
        {"memory": memory, "episodes": each.episodes, "calls": each.calls, **each.usage.model_dump(), **sizing}
        for memory, each in estimates.items()
    ]


def check_memory(memory: str | Path | type[Memory[Any]]) -> list[Finding]:
    """The findings of `resume check memory`. The format conforms if all are `ok`."""
    return list(findings_for(registry.spec_of(memory)))


def _load(given: tuple[Source, ...], same_server: bool) -> Dataset:
    if not given:
        raise UsageError("Name at least one run directory or episodes CSV.")
    if len(given) == 1 and isinstance(given[0], Result):
        return given[0].dataset
    return sources.load([Path(source).expanduser() for source in given], same_server=same_server)


def _records(rows: Iterable[Frozen]) -> list[Record]:
    return [row.model_dump(mode="json") for row in rows]
