"""`--outcome score`: every way of reading a run follows it and says so, and nothing is run again for it."""

import csv
import io

import pytest
from support import toy
from support.command import command
from support.reports import Index, run_of
from support.studies import ablated, always, never, study

import resume
from resume.report import figures, write_figures

pytestmark = pytest.mark.slow

TOY = ("--env", toy.SPEC, "--tasks", "parcels", "--seeds", 1, "--cuts", 50, "--memory", "checkpoint,none")


@pytest.fixture
def drawn(monkeypatch):
    charts = []
    monkeypatch.setattr(figures, "save", lambda chart, folder: charts.append(chart) or [])
    return charts


def scored(control, wipe, **more):
    """Nothing ever succeeds."""
    episodes = study(never, never, cuts=(25, 50), failure_mode="goal_drift", **more)
    return [e.model_copy(update={"score": wipe if e.cut else control}) for e in episodes]


def written(*words):
    return list(csv.DictReader(io.StringIO(command("leaderboard", *words, "-").out)))


def test_changing_the_outcome_reruns_nothing_and_later_commands_follow(tmp_path, drawn):
    run = tmp_path / "run"
    first = command("run", *TOY, "--out", run)
    assert "on success" in first.out and "partial score" not in first.out
    records = {path: path.read_bytes() for path in run.rglob("*.jsonl")}
    second = command("run", *TOY, "--out", run, "--outcome", "Score")
    assert second.status == 0 and "on partial scores" in " ".join(second.out.split())
    assert {path: path.read_bytes() for path in run.rglob("*.jsonl")} == records

    (score,) = (e["score"] for e in resume.episodes(run) if (e["memory"], e["arm"]) == ("none", "wipe"))
    assert 0 < score < 1
    for outcome, flags, expected in (("score", (), score), ("success", ("--outcome", "success"), 0)):
        row = written(run, *flags, "--csv")[-1]
        assert (row["outcome"], float(row["resumability"])) == (outcome, expected)
        assert command("report", run, *flags).status == 0
        assert Index(run / "report/index.html").table("Leaderboard")["none", "Resumability"][0][:4] == f"{expected:.2f}"
    assert resume.leaderboard(run)[-1]["resumability"] == score

    assert "on partial scores" in " ".join(command("ablate", run, "--field", "bindings").out.split())
    assert {(row["outcome"], row["effect"]) for row in written(run, "--effects")} == {("score", "-0.2")}


def test_a_study_file_and_python_take_it(tmp_path):
    (tmp_path / "mine.yaml").write_text("outcome: score\nmemory: none\ncuts: 50\n")
    result = resume.run(tmp_path / "mine.yaml", env=toy.SPEC, out=tmp_path / "run")
    assert {row.outcome for row in result.leaderboard} == {row["outcome"] for row in resume.leaderboard(result)}
    assert result.leaderboard[-1].resumability > 0 == resume.leaderboard(result, outcome="success")[-1]["resumability"]
    with pytest.raises(resume.UsageError, match="Did you mean 'score'"):
        resume.leaderboard(result, outcome="scores")


def test_a_result_will_do_for_a_run_and_keeps_its_outcome(tmp_path, drawn):
    first = resume.run(
        env=toy.SPEC, tasks="parcels", seeds=1, cuts=50, memory="checkpoint", out=tmp_path, outcome="score"
    )
    result = resume.ablate(first, field="bindings", memory="best")
    assert (result.study.memory, result.study.outcome) == (("checkpoint",), "score")
    assert "What each field of checkpoint is worth" in resume.write_report(first).read_text(encoding="utf-8")


def test_every_table_and_figure_of_a_report_names_its_outcome(tmp_path, drawn):
    base = scored(0.8, 0.4)
    episodes = base + ablated(base, "bindings", lambda *task: "repeat_loop", score=0.1)
    episodes += scored(0.8, 0.6, memory="notes+more") + scored(0.8, 0.2, condition="relay=2")
    episodes += scored(0.8, 0.8, condition="successor=other")
    index = Index(resume.write_report(run_of(tmp_path, episodes), outcome="score"))
    for title, _, text in index.tables:
        about_failure = title.startswith(("Failure fingerprints", "Cost of resuming"))
        assert text.startswith(f"{title} {'on success' if about_failure else 'on partial scores'}")
    assert index.table("Resumability by number of wipes")["notes", "2"][0].startswith("0.25 [")
    assert index.table("What each variant adds")["notes+more − notes", "Score after a wipe"][0].startswith("+0.20 [")
    assert index.table("What each field of notes is worth")["bindings", "All cuts"][0].startswith("-0.30 [")
    assert "Formats with similar score" in index.html and "The strongest case" in index.html
    assert {chart.kind for chart in drawn if "on-score" not in chart.name} == {"fingerprints"}


def test_a_figure_says_so_inside_and_never_replaces_one_of_success(tmp_path):
    episodes = study(always, cuts=(), score=0.5)
    (on_success, _), (on_score, _) = (write_figures(episodes, tmp_path, outcome) for outcome in ("success", "score"))
    assert "Control success" in on_success.read_text(encoding="utf-8")
    assert all(words in on_score.read_text(encoding="utf-8") for words in ("Control score", "on partial scores"))
