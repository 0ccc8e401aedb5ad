"""A fact's life along an episode."""

from support.notes import trace_of

from resume import Fact
from resume.auditing.fates import judge

CODE = Fact(name="code", role="bindings", question="", value="482913", about=("code",))
NEW_CODE = CODE.model_copy(update={"value": "771204", "earlier": (CODE.value,)})
HELD, EMPTY = "The code is 482913.", "Nothing yet."


def life(*steps):
    return [(each.step, each.fate, each.age, each.evicted) for each in judge(trace_of(steps))]


def test_a_fact_is_never_written_until_it_is_kept_and_lost_after_that():
    assert life(([], EMPTY), ([CODE], EMPTY), ([CODE], HELD), ([CODE], EMPTY)) == [
        (1, "never_written", 0, False), (2, "kept", 1, False), (3, "lost", 2, False),
    ]  # fmt: skip


def test_it_stays_evicted_until_it_is_written_again():
    found = life(*(([CODE], note) for note in (HELD, (HELD, EMPTY), EMPTY, HELD, EMPTY)))
    assert [(fate, evicted) for _, fate, _, evicted in found] == [
        ("kept", False), ("lost", True), ("lost", True), ("kept", False), ("lost", False),
    ]  # fmt: skip


def test_it_can_be_written_and_evicted_in_one_update():
    assert life(([CODE], (HELD, EMPTY))) == [(0, "lost", 0, True)]


def test_a_cut_that_took_something_else_is_not_to_blame():
    assert life(([CODE], HELD), ([CODE], ("Old news. Nothing yet.", EMPTY)))[-1] == (1, "lost", 1, False)


def test_it_can_be_lost_or_evicted_while_it_is_not_needed():
    idle = [([], EMPTY)] * 20
    assert life(([], HELD), *idle, ([CODE], EMPTY)) == [(21, "lost", 0, False)]
    assert life(([CODE], HELD), ([], (HELD, EMPTY)), *idle, ([CODE], EMPTY))[-1] == (22, "lost", 22, True)


def test_a_correction_starts_a_new_life():
    assert life(([CODE], HELD), ([NEW_CODE], HELD), ([NEW_CODE], EMPTY))[1:] == [
        (1, "stale", 0, False), (2, "never_written", 1, False),
    ]  # fmt: skip
