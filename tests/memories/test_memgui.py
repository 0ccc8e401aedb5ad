import pytest
from support.formats import Canned, step, text

from resume.core.deletion import ablate
from resume.plugins.registry import make_memory

MEMORY = make_memory("memgui")


def after(*replies, note=None):
    note = note or MEMORY.note()
    for reply in replies:
        note = MEMORY.update(note, step(), Canned(reply))
    return note


def fold(first, last, summary="Did it."):
    return {"fold": {"first": first, "last": last, "summary": summary}}


def operations(*rows):
    return {"operations": [dict(zip(("kind", "id", "description", "content"), row, strict=True)) for row in rows]}


def ranges(note):
    return [(each.first, each.last) for each in note.folds]


def test_a_fold_replaces_those_that_it_overlaps():
    note = after(fold(1, 1, "Read the code."), fold(2, 2), fold(3, 3), fold(2, 4, "Paid A."))
    assert text(MEMORY.render(note)) == "Folded history:\n  Step 1: Read the code.\n  Steps 2-4: Paid A."


@pytest.mark.parametrize(("first", "last"), [(0, 0), (-5, 10**30), (9, 9), (2, 1)])
def test_a_senseless_range_erases_nothing(first, last):
    assert ranges(after(fold(1, 1), fold(2, 2), fold(first, last))) == [(1, 1), (2, 2), (3, 3)]


def test_a_fold_without_a_summary_erases_nothing():
    assert ranges(after(fold(1, 1), fold(1, 2, " "))) == [(1, 1)]


def test_entries_are_added_updated_and_deleted():
    note = after(
        operations(("add", "code", "For Files", "1"), ("add", "old", "", "x"), ("update", "new", "", "y")),
        operations(("update", "[code]", "", "2"), ("delete", "old", "", ""), ("delete", "absent", "", "")),
        operations(("update", "code", "", "")),
    )
    assert text(MEMORY.render(note)) == "Memory:\n  [new] y\n  [code] For Files: 2"


def test_steps_are_counted_on_from_the_folds_when_the_count_is_deleted():
    note, _ = ablate(after(fold(1, 1), fold(2, 2)), "only:progress")
    assert ranges(after(fold(0, 0), note=note)) == [(1, 1), (2, 2), (3, 3)]


def test_the_latest_step_is_dropped_first():
    note = after(fold(1, 1) | operations(("add", "code", "", "1")))
    assert MEMORY.shrink(note.model_copy(update={"latest": type(note.latest)(intent="Pay.")})) == note
