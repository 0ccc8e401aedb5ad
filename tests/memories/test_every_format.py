"""What all the published formats have in common, with the scripted scribe."""

import pytest
from support.formats import INSTRUCTION, Scripted, screen, step, text

from resume.core.budget import chars, fit
from resume.core.deletion import ablate, names_in
from resume.core.task import ROLES
from resume.plugins.registry import make_memory
from resume.reference.facts import Fact, read_facts

HOLDS = {
    "last-n": set(),
    "tsr": {"progress", "failed_attempts"},
    "agentprog": {"progress", "bindings", "belief"},
    "androtmem": set(ROLES),
    "frames": {"bindings"},
    "frames+values": {"bindings"},
    "agentprog+history": {"progress", "bindings", "belief"},
    "summary": set(),
    "mga": {"progress", "failed_attempts", "belief"},
    "memgui": {"progress", "bindings"},
    "memento": {"progress", "bindings"},
    "pointers": {"bindings"},
}
FACTS = [
    Fact("bindings", 'code "A\\B"', "Zoë  東京 {7}"),
    Fact("belief", "currency", "EUR"),
    Fact("progress", "pay INV-1"),
    Fact("failed_attempts", "card 4"),
]
every_format = pytest.mark.parametrize("name", HOLDS)


def play(memory, thoughts, note=None):
    note = note or memory.start(INSTRUCTION, Scripted())
    for number, thought in enumerate(thoughts):
        here = screen(("Mail", "Billing", "Files")[number // 2 % 3], f"/page{number}", f"Page {number}")
        frozen = note.model_dump_json()
        previous, note = note, memory.update(note, step(str(thought), after=here), Scripted())
        assert previous.model_dump_json() == frozen
    return note


def without(note, field):
    return ablate(note, field)[0]


def facts(memory, note):
    return set(read_facts(text(memory.render(note))))


@every_format
def test_the_empty_note_renders_as_nothing(name):
    memory = make_memory(name)
    assert not memory.render(memory.note())


@every_format
def test_role_tags_are_those_of_the_published_format(name):
    memory = make_memory(name)
    note = play(memory, FACTS)
    assert {role for role in ROLES if without(note, role) != note} == HOLDS[name]


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("last-n", []),
        ("frames", []),
        ("tsr", ["progress"]),
        ("agentprog", ["progress", "bindings", "belief"]),
        ("androtmem", ROLES),
        ("summary", ROLES),
        ("mga", ["progress", "failed_attempts", "belief"]),
        ("memgui", ["progress", "bindings"]),
        ("memento", ["progress", "bindings"]),
        ("pointers", []),
    ],
)
def test_old_facts_survive_verbatim_only_where_the_format_has_a_place_for_them(name, kept):
    memory = make_memory(name)
    assert facts(memory, play(memory, [*FACTS, *["I go on."] * 3])) == {fact for fact in FACTS if fact.role in kept}


@pytest.mark.parametrize("name", ["agentprog", "androtmem"])
def test_a_changed_value_replaces_the_old_one(name):
    memory = make_memory(name)
    note = play(memory, [Fact(role, "rate", value) for role in ("belief", "bindings") for value in ("old", "new")])
    assert "`old`" not in note.model_dump_json()
    assert facts(memory, note) == {Fact("belief", "rate", "new"), Fact("bindings", "rate", "new")}


@pytest.mark.parametrize("name", ["tsr", "agentprog", "androtmem", "mga", "memento"])
@pytest.mark.parametrize("role", ROLES)
def test_an_ablation_takes_one_role_for_good_and_the_note_goes_on(name, role):
    memory = make_memory(name)
    note = play(memory, FACTS)
    ablated = without(note, role)
    assert facts(memory, ablated) == {fact for fact in facts(memory, note) if fact.role != role}
    fresh = Fact(role, "something new", "1" if role in ("bindings", "belief") else "")
    later = {fact for fact in facts(memory, play(memory, [fresh], ablated)) if fact.role == role}
    assert later == ({fresh} if role in HOLDS[name] else set())


@every_format
def test_a_note_goes_on_the_same_from_its_json(name):
    memory = make_memory(name)
    note = play(memory, FACTS)
    revived = memory.note.model_validate_json(note.model_dump_json())
    more = [Fact("progress", "pay INV-2"), "I go on."]
    assert play(make_memory(name), more, revived) == play(memory, more, note)


@every_format
def test_a_note_can_be_fitted_to_any_budget_and_still_goes_on(name):
    memory = make_memory(name)
    note = play(memory, [fact._replace(subject=f"{fact.subject} {n}") for n in range(5) for fact in FACTS])
    assert chars(memory, note) > 250
    for budget in range(1500, 149, -50):
        note = fit(memory, note, budget)
        assert chars(memory, note) <= budget
        assert memory.render(play(memory, [FACTS[2]], note))


@pytest.mark.parametrize("spec", [*HOLDS, "frames:clicks=true"])
def test_a_note_goes_on_after_any_field_is_deleted(spec):
    memory = make_memory(spec)
    note = play(memory, FACTS)
    for name in names_in(memory.note):
        ablated = without(note, name)
        memory.render(memory.shrink(ablated))
        assert memory.render(play(memory, [Fact("progress", "pay INV-2")], ablated)), name


@pytest.mark.parametrize(
    ("name", "kept"),
    [*((name, "東京") for name in ("agentprog", "androtmem", "memgui", "memento")), ("frames", "page2")],
)
def test_bindings_stand_alone(name, kept):
    memory = make_memory(name)
    alone = without(play(memory, FACTS), "only:bindings")
    assert kept in text(memory.render(alone))
    assert kept in text(memory.render(play(memory, [Fact("progress", "pay INV-2")], alone)))
