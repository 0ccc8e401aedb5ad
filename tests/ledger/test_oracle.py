"""Our compiler against the `activity-frames` package, on random traces."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from activity_frames.db import Database
from activity_frames.entities import parse_url
from activity_frames.frames import build_frames
from activity_frames.sessionize import segments

from resume.ledger.compiler import compile_rows
from resume.ledger.model import Event, Ledger, Row, Settings
from resume.ledger.output import to_block, to_json
from resume.ledger.pages import read_url

ALWAYS = "2000", "2100"
PLACES = [
    ("Editor", ""),
    ("\u200eEditor ", ""),
    ("Browser", "https://www.example.com/a/1"),
    ("Browser", "https://example.com:8443/b"),
    ("Browser", "http://mail.localhost/inbox"),
    ("Terminal", ""),
    ("", ""),
]
# Every threshold, with a value on each side of it.
PAUSES = [0.5, 1, 1, 5, 5, 10, 10, 19.5, 20, 20.5, 89, 90, 91, 299.5, 300, 300.5, 900]


def trace(seed, monitors):
    chance, time, rows = random.Random(seed), 1_767_261_600.0, []
    place = chance.choice(PLACES)
    for number in range(1, 151):
        time += chance.choice(PAUSES)
        place = chance.choice(PLACES) if chance.random() < 0.6 else place
        rows.append(Row(number, time, place[0], f"Window {chance.randrange(5)}", place[1], chance.choice(monitors)))
    return rows


def stamp(time):
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="microseconds")


def database(path, rows, events=()):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("CREATE TABLE frames(id, timestamp TEXT, app_name, window_name, browser_url, device_name)")
        db.executemany("INSERT INTO frames VALUES (?,?,?,?,?,?)", [(r.id, stamp(r.time), *r[2:]) for r in rows])
        db.execute("CREATE TABLE ui_events(timestamp TEXT, event_type, text_content)")
        values = [(stamp(e.time), e.kind.replace("copy", "clipboard"), e.text) for e in events]
        db.executemany("INSERT INTO ui_events VALUES (?,?,?)", values)
    return Database(str(path))


def some_events(rows):
    chance = random.Random(0)
    return [Event(row.time, chance.choice(["key", "text", "click", "copy"]), "words") for row in rows if row.app]


@pytest.mark.parametrize("flicker", [20, 0])
@pytest.mark.parametrize("seed", range(30))
def test_the_same_segments(tmp_path, seed, flicker):
    rows = trace(seed, ["left", "left", "right"] if seed % 2 else [""])
    with database(tmp_path / "capture.sqlite", rows) as db:
        theirs = segments(db, *ALWAYS, merge_flicker=flicker)
    ours = compile_rows(rows, settings=Settings(flicker=flicker)).frames
    assert [(f.app, f.site or None, f.start, f.end, f.rows, f.active) for f in ours] == [
        (*s.key, s.start_epoch, s.end_epoch, s.frame_ids, s.active_seconds) for s in theirs
    ]
    assert [[(i.app, i.site or None, i.seconds) for i in f.interruptions] for f in ours] == [
        [(i.app, i.domain, i.seconds) for i in s.interruptions] for s in theirs
    ]


def test_the_traces_do_fold():
    assert sum(len(frame.interruptions) for seed in range(10) for frame in compile_rows(trace(seed, [""])).frames) > 20


@pytest.mark.parametrize("seed", range(6))
def test_the_same_windows_input_and_omissions(tmp_path, seed):
    rows = trace(seed, [""])
    with database(tmp_path / "capture.sqlite", rows, some_events(rows)) as db:
        theirs = build_frames(db, *ALWAYS, min_minutes=0.5, include_text=True).to_dict(True)
    ours = json.loads(to_json(compile_rows(rows, some_events(rows), Settings(typed_text=True)), min_minutes=0.5))
    for key in ("id", "duration_min", "windows", "input"):
        assert [frame.get(key) for frame in ours["frames"]] == [frame.get(key) for frame in theirs["frames"]]
    assert ours["omitted"]["under_min_minutes"] == theirs["omitted"]["below_min_minutes"]
    assert len(ours["gaps"]) == len(theirs["coverage"]["gaps"])


@pytest.mark.parametrize(
    "url",
    [
        "http://mail.localhost/message/7",
        "http://billing.localhost/invoices/114?tab=2",
        "http://calendar.localhost/week",
        "http://files.localhost/",
        "http://contacts.localhost/search?q=Zo%C3%AB+M",
        "http://billing.localhost/settings/currency",
        "http://billing.localhost/account/login",
        "http://example.com/authors/1",
        "http://localhost:8000/a/b/c",
        "https://app.example.com/projects/9",
        "https://github.com/a/b/pull/12/files",
        "https://github.com/a/b",
        "https://www.linkedin.com/in/someone/",
        "https://www.youtube.com/watch?t=3&v=abc",
        "https://reddit.com/r/python",
        "https://docs.google.com/document/d/1/edit",
        "https://team.atlassian.net/browse/AB-1",
        "http://[broken",
    ],
)
def test_the_same_page_types(url):
    theirs = parse_url(url)
    assert read_url(url) == (theirs.domain, theirs.kind, theirs.entity or "")


@pytest.mark.parametrize("seed", range(10))
def test_compiling_in_pieces_through_json_or_shuffled_gives_the_same_bytes(seed):
    rows, chance = trace(seed, ["left", "left", "right"]), random.Random(seed)
    whole, ledger = compile_rows(rows, some_events(rows)), Ledger()
    for start in range(0, len(rows), size := chance.randint(2, 9)):
        piece = rows[start : start + size]
        events = [event for event in some_events(rows) if piece[0].time <= event.time <= piece[-1].time]
        saved = ledger.model_dump_json()
        previous, ledger = ledger, compile_rows(piece, events, onto=ledger)
        assert previous.model_dump_json() == saved
        ledger = Ledger.model_validate_json(ledger.model_dump_json())
    shuffled = compile_rows(chance.sample(rows, len(rows)), some_events(rows))
    assert len({(to_json(each), to_block(each)) for each in (whole, ledger, shuffled)}) == 1
