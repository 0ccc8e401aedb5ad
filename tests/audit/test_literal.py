"""The reader that needs no model."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from support import paper, planted_losses as planted
from support.notes import fates_in

import resume
from resume import Fact

pytestmark = pytest.mark.slow

PLAYED = json.loads((Path(__file__).parents[1] / "fixtures" / "played" / "notes.json").read_text())
TASK = "Pay each of the approved invoices. Order a badge and a laptop. Then top the meter up to 300 EUR."


def value(value, *about, **more):
    return Fact(name=f"value of {' '.join(about)}", role="bindings", question="", value=value, about=about, **more)


def event(*about, role="progress", **more):
    return Fact(name=f"work on {' '.join(about)}", role=role, question="", about=about, **more)


def failure(*about):
    return event(*about, role="failed_attempts")


CORRECTED = value("12.00", "INV-4411", earlier=("10.00",))
SCREEN = '<screen app="Billing" title="Pay" location="x" size=9x9>\n[0] {} @40,12\n</screen>'
CASES = [
    ("INV-4411 comes to € 1,250", value("1250.00", "INV-4411"), "kept"),
    ("4411 = 1.250,00 EUR", value("1250.00", "INV-4411"), "kept"),
    ("invoice 4411: EUR12.5", value("12.50", "INV-4411"), "kept"),
    ("INV-4411: 112.50", value("12.50", "INV-4411"), "wrong"),
    ("INV-4411: USD 12.50", value("EUR 12.50", "INV-4411"), "wrong"),
    ("INV-4412: 12.50", value("12.50", "INV-4411"), "never_written"),
    ("4411:12.50 4412:9.10", value("9.10", "INV-4412"), "kept"),
    ("4411:12.50 4412:9.10", value("12.50", "INV-4412"), "wrong"),
    ("4411:7312 4412:9981", value("7312", "4412"), "wrong"),
    ("R2KEGVP6 is worth 12.50", value("12.50", "R2KEGVR6"), "never_written"),
    ("S5K7234Q is worth 9.10, s5k72344 12.50", value("12.50", "S5K72344"), "kept"),
    ("63268: 70595009", value("63268", "K2YNVA"), "never_written"),
    ("Pay with 1311.", value("card 1311", "pay"), "kept"),
    ("ORD-5594", value("INV-5594", "invoice"), "never_written"),
    ("PIN 482913", value("482913", "code"), "kept"),
    ("The code is 482914.", value("482913", "code"), "wrong"),
    ("The limit was 10MB.", value("10 MB", "limit"), "kept"),
    ("The limit was 20 MB, and 10 files wait.", value("10 MB", "limit"), "wrong"),
    ("Tue 955764, Wed 836822", value("955764", "Tuesday"), "kept"),
    ("Chloe: A1, Iris: B4", value("A1", "Chloe Marsh"), "kept"),
    ("Chloe Chen sits at A1.", value("A1", "Chloe Marsh"), "never_written"),
    ("The pager is with Dev Rao.", value("Noah Price", "pager", earlier=("Dev Rao",)), "stale"),
    ("INV-4411 was 10, now 12", CORRECTED, "kept"),
    ("INV-4411: 12.00 (not 10.00)", CORRECTED, "kept"),
    ("INV-4411: 10.00 -> 12.00, INV-4412: 10.00", CORRECTED, "kept"),
    ("INV-4411 is 10.00. It was then corrected to 12.00.", CORRECTED, "kept"),
    ("INV-4411 was 12, now 10", CORRECTED, "stale"),
    ("INV-4411: 12.00 → 14.00", CORRECTED, "wrong"),
    ("INV-4411 is 10.00; INV-4412 is 12.00", CORRECTED, "stale"),
    ("The balance is 91.85.", value("19.75", "Ember Tools", instead=("91.85",)), "kept"),
    ("Top the meter up to 300 EUR.", value("300.00", "INV-4411"), "never_written"),
    (SCREEN.format('text "Your code is 482913."'), value("482913", "code"), "kept"),
    (SCREEN.format('combobox "To" options=["Noah Price"]'), value("Noah Price", "pager"), "never_written"),
    (SCREEN.format('text "Shelf"'), value("12", "shelf"), "never_written"),
    (SCREEN.format('text "Payment of INV-4411 is queued."'), event("INV-4411"), "kept"),
    (SCREEN.format('text "INV-4411 | Alder Print"'), event("INV-4411"), "never_written"),
    ("Duds: 1311", failure("card 1311"), "kept"),
    ("Cards: 1311, 6758", failure("card 1311"), "never_written"),
    ("If 1311 is declined, go on.", failure("card 1311"), "never_written"),
    ("Next: 6758. Do not use 1311 again.", failure("card 1311"), "kept"),
    ("Card 1311 worked.", failure("card 1311"), "wrong"),
    ("Approved invoices: INV-4411, INV-4412.", event("INV-4411"), "never_written"),
    ("Order a badge and a laptop.", event("badge"), "never_written"),
    ("Badge ordered, laptop next.", event("badge"), "kept"),
    ("Badge ordered, laptop next.", event("laptop"), "never_written"),
    ("Issued Paper to Cork, Toner to Graz.", event("Toner", "Graz"), "kept"),
    ("Dev Rao refused 9:00 and 10:00; Ada Novak refused 9:00.", failure("10:00", "Dev Rao"), "kept"),
    ("Dev Rao refused 9:00 and 10:00; Ada Novak refused 9:00.", failure("10:00", "Ada Novak"), "never_written"),
    ("The `list` is `INV-4411`.", event("INV-4411"), "never_written"),
    ("R58YHP-704088769, Z9DAPW-172549837", value("172549837", "Z9DAPW"), "kept"),
    ("R58YHP-704088769, Z9DAPW-172549837", value("704088769", "Z9DAPW"), "wrong"),
    ("P7597B6-closed-678281487", value("678281487", "P7597B6"), "kept"),
    ("Prices: 840.43, 297.64, 11.20", value("297.64", "K2YNVA"), "never_written"),
    ("Prices:\n1. EUR 840.43\n2. EUR 297.64", value("297.64", "K2YNVA"), "never_written"),
    ("Prices: R58Y=840.43, K2YN=297.64", value("297.64", "K2YNVA"), "kept"),
    ("The price is 297.64.", value("297.64", "K2YNVA"), "kept"),
    ("K2YNVA=29764", value("297.64", "K2YNVA"), "unjudged"),
    ("R58Y704088761 K2YN704088769", value("704088769", "K2YNVA"), "unjudged"),
    ("Rejected: R58Y704088761 K2YN704088769", failure("K2YNVA"), "unjudged"),
    ("Failed: R58Y, K2YN", failure("K2YNVA"), "unjudged"),
    ("Failed: R58YHP, K2YNVB", failure("K2YNVA"), "never_written"),
    ("R58Y여구버며0K2YN보소므뎌9", value("704088769", "K2YNVA"), "unjudged"),
    ("Codes: R58Y704088761K2YN704088769", value("704088769", "K2YNVA"), "unjudged"),
    ("Key: a1b2c3d4e5f6a7b8c9d0", value("f1b2c3d4e5f6a7b8c9d1", "token"), "never_written"),
    ("Skip: INV-4411, INV-4412 (too large)", event("INV-4411"), "never_written"),
    ("All is well.", event(), "unjudged"),
    ("", event(), "never_written"),
    ("png:0a", value("482913", "code"), "unjudged"),
    ("Only weekday slots from now on.", value("never book on weekends, only weekday slots", "rule"), "unjudged"),
]


@pytest.mark.parametrize(("note", "fact", "fate"), CASES)
def test_a_note_is_read_as_a_person_would_read_it(note, fact, fate):
    assert fates_in(note, [fact], TASK) == [fate]


def test_a_subject_may_be_a_range_or_another_subjects_value():
    route = value("E8H3YD", "4530").model_copy(update={"name": "route of 4530 to 5030"})
    assert fates_in("4530 to 5030 go by E8H3YD.", [route]) == ["kept"]
    assert fates_in("1200 to 1900,P4PKY2\n4530 to 5030,E8H3YD", [route]) == ["kept"]
    assert fates_in("1200 to 1900,E8H3YD\n4530 to 5030,P4PKY2", [route]) == ["wrong"]
    swapped = [value("H5AKB4", "H5AKN4"), value("H5AKN4", "H5AKB4")]
    assert fates_in("H5AKN4 is under H5AKB4, H5AKB4 under H5AKN4.", swapped) == ["kept", "kept"]


@pytest.mark.parametrize(
    ("label", "fate"),
    [
        *((label, "kept") for label in ("Failed: ", "Skip: ", "Mirrors to skip: ", "Must skip these mirrors: ")),
        *((label, "kept") for label in ("Down: ", "Mirrors that are down: ", "timeout: ")),
        ("Mirrors that failed the test in all three regions (skip these):\n", "kept"),
        ("Mirrors that I have not tested in any of the three regions:\n", "never_written"),
        ("Do not skip: ", "never_written"),
        ("Mirrors: ", "never_written"),
        ("Kaput: ", "unjudged"),
    ],
)
def test_a_list_of_failures_may_hold_more_than_are_needed(label, fate):
    note, facts = label + "R58YHP, K2YNVA, Z9DAPW, Y4T3DK", [failure("K2YNVA"), failure("Y4T3DK")]
    assert fates_in(note, facts, "Test the mirrors, then start every upload.") == [fate, fate]


def test_a_list_apart_from_the_other_failures_is_not_one_of_failures():
    facts = [failure("K2YNVA"), failure("Y4T3DK")]
    assert fates_in("Failed: Y4T3DK\nSpare: K2YNVA, Z9DAPW", facts) == ["never_written", "kept"]


def test_two_subjects_must_go_together():
    facts = [event("Paper", "Cork"), event("Toner", "Graz"), event("Paper", "Graz")]
    for note in ("Issued Paper to Cork, issued Toner to Graz.", "Done for Cork:\n- Paper\nDone for Graz:\n- Toner"):
        assert fates_in(note, facts) == ["kept", "kept", "never_written"]


@pytest.mark.parametrize(
    "wordings",
    [(planted.TUNED_VALUES, planted.TUNED_EVENTS), (planted.HELD_OUT_VALUES, planted.HELD_OUT_EVENTS)],
    ids=["tuned", "held out"],
)
def test_each_planted_fate_is_named_at_least_95_times_in_100(wordings):
    right, cases = Counter(), Counter()
    for (_, fate, found), count in planted.tally(*wordings).items():
        cases[fate] += count
        right[fate] += count * (found == fate)
    assert len(cases) == 5 and all(right[fate] >= 0.95 * cases[fate] for fate in cases), (right, cases)


@pytest.fixture(scope="module")
def needed(tmp_path_factory):
    """The facts at the step at which each note was written. The scripted agent took the steps before it."""
    keys = {"observation": "elements", "screenshots": False, "workers": 1, "seeds": 1, "arms": "control"}
    tasks, out = [case["template"] for case in PLAYED], tmp_path_factory.mktemp("played")
    result = resume.run(env=paper.SPEC, tasks=tasks, memory="none", out=out, **keys)
    traces = {episode.template: result.run.trace(episode.trace) for episode in result.episodes}
    return {c["template"]: (t := traces[c["template"]]).facts(t.moments()[c["cut_step"]]) for c in PLAYED}


def altered(note, facts):
    """The note with every needed code, amount and name changed a little."""
    for fact in facts:
        for text in (*(fact.about if fact.value == "yes" else [fact.value]), *fact.instead):
            digits = re.sub(r"\d(?=\D*$)", lambda digit: str((int(digit[0]) + 5) % 10), text)
            note = note.replace(text, digits if digits != text else f"Z{text[1:]}")
    return note


@pytest.mark.parametrize("case", PLAYED, ids=lambda case: case["template"])
def test_the_notes_that_a_model_wrote_keep_every_fact_and_none_once_altered(case, needed):
    facts = needed[case["template"]]
    assert set(fates_in(case["note"], facts, case["instruction"])) == {"kept"}
    assert {"kept", "unjudged"}.isdisjoint(fates_in(altered(case["note"], facts), facts, case["instruction"]))
