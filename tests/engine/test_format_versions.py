"""Run directories that earlier releases wrote. The fixtures are never regenerated."""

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
