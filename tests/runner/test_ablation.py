from typing import Annotated, Literal

import pytest
from pydantic import BaseModel
from support import toy

import resume
from resume import Tag, TagEntries, UsageError
from resume.core import deletion


class Entry(BaseModel):
    kind: Literal["goal", "value", "aside"]
    text: str


class Tracker(BaseModel):
    done: Annotated[list[str], Tag("progress")] = []
    mood: str = ""


class Note(BaseModel):
    tracker: Tracker = Tracker()
    entries: Annotated[list[Entry], TagEntries("kind", {"goal": "progress", "value": "bindings"})] = []
    worked: Annotated[bool | None, Tag("failed_attempts")] = None


GOAL, VALUE, ASIDE = (Entry(kind=kind, text=f"a {kind}") for kind in ("goal", "value", "aside"))
NOTE = Note(tracker=Tracker(done=["paid"], mood="calm"), entries=[GOAL, VALUE, ASIDE], worked=False)


@pytest.mark.parametrize(
    ("field", "left"),
    [
        ("progress", Note(tracker=Tracker(mood="calm"), entries=[VALUE, ASIDE], worked=False)),
        ("failed_attempts", NOTE.model_copy(update={"worked": None})),
        ("value", NOTE.model_copy(update={"entries": [GOAL, ASIDE]})),
        ("tracker.mood", NOTE.model_copy(update={"tracker": Tracker(done=["paid"])})),
        ("entries+tracker", Note(worked=False)),
        ("only:progress", Note(tracker=Tracker(done=["paid"]), entries=[GOAL])),
        ("only:bindings+failed_attempts", Note(entries=[VALUE], worked=False)),
    ],
)
def test_roles_and_fields_are_deleted_wherever_they_stand(field, left):
    before = NOTE.model_copy(deep=True)
    assert deletion.ablate(NOTE, field)[0] == left
    assert before == NOTE


def test_residue_is_the_share_of_entries_that_survive_in_other_words():
    removed = ["The code is 4471.", "Paid INV-7 to Acme.", "Paid INV-8 to Acme."]
    assert deletion.residue(removed, "Typed 4471; Acme has confirmed inv-7. INV-80 is next.") == pytest.approx(2 / 3)
    assert deletion.residue([], "anything") is None


def test_it_reuses_the_controls_and_pays_only_for_continuations(run):
    first = run(memory="checkpoint,none")
    result = resume.ablate(first.run.path, field="all")
    new = [e for e in result.run.records() if e not in first.episodes]
    assert {(e.memory, e.arm, e.fork) for e in new} == {("checkpoint", "ablate", "replay")}
    assert all(e.model_calls == 2 * (e.steps - e.cut_step) - 1 for e in new)
    assert {(e.field, e.success, e.removed_chars > 0) for e in new} == {
        ("progress", False, True),
        ("bindings", False, True),
        ("failed_attempts", True, False),
        ("belief", True, False),
    }


def test_a_placebo_note_is_as_long_as_the_whole_one(run):
    result = resume.ablate(run(cuts=50).run.path, field="Entity-Bindings", placebo=True)
    sizes = {e.arm: e.note_chars for e in result.episodes}
    assert sizes["ablate"] < sizes["placebo"] == sizes["wipe"]
    trace = result.run.trace(next(e.trace for e in result.episodes if e.arm == "placebo"))
    first = trace.prompt(trace.paid[0], result.run.screens).text
    assert "padding" in first
    assert "The `code` is" not in first


def test_keep_only_and_best(run):
    result = resume.ablate(
        run(memory="none,checkpoint").run.path, field="progress+bindings", keep_only=True, memory="best"
    )
    assert {(e.memory, e.field, e.success) for e in result.episodes if e.arm == "ablate"} == {
        ("checkpoint", "only:bindings+progress", True)
    }


def test_a_role_that_a_format_lacks_is_reported_and_not_run(tmp_path):
    result = resume.ablate(field="bindings", memory="checkpoint,tsr", env=toy.SPEC, seeds=1, cuts=50, out=tmp_path)
    assert result.lacking == [("tsr", "bindings")]
    assert {e.memory for e in result.episodes} == {"checkpoint"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"field": "failed_atempts"}, "Did you mean 'failed_attempts'"),
        ({"field": "belief", "memory": "none"}, "none has no role"),
        ({"field": "belief", "memory": "tsr"}, "has no controls for tsr"),
    ],
)
def test_bad_requests(run, keys, message):
    with pytest.raises(UsageError, match=message):
        resume.ablate(run(memory="checkpoint,none", arms="control").run.path, **keys)
