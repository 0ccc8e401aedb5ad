"""Run directories that earlier releases wrote. The fixtures are never regenerated."""

import json
import shutil
from pathlib import Path

import pytest

import resume

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_run_in_format_version_1_opens_whole(tmp_path):
    run = resume.Run.open(shutil.copytree(FIXTURES / "run-v1", tmp_path / "run"))
    episodes = run.episodes()
    assert [(e.arm, e.success, e.failure_mode) for e in episodes] == [
        ("control", True, None),
        ("ablate", False, "wrong_parameter"),
        ("wipe", True, None),
    ]
    for episode in episodes:
        trace = run.whole_trace(episode.trace)
        assert len(trace.steps) == episode.steps
        assert all(trace.screen(moment, run.screens).screenshot.size == (1024, 768) for moment in trace.moments())
        assert all("<task>" in trace.prompt(call, run.screens).text for call in trace.calls.values())
    assert [row["resumability"] for row in resume.leaderboard(run)] == [1, 1]
    assert resume.write_report(run).is_file()


def test_a_run_in_format_version_1_continues(tmp_path):
    run = resume.Run.open(shutil.copytree(FIXTURES / "run-v1", tmp_path / "run"))
    before = run.episodes()
    # A newer prompt or template would make it a different study, which is no matter of the format.
    manifest = json.loads((run.path / "manifest.json").read_bytes()) | {"prompt_versions": {}, "task_versions": {}}
    (run.path / "manifest.json").write_text(json.dumps(manifest))
    result = resume.run("ablation", tasks="one-time-code", seeds=1, cuts=75, arms="blank", out=run.path)
    assert [(e.arm, e.status, e.success) for e in result.episodes] == [("control", "ok", True), ("blank", "ok", False)]
    assert list(result.run.records())[: len(before)] == list(resume.Run.open(FIXTURES / "run-v1").records())
    assert result.episodes[0] == before[0]


def test_format_version_1_reran_arms_whose_control_had_ended_and_those_count_in_no_rate(run):
    result = run(seeds=6, cuts=75, arms="wipe", fork="rerun", backbone="reference:slip=0.1", observation="elements")
    short = {e.key for e in result.episodes if e.reached is False and not e.model_calls}
    assert short
    stored = [e.model_copy(update={"reached": True, "success": True}) if e.key in short else e for e in result.episodes]
    (result.run.path / "episodes.jsonl").write_text("".join(e.model_dump_json() + "\n" for e in stored))
    result.run.save(result.run.manifest.model_copy(update={"format_version": 1}))
    assert [e.reached for e in resume.Run.open(result).episodes()] == [e.reached for e in result.episodes]


def test_a_stopped_run_in_format_version_2_opens_whole(tmp_path):
    run = resume.Run.open(shutil.copytree(FIXTURES / "run-v2", tmp_path / "run"))
    control, wipe = run.episodes()
    assert (control.success, control.unanswered, control.unusable, control.model) == (True, 1, 1, "stand-in")
    assert "backbone_model=stand-in" in wipe.settings and len(run.whole_trace(wipe.trace).steps) == wipe.steps
    assert run.spent().cost > control.cost + wipe.cost
    assert [(row["tasks"], row["unfinished"]) for row in resume.leaderboard(run)] == [(1, 2), (1, 2)]
    assert resume.write_report(run).is_file()
