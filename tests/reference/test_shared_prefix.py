"""When `reference` acts and a model writes the note, the model is not handed the script's facts."""

import pytest

import resume
from resume.backbone import Completion
from resume.prompts import Decision
from resume.reference.facts import read_facts
from resume.reference.scribe import write

MODEL = f"{__file__}:Parrot"


class Parrot(resume.Backbone):
    """Stands for a model. It copies into the note any fact that it is handed, and as an actor it gives up."""

    def complete(self, prompt, schema):
        if issubclass(schema, Decision):
            return Completion(text='{"remarks": "", "action": {"type": "give_up"}}')
        return Completion(text=write(schema, prompt.text).model_dump_json())


def sent(result, backbone, purpose):
    traces = [result.run.trace(episode.trace) for episode in result.episodes]
    calls = [(trace, call) for trace in traces for call in trace.paid]
    return [
        t.prompt(c, result.run.screens).text for t, c in calls if c.backbone.endswith(backbone) and c.purpose == purpose
    ]


@pytest.mark.parametrize(
    ("memory", "has_scribe"), [("checkpoint", True), ("agentprog+history", True), ("last-n", False)]
)
def test_neither_the_scribe_nor_the_successor_reads_the_scripts_facts(run, memory, has_scribe):
    result = run(memory=memory, scribe=MODEL, successor=MODEL, cuts=50)
    written, (taken_over,) = sent(result, "Parrot", "scribe"), sent(result, "Parrot", "actor")
    assert any("- Remarks: I click Send A." in prompt for prompt in written) == has_scribe
    assert ("- Remarks: I click" in taken_over) == (memory != "checkpoint")
    assert not any(map(read_facts, [*written, taken_over]))

    assert all(episode.success for episode in result.episodes if episode.arm == "control")
    assert read_facts(sent(result, "reference", "actor")[-1])


def test_the_scripted_scribe_still_gets_them(run):
    result = run(scribe="reference:seed=1", cuts=50)
    assert all(episode.success for episode in result.episodes)
