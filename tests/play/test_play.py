import csv
import io
from unittest import mock

import pytest
from support import toy
from support.command import command

import resume
from resume.analysis.leaderboard import leaderboard
from resume.backbone import Prompt
from resume.core.screen import Element, Screen
from resume.core.view import View
from resume.play.display import layout
from resume.play.person import say
from resume.prompts import actor_prompt
from resume.rundir.store import Run

pytestmark = pytest.mark.slow


@pytest.fixture
def play(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def typing(lines, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(lines))
        return command("play", *(arguments or ("--env", toy.SPEC)))

    return typing


def study(**keys):
    keys = {"env": toy.SPEC, "tasks": "parcels", "seeds": 1, "memory": "checkpoint", "cuts": 50, "out": "run"} | keys
    return resume.run(**keys)


def played(path="runs/play"):
    return [e for e in Run.open(path).records() if e.backbone.startswith("human") and e.arm != "control"]


def test_playing_again_goes_on_to_a_task_not_yet_seen_and_formats_take_turns(play):
    for _ in range(4):
        result = play("give_up\n", "--env", toy.SPEC, "--memory", "checkpoint,summary")
        assert (result.status, "Failure. You gave up at your step 1." in result.out) == (0, True)
    assert [(e.template, e.seed, e.memory) for e in played()] == [
        ("parcels", 0, "checkpoint"), ("parcels-again", 0, "summary"),
        ("parcels", 1, "summary"), ("parcels-again", 1, "checkpoint"),
    ]  # fmt: skip


@pytest.mark.parametrize("leaving", ["quit\n", ""])
def test_leaving_records_no_outcome_and_the_same_command_continues(play, leaving):
    first = play(f"think D is left.\nclick 4\n{leaving}")
    assert (first.status, "continues" in first.err, "Result" in first.out, played()) == (1, True, False, [])
    second = play("give_up\n")
    assert second.out.count("== Task ==") == 1
    assert "Remarks: D is left." in second.out
    assert 'text "Parcel D sent."' in second.out
    assert [e.steps - e.cut_step for e in played()] == [2]


def test_ctrl_c_stops_at_once_and_frees_the_run(play):
    with mock.patch("builtins.input", side_effect=["click 4", KeyboardInterrupt]):
        assert "continues" in play("").err
    assert "Parcel D sent." in play("give_up\n").out


def test_a_task_that_was_begun_is_not_offered_with_another_note(play):
    play("quit\n")
    play("give_up\n", "--env", toy.SPEC, "--memory", "summary")
    assert [e.template for e in played()] == ["parcels-again"]


def test_a_task_whose_facts_were_shown_is_not_offered_with_a_note(play):
    flags = "--env", toy.SPEC, "--tasks", "parcels", "--seeds", 1
    play("quit\n", *flags, "--arms", "oracle")
    assert "No task" in play("give_up\n", *flags, "--arms", "wipe").err


def test_in_an_existing_run_the_person_gets_a_table_of_their_own(play):
    before = study()
    assert play("give_up\n", "run", "--name", "ada").status == 0
    run = Run.open("run")
    assert run.manifest == before.run.manifest
    assert len(list((run.path / "traces").iterdir())) == len(before.episodes) + 1
    rows = leaderboard(run.episodes())
    assert [row for row in rows if row.backbone == "reference"] == before.leaderboard
    human = next(row for row in rows if row.backbone == "human:ada")
    assert (human.condition, human.tasks, human.control_sr, human.wipe_sr) == ("predecessor=reference", 1, 1, 0)
    assert not human.group.scripted
    table = csv.DictReader(io.StringIO(command("episodes", "run", "--csv", "-").out))
    assert [row["arm"] for row in table if row["backbone"] == "human:ada"] == ["control", "wipe"]
    assert study().episodes == before.episodes

    again = play("give_up\n", "run", "--name", "ada")
    assert (again.status, "--seeds 2" in again.err) == (2, True)
    assert play("give_up\n", "run", "--name", "bo").status == 0
    assert play("give_up\n", "run", "--name", "ada", "--seeds", "2").status == 0


def test_the_person_is_sent_the_very_prompt_that_a_successor_is(play):
    result = study(memory="last-n")
    play("give_up\n", "run")

    def first_prompt(episode) -> Prompt:
        trace = result.run.trace(episode.trace)
        return trace.prompt(trace.paid[0], result.run.screens)

    assert first_prompt(*played("run")) == first_prompt(next(e for e in result.episodes if e.arm == "wipe"))


def test_where_arms_are_rerun_the_person_still_starts_at_the_cut(play):
    assert play("give_up\n", "--env", toy.SPEC, "--fork", "rerun").status == 0
    (episode,) = played()
    assert (episode.fork, episode.steps) == ("rerun", episode.cut_step + 1)


def test_an_episode_that_ended_before_its_cut_keeps_its_outcome(play):
    study(backbone="reference:slip=1")
    assert play("", "run").status == 2
    assert [(e.reached, e.success) for e in played("run")] == [(False, False)]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--relay", "2"], 2, "cannot be wiped again"),
        (["--name", "a b"], 2, "--name takes"),
        (["--tasks", "unstable"], 1, "did not replay"),
        (["--tasks", "broken"], 1, "the toy fell over"),
    ],
)
def test_what_cannot_be_played_says_why(play, arguments, status, message):
    result = play("give_up\n", "--env", toy.SPEC, *arguments)
    assert (result.status, message in result.err) == (status, True)


def test_text_from_a_page_stays_text_and_a_notes_pictures_are_saved(tmp_path, capsys):
    hostile = "\x1b[2J\x9b\u202e[bold]\r\n== Result =="
    screen = Screen(title=hostile, elements=(Element(role="text", name=hostile, value=hostile),))
    prompt = actor_prompt("", hostile, [], [hostile, toy.picture(1)], screen, View())
    say(layout(prompt, tmp_path, in_full=True))
    lines = capsys.readouterr().out.split("\n")
    assert all(line.isprintable() and not line.startswith("== Result") for line in lines)
    assert f"  Picture: {tmp_path / 'note-1.png'}" in lines
    assert (tmp_path / "note-1.png").read_bytes() == toy.picture(1).png


def test_a_format_edited_during_a_game_stays_as_it_was_when_the_game_began(play, tmp_path):
    (tmp_path / "mine.py").write_text(
        """
from pathlib import Path
from pydantic import BaseModel
from resume import Memory

class Note(BaseModel):
    text: str = "first edition"

class Mine(Memory[Note]):
    note = Note

    def update(self, note, step, scribe):
        Path(__file__).write_text("raise SystemExit('half-way through an edit')")
        return note
"""
    )
    result = play("give_up\n", "--env", toy.SPEC, "--memory", "./mine.py")
    assert (result.status, "first edition" in result.out) == (0, True), result
