"""Run directories that earlier releases wrote. The fixtures are never regenerated."""

import json
import shutil
from pathlib import Path

import resume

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
