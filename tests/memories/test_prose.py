"""`summary` and `mga`."""

import pytest
from support.formats import Canned, step

from resume.core.budget import fit
from resume.plugins.registry import make_memory


@pytest.mark.parametrize(("name", "field"), [("summary", "summary"), ("mga", "issues")])
def test_the_scribe_rewrites_the_note_and_an_empty_reply_erases_nothing(name, field):
    memory, scribe = make_memory(name), Canned({field: "Card 4 was declined."}, {field: ""}, {field: "Paid."})
    note = memory.update(memory.note(), step(), scribe)
    assert memory.update(note, step(), scribe) == note
    assert getattr(memory.update(note, step(), scribe), field) == "Paid."
    assert "Card 4 was declined." in scribe.prompts[-1].text


def test_a_summary_loses_whole_sentences_oldest_first():
    memory = make_memory("summary")
    note = memory.note(summary="The code is 123456. The total is 19.99 EUR. Paid.")
    assert fit(memory, note, 45).summary == "The total is 19.99 EUR. Paid."
    assert fit(memory, memory.note(summary="x" * 500), 50).summary.startswith("x" * 40)


def test_mga_drops_its_commentary_before_its_facts():
    memory = make_memory("mga")
    facts = memory.note(interface_evolution="Paid A. Paid B. Paid C.", issues="Card 4 failed.")
    note = facts.model_copy(update={"behaviour_patterns": "No loop.", "state_consistency": "All agrees."})
    assert fit(memory, note, 70) == facts
    assert fit(memory, note, 60).interface_evolution == "Paid B. Paid C."
