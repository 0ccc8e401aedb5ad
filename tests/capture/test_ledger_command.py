"""`resume ledger`, on a capture from another recorder and on one of our episodes."""

import json
import re
import sqlite3
import time
from contextlib import closing

import pytest
from support import toy
from support.command import command

import resume
from resume.capture.database import read_capture
from resume.plugins.registry import make_memory

pytestmark = pytest.mark.slow

ROWS = [
    (1, "2026-01-01T10:00:00.000000+00:00", "Browser", "Inbox", "https://mail.example.com/u/1"),
    (2, "2026-01-01T10:01:00Z", "Browser", None, "https://mail.example.com/u/2"),
    (3, "2026-01-01T11:02:00+01:00", "Editor", "Zoë\x1b[2J", None),
    (4, "2026-01-01 10:02:30", "Editor", b"\xff", None),
    (5, "yesterday", "Editor", "", None),
    (6, "2026-01-01T10:03:00", None, None, None),
]


@pytest.fixture
def capture(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a ?#.db")) as db, db:
        db.execute("CREATE TABLE frames(id, timestamp, app_name, window_name, browser_url)")
        db.executemany("INSERT INTO frames VALUES (?,?,?,?,?)", ROWS)
    return tmp_path / "a ?#.db"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return resume.run(env=toy.SPEC, tasks="parcels", seeds=1, memory="frames,frames+values", cuts=50, out=out)


def frames(*arguments):
    return [(f["app"], f["evidence"]["frame_ids"]) for f in json.loads(command("ledger", *arguments).out)["frames"]]


def test_the_smallest_schema_and_untidy_values(capture):
    assert frames(capture, "--clicks") == [("Browser", "1..2"), ("Editor", "3..4")]
    assert frames(capture, "--min-minutes", "1") == [("Browser", "1..2")]
    assert frames(capture, "--since", "2026-01-01T10:01", "--until", "2026-01-01T10:02:30") == [
        ("Browser", "2"),
        ("Editor", "3"),
    ]
    assert "\x1b" not in command("ledger", capture, "--format", "block").out


@pytest.mark.parametrize(
    "moment",
    [
        "2026-01-01 10:00:20.000000 UTC", "2026-01-01T10:00:20.000000000z", " 2026/01/01 10:00:20 GMT",
        "2026-01-01 11:00:20 +0100 CET", "2026-01-01 11:00:20 UTC+01:00", "2026-01-01T11:00:20+01:00[Europe/Paris]",
        "Thu, 01 Jan 2026 10:00:20 GMT", "20260101100020", 1767261620, 1767261620.0, 1767261620_000, 1767261620e9,
        2461041.916898148,
    ],
)  # fmt: skip
def test_a_time_is_read_in_any_common_spelling(capture, moment):
    with closing(sqlite3.connect(capture)) as db, db:
        db.execute("DELETE FROM frames WHERE id = 5")
        db.execute("INSERT INTO frames VALUES (7, ?, 'Editor', '', NULL)", [moment])
        db.execute("CREATE TABLE ui_events AS SELECT ? timestamp, 'text' event_type, 'hi' text_content", [moment])
    rows, events = read_capture(capture)
    assert (rows[-1].id, rows[-1].time, events[0].time) == (7, 1767261620, 1767261620)


def test_a_row_that_cannot_be_read_is_named(capture):
    with closing(sqlite3.connect(capture)) as db, db:
        db.execute("INSERT INTO frames VALUES (NULL, '2026-01-01T10:04', 'Editor', '', NULL)")
        db.execute("CREATE TABLE ui_events(id, timestamp, event_type, text_content)")
        db.execute("INSERT INTO ui_events VALUES (8, '2026-01-01 10:00 IST', 'key', ''), (9, NULL, 'click', '')")
    status, _, error = command("ledger", capture)
    said = " ".join(error.split())
    assert status == 0
    assert re.search(r"of frames .* row 5 has the time 'yesterday'; the row at '2026-01-01T10:04' has no id", said)
    assert re.search(r"of ui_events .* row 8 has the time '2026-01-01 10:00 IST'; row 9 has the time ''", said)


def test_the_same_bytes_in_every_time_zone(capture, monkeypatch):
    outputs = set()
    for zone in ("UTC", "JST-9"):
        with monkeypatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            outputs.add(command("ledger", capture).out + command("ledger", capture, "--format", "block").out)
        time.tzset()
    assert len(outputs) == 1


def test_a_budget_is_kept_and_the_loss_is_stated(capture):
    with closing(sqlite3.connect(capture)) as db, db:
        rows = [(10 + n, f"2026-01-01T11:{n:02}:00", f"App {n}", "A window", None) for n in range(60)]
        db.executemany("INSERT INTO frames VALUES (?,?,?,?,?)", rows)
    block = command("ledger", capture, "--format", "block", "--max-chars", 600).out.strip()
    assert len(block) <= 600
    assert "App 59" in block and "over the budget" in block


@pytest.mark.parametrize("form", ["block", "json"])
def test_many_breaks_do_not_crowd_the_frames_out_of_a_budget(capture, form):
    with closing(sqlite3.connect(capture)) as db, db:
        rows = [(10 + n, f"2026-02-{1 + n // 4:02}T1{n % 4}:00", f"App {n}", "A window", None) for n in range(100)]
        db.executemany("INSERT INTO frames VALUES (?,?,?,?,?)", rows)
    text = command("ledger", capture, "--format", form, "--max-chars", 1500).out.strip()
    assert 1200 < len(text) <= 1500
    assert "App 99" in text and "Browser" in text


@pytest.mark.parametrize("spec,flags", [("frames", []), ("frames+values", ["--values"])])
@pytest.mark.parametrize("arm,steps", [("control", 5), ("control", toy.LENGTH), ("wipe", toy.LENGTH)])
def test_an_episode_gives_the_note_of_the_frames_format(run, spec, flags, arm, steps):
    [episode] = [e for e in run.episodes if (e.memory, e.arm) == (spec, arm)]
    trace, memory = run.run.whole_trace(episode.trace), make_memory(spec)
    [note] = memory.render(memory.note.model_validate_json(trace.texts[trace.moments()[steps].note]))
    choice = f"memory={spec},arm={arm}"
    assert command("ledger", run.run.path, "--episode", choice, "--steps", steps, "--format=block", *flags).out == (
        f"{note}\n"
    )


def test_an_unclear_choice_of_episode_gets_an_example_that_works(run):
    status, _, error = command("ledger", run.run.path)
    assert status == 2
    assert frames(run.run.path, "--episode", error.split()[-1])
    assert "Did you mean 'seed'" in command("ledger", run.run.path, "--episode", "sed=1").err


@pytest.mark.parametrize(
    "flags,message",
    [
        (["--format", "blok"], "Did you mean 'block'"),
        (["--since", "noon"], "is not a time"),
        (["--min-minutes", "nan"], "0 or more"),
        (["--steps", "3"], "run directory"),
    ],
)
def test_bad_flags(capture, flags, message):
    status, _, error = command("ledger", capture, *flags)
    assert status == 2 and message in error


@pytest.mark.parametrize("content,message", [(None, "does not exist"), (b"", "not a capture"), (b"x" * 200, "not a")])
def test_bad_files(tmp_path, content, message):
    if content is not None:
        (tmp_path / "x.db").write_bytes(content)
    status, _, error = command("ledger", tmp_path / "x.db")
    assert status == 2 and message in error
