"""The manual's links lead somewhere, its commands are well formed, and published tables follow from episodes."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from support.command import command

import resume
from resume import studyfile
from resume.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), ROOT / "results/README.md"]
RESULTS = sorted(path.parent for path in (ROOT / "results").glob("*/episodes.csv"))
COMMANDS = typer.main.get_command(app).commands


def name(path):
    return str(path.relative_to(ROOT))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_and_commands(page):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"(?s)```.*?```", "", text)):
        assert (page.parent / target).exists(), target
    for line in re.findall(
        r"(?m)^resume [a-z].*", "".join(re.findall(r"(?s)```sh\n(.*?)```", text)).replace("\\\n", " ")
    ):
        _, verb, *words = shlex.split(line, comments=True)
        known = {flag for parameter in COMMANDS[verb].params for flag in (*parameter.opts, *parameter.secondary_opts)}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


def test_the_reference_page_lists_every_command_key_study_and_python_name():
    text = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    names = [*(f"resume {verb}" for verb in COMMANDS), *studyfile.KEYS, *studyfile.bundled(), *dir(resume)]
    assert [each for each in names if f"`{each}" not in text] == []


@pytest.mark.parametrize("folder", RESULTS, ids=name)
def test_each_published_table_is_rebuilt_from_its_episodes(folder):
    tables = [path for path in folder.glob("*.csv") if path.stem != "episodes"]
    assert tables
    for table in tables:
        flag = "--csv" if table.stem == "leaderboard" else f"--{table.stem}"
        rebuilt = command("leaderboard", folder / "episodes.csv", flag, "-").out
        assert rebuilt.splitlines() == table.read_text(encoding="utf-8").splitlines()


def test_the_readme_shows_the_quick_studys_real_table():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    rows = [row for row in resume.leaderboard(ROOT / "results/quick/episodes.csv") if row["cut"] == "all"]
    assert len(rows) == 7
    for row in rows:
        cells = [row["memory"], f"{row['resumability']:.2f}", f"[{row['ci_low']:.2f}, {row['ci_high']:.2f}]"]
        assert re.search(r"\| `{}` \|.*\| {} \| {} \|".format(*map(re.escape, cells)), readme), cells
