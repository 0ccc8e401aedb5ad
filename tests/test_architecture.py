"""The import rules that keep the engine and the plug-ins apart."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PLUG_INS = ("memories", "envs", "protocols")
RUNS_EPISODES = ("agent", "attempt", "calls", "driver", "executors", "protocol", "running", "worker")


def imports(folder):
    """Each import as (file, absolute name, whether it was written relatively)."""
    for path in sorted((ROOT / folder).rglob("*.py")):
        parts = path.relative_to(ROOT).parts[:-1]
        package = parts if parts[0] == "resume" else ("resume", *parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name, False) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = [*(package[: len(package) - node.level + 1] if node.level else ()), *filter(None, [node.module])]
                yield from ((path, ".".join([*base, alias.name]), node.level > 0) for alias in node.names)


def within(name, *packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def test_the_engine_reaches_plug_ins_only_through_the_registry():
    found = list(imports("resume"))
    assert found
    assert [item for item in found if within(item[1], *PLUG_INS, *(f"resume.{name}" for name in PLUG_INS))] == []


@pytest.mark.parametrize("folder", ["memories", "envs"])
def test_a_plug_in_imports_its_own_folder_relatively_the_engine_absolutely_and_no_other_plug_in(folder):
    others = [f"resume.{name}" for name in PLUG_INS if name != folder]
    found = list(imports(folder))
    assert found
    for path, name, relative in found:
        assert relative == within(name, f"resume.{folder}"), (path, name)
        assert not within(name, *others, *PLUG_INS), (path, name)


@pytest.mark.parametrize("folder", ["resume/analysis", "resume/report"])
def test_analysis_runs_no_episode(folder):
    found = list(imports(folder))
    assert found
    assert [item for item in found if within(item[1], *(f"resume.{name}" for name in RUNS_EPISODES))] == []
