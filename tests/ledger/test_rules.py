"""The rules that the oracle does not cover, and those where we differ from it."""

import json

import pytest

from resume.core.screen import Element
from resume.ledger.budget import drop_least
from resume.ledger.clicks import resolve_click
from resume.ledger.compiler import compile_rows
from resume.ledger.model import Event, Row, Settings, Target
from resume.ledger.output import to_block, to_json
from resume.ledger.pages import read_url


def visits(apps):
    return [Row(number, 10.0 * number, app) for number, app in enumerate(apps, 1)]


@pytest.mark.parametrize(
    ("point", "target"),
    [
        ((110, 110), ("Pay", "containment")),
        ((60, 60), ("Form", "containment")),
        ((290, 110), ("Form", "nearby")),
        ((291, 110), ("top left of the screen", "zone")),
        ((1199, 899), ("bottom right of the screen", "zone")),
        ((1200, 10), None),
    ],
)
def test_a_click_resolves_by_containment_then_distance_then_zone(point, target):
    boxes = {"Form": (50, 50, 200, 200), "Pay": (100, 100, 80, 30), "": (105, 105, 10, 10)}
    elements = [Element(role="button", name=name, box=box) for name, box in boxes.items()]
    assert resolve_click(*point, elements, (1200, 900)) == target


def test_a_resolved_click_is_inferred_with_confidence_and_evidence():
    ledger = compile_rows(visits("AAB"), [Event(25, "click", target=Target("Pay", "nearby"))])
    frame = json.loads(to_json(ledger))["frames"][0]
    assert frame["input"] == {"clicks": 1}
    assert frame["inferred"] == [
        {"click": "Pay", "method": "nearby", "confidence": "medium", "evidence": {"frame_ids": "2"}}
    ]


def test_pages_are_counted_exactly():
    rows = [Row(n, n, "Browser", url=f"http://example.com/{page}") for n, page in enumerate("ABAA")]
    assert [(page.entity, page.count) for page in compile_rows(rows).frames[0].pages] == [("A", 3), ("B", 1)]


def test_a_file_is_a_page():
    assert read_url("file:///home/a%20b.txt") == read_url("/home/a b.txt") == ("", "file", "/home/a b.txt")


def test_typed_text_is_kept_only_on_request_however_short():
    events = [Event(11, "text", "Zq")]
    assert "Zq" not in compile_rows(visits("A"), events).model_dump_json()
    assert 'typed: "Zq"' in to_block(compile_rows(visits("A"), events, Settings(typed_text=True)))


def test_input_outside_a_session_counts_nowhere():
    events = [Event(0, "key"), Event(310, "key"), Event(311, "key"), Event(12, "key", monitor="other")]
    assert compile_rows(visits("A"), events).frames[0].keys == 1


def test_evidence_names_the_frames_own_rows():
    assert json.loads(to_json(compile_rows(visits("AABAAA"))))["frames"][0]["evidence"] == {"frame_ids": "1..2,4..6"}


def test_omissions_are_stated_and_the_shortest_finished_frame_goes_first():
    ledger = drop_least(compile_rows(visits("AAAABCCDE")))
    assert [frame.app for frame in ledger.frames] == list("ACDE")
    assert to_block(ledger, 0.5).endswith("Omitted frames under 0.5 min: 3\nOmitted frames over the budget: 1")


def test_screen_text_cannot_forge_a_line():
    ledger = compile_rows([Row(1, 0, "A\n- B", "one\n- two", "http://example.com/a%0A-b")])
    assert len(to_block(ledger).splitlines()) == 2


def test_a_real_clock_gets_dates_and_gaps():
    lines = to_block(compile_rows([Row(1, 1_767_261_600, "A"), Row(2, 1_767_348_000, "A")])).splitlines()
    assert (lines[1], lines[3], lines[4]) == ("2026-01-01 (UTC)", "- 10:00:00-10:00:00 away", "2026-01-02 (UTC)")


def test_earlier_rows_cannot_continue_a_ledger():
    with pytest.raises(ValueError, match="later rows"):
        compile_rows(visits("A"), onto=compile_rows(visits("AA")))
