"""The import rules that keep the engine, the plug-ins and the analysis apart."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PLUG_INS = ("memories", "envs", "protocols")
NOT_INSTALLED = ("tests", "support", "benchmarks", "results")
ANALYSIS = ("resume.analysis", "resume.report")
FOR_ANALYSIS = (
    "errors",
    "jsonl",
    "manifest",
    "records",
    "registry.is_reference",
    "schedule",
    "screen",
    "settings",
    "store",
    "study",
    "task",
    "textfile",
    "trace",
)
"""All that analysis may take from the engine: what describes and reads a run directory, and nothing that runs one."""


def within(name, *packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def imports(source, package):
    """Each import as its absolute name, and whether it is relative. For a plug-in named in a string, None."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*(package[: len(package) - node.level + 1] if node.level else ()), *filter(None, [node.module])]
            yield from ((".".join([*base, alias.name]), node.level > 0) for alias in node.names)
        elif isinstance(node, ast.Constant) and within(str(node.value), "resume.memories", "resume.envs"):
            yield node.value, None


def broken_rules(path, source):
    top, *folders = Path(path).parts[:-1]
    package = (top, *folders) if top == "resume" else ("resume", top, *folders)
    own = f"resume.{top}"
    for name, relative in imports(source, package):
        plug_in = within(name, *(f"resume.{folder}" for folder in PLUG_INS))
        if within(name, *PLUG_INS, *NOT_INSTALLED):
            yield f"{name} is not installed under that name"
        elif top == "resume" and plug_in and (path != "resume/plugins/registry.py" or relative is not None):
            yield f"the engine reaches {name} only through the registry, by name"
        elif top != "resume" and plug_in and not within(name, own):
            yield f"{top} must not import {name}"
        elif top != "resume" and relative is not None and relative != within(name, own):
            yield f"import {name} {'absolutely' if relative else 'relatively'}"
        elif within(".".join(package), *ANALYSIS) and within(name, "resume") and not _for_analysis(name):
            yield f"analysis reads only the run directory, and has no use for {name}"


def _for_analysis(name):
    return within(name, *ANALYSIS, *(f"resume.{each}" for each in FOR_ANALYSIS))


@pytest.mark.parametrize("folder", ["resume", *PLUG_INS])
def test_the_source_keeps_the_rules(folder):
    paths = [path.relative_to(ROOT).as_posix() for path in (ROOT / folder).rglob("*.py")]
    assert paths
    assert [f"{path}: {rule}" for path in paths for rule in broken_rules(path, (ROOT / path).read_bytes())] == []


@pytest.mark.parametrize(
    "path,source,rule",
    [
        ("resume/agents/builtin.py", "from resume.memories.tsr import Tsr", "only through the registry"),
        ("resume/cli/run.py", "def run():\n    from .. import envs", "only through the registry"),
        ("resume/agents/builtin.py", "importlib.import_module('resume.envs.office')", "only through the registry"),
        ("resume/plugins/registry.py", "import resume.envs.office", "only through the registry"),
        ("resume/agents/builtin.py", "import envs.office", "not installed"),
        ("envs/office/suite.py", "from support import toy", "not installed"),
        ("memories/tsr.py", "from resume.envs.office import pages", "must not import"),
        ("envs/office/suite.py", "from ...memories import tsr", "must not import"),
        ("memories/tsr.py", "from ..memory import Memory", "absolutely"),
        ("envs/office/suite.py", "from resume.envs.browser.env import BrowserEnv", "relatively"),
        ("resume/analysis/pairs.py", "from resume import running", "only the run directory"),
        ("resume/report/build.py", "from resume.plugins.registry import make_suite", "only the run directory"),
    ],
)
def test_each_way_of_breaking_them_is_found(path, source, rule):
    [found] = broken_rules(path, source)
    assert rule in found
