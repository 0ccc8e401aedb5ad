"""Tables say what they lack: episodes that never ran, and those that a format's own code broke."""

import csv
import io
import shutil
from pathlib import Path

import pytest
from support import toy
from support.command import command
from support.reports import Index

import resume
from resume.backbone import Backbone
from resume.errors import Halt
from resume.plugins import registry
from resume.report import figures

pytestmark = pytest.mark.slow

KEYS = {"env": toy.SPEC, "tasks": "parcels", "seeds": 2, "cuts": 50, "arms": "wipe", "workers": 1}
FLAGS = [f"--{key}={value}" for key, value in KEYS.items()]
BUGGY = """
from pydantic import BaseModel

from resume import Memory


class Count(BaseModel):
    steps: int = 0


class Buggy(Memory[Count]):
    note = Count

    def update(self, note, step, scribe):
        return {bug} if "Order 1" in step.instruction else Count(steps=note.steps + 1)
"""


@pytest.fixture(autouse=True)
def drawn(tmp_path, monkeypatch):
    charts = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(figures, "save", lambda chart, folder: charts.append(chart) or [])
    return charts


def assert_said_everywhere(words, printed, drawn):
    assert words in " ".join(printed.split())
    markdown = command("leaderboard", "run", "--markdown", "-")
    assert markdown.out.count(words) == markdown.out.count("###") > 0 and words in markdown.err
    tables = Index(resume.write_report("run")).tables
    assert tables and all(words in text for _, _, text in tables)
    assert drawn and all(words in " ".join(chart.notes) for chart in drawn)


def pooled(source):
    return list(csv.DictReader(io.StringIO(command("leaderboard", source, "--csv", "-").out)))[-1]


def test_a_run_that_stopped_early_says_so_until_it_is_finished(monkeypatch, drawn):
    kind = type(registry.make_suite(toy.SPEC).make("parcels"))
    begin = kind.begin

    def stop_at_the_second_seed(env, seed):
        if seed:
            raise Halt("The disk is full.")
        return begin(env, seed)

    with monkeypatch.context() as patch:
        patch.setattr(kind, "begin", stop_at_the_second_seed)
        stopped = command("run", *FLAGS, "--memory", "none", "--out", "run")
    assert stopped.status == 1
    assert_said_everywhere("Incomplete run: 2 of 4 planned episodes finished", stopped.out, drawn)
    assert pooled("run")["unfinished"] == "2" and "2 of 4" in command("episodes", "run").err

    resume.run(**KEYS | {"seeds": 1}, memory="checkpoint", out="run")
    assert "4 of 6 planned" in command("leaderboard", "run", "--csv", "-").err
    # No command asked for the second seed of checkpoint, though the manifest's study adds up to it.
    finished = command("run", *FLAGS, "--memory", "none", "--out", "run")
    assert "Incomplete" not in finished.out + command("leaderboard", "run").out
    assert pooled("run")["unfinished"] == "0" and resume.Run.open("run").manifest.unfinished == ()


@pytest.mark.parametrize("bug", ["1 / 0", "None"])
def test_a_format_whose_code_fails_is_named(drawn, bug):
    Path("buggy.py").write_text(BUGGY.format(bug=bug))
    done = command("run", *FLAGS, "--memory", "buggy.py,checkpoint", "--out", "run")
    assert_said_everywhere("The format buggy.py raised an exception in 1 episode.", done.out, drawn)
    command("episodes", "run", "--csv", "episodes.csv")
    shutil.rmtree("run")
    buggy, checkpoint = (row for row in resume.leaderboard("episodes.csv") if row["cut"] == "all")
    assert (buggy["format_errors"], buggy["errors"], checkpoint["resumability"]) == (1, 2, 1)
    scores = [buggy[name] for name in ("resumability", "ci_low", "rank", "wipe_sr", "control_sr", "control_all")]
    assert scores == [None] * 6 and "its own code raised an exception" in buggy["reason"]


def test_a_faulty_format_is_run_no_further_and_is_scored_once_it_is_fixed():
    Path("buggy.py").write_text(BUGGY.format(bug="1 / 0"))
    keys = KEYS | {"seeds": 4, "memory": "buggy.py"}
    broken = resume.run(**keys)
    assert [e.model_calls for e in broken.episodes if e.seed > 1] == [0] * 4
    Path("buggy.py").write_text(BUGGY.format(bug="note"))
    fixed = resume.run(**keys)
    assert fixed.errors == [] and fixed.run.path == broken.run.path
    scores = {row["memory"]: row["resumability"] for row in resume.leaderboard(fixed.run)}
    assert scores == {"buggy.py": None, "buggy.py@2": 0}


class Crashing(Backbone):
    def complete(self, prompt, schema):
        raise KeyError("choices")


@pytest.mark.parametrize("keys", [{"scribe": f"{__file__}:Crashing"}, {"tasks": "broken"}])
def test_a_format_is_not_blamed_for_its_scribe_or_the_environment(keys):
    result = resume.run(**KEYS | {"seeds": 1} | keys, memory="checkpoint")
    assert result.errors and not any(episode.broken_by_format for episode in result.errors)
