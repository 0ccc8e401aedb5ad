"""Which run directory a study goes into, and under which names, so that nothing is paid for twice by accident."""

import dataclasses
import itertools
import os
from pathlib import Path

from resume import registry
from resume.errors import UsageError
from resume.manifest import Manifest
from resume.preflight import Resolved
from resume.store import MANIFEST, TRACES, Run
from resume.study import Study


def place(resolved: Resolved, name: str) -> tuple[Path, Resolved]:
    """The study's directory, and the study under the names that it has there.

    Without `out`, it is the first of runs/NAME, runs/NAME-2 and so on that holds this study, or else the first that is
    free. A free one is refused if one of the others has paid the same model for some of the same tasks.
    """
    if resolved.study.out:
        path = Path(resolved.study.out).expanduser()
        named = _named_as_in(path, resolved)
        if obstacle := Run.obstacle(path, Manifest.of(named)):
            raise UsageError(obstacle)
        return path, named

    refusal = None
    for path in (Path("runs", name if n == 1 else f"{name}-{n}") for n in itertools.count(1)):
        named = _named_as_in(path, resolved)
        if not (obstacle := Run.obstacle(path, Manifest.of(named))):
            break
        if not refusal and _paid_for_the_same(path, resolved.study):
            refusal = obstacle
    if refusal and not os.path.exists(path / MANIFEST):
        raise UsageError(f"{refusal} This one would pay for the same tasks again; to do that, add --out {path}.")
    return path, named


def _named_as_in(path: Path, resolved: Resolved) -> Resolved:
    if not os.path.exists(path / MANIFEST):
        return resolved
    held, study, versions = Run.open(path).manifest, resolved.study, resolved.prompt_versions
    names = {spec: held.row_for(_as_held(spec, held), versions[spec]) for spec in study.memory}
    names |= {name: _as_held(name, held) for name in study.backbones()}
    return dataclasses.replace(
        resolved,
        study=study.renamed(names),
        prompt_versions={names.get(name, name): version for name, version in versions.items()},
        servers={names[name]: server for name, server in resolved.servers.items()},
    )


def _as_held(name: str, held: Manifest) -> str:
    """The run's own spelling of a name, whose options may be in another order."""
    known = (*held.prompt_versions, *held.servers)
    return next((each for each in known if registry.split(each) == registry.split(name)), name)


def _paid_for_the_same(path: Path, study: Study) -> bool:
    if not (os.path.exists(path / MANIFEST) and os.path.exists(path / TRACES)):
        return False
    held = Run.open(path).manifest
    models = _models([*held.study.backbones(), *held.servers]) & _models(study.backbones())
    return bool(models and held.study.env == study.env and set(held.study.tasks) & set(study.tasks))


def _models(names: list[str]) -> set[str]:
    """Without their options, and without the one backbone that is known to be free."""
    return {registry.with_options(name, {}) for name in names if not registry.is_reference(name)}
