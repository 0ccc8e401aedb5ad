"""Through the engine, since what matters is the prompts on either side of a wipe."""

import pytest
from resume.memories.agentprog import tree
from support import paper
from support.formats import INSTRUCTION, Canned, Scripted, step

import resume
from resume.errors import Unusable
from resume.plugins.registry import make_memory

PLAIN, CARRIED = "agentprog", "agentprog+history"
ROOMY, TIGHT = "", "note_budget=440"


@pytest.fixture(scope="module")
def prompts(tmp_path_factory):
    result = resume.run(
        env=paper.SPEC, tasks="one-time-code", seeds=1, memory=[PLAIN, CARRIED], cuts=50, arms="wipe,sham,blank",
        note_budget=[4000, 440], observation="elements", screenshots=False, workers=1,
        out=tmp_path_factory.mktemp("run"),
    )  # fmt: skip
    found = {}
    for episode in result.episodes:
        trace = result.run.trace(episode.trace)
        texts = [trace.prompt(call, result.run.screens).text for call in trace.paid]
        found[episode.memory, episode.arm, episode.condition] = texts
    return found


@pytest.mark.parametrize("condition", [ROOMY, TIGHT])
@pytest.mark.parametrize("arm", ["control", "sham", "blank"])
def test_where_no_history_is_lost_every_prompt_is_agentprogs(prompts, arm, condition):
    assert prompts[CARRIED, arm, condition] == prompts[PLAIN, arm, condition] != []


def test_after_a_wipe_the_successor_reads_what_its_predecessor_would_have(prompts):
    assert prompts[CARRIED, "wipe", ROOMY] == prompts[PLAIN, "sham", ROOMY] != prompts[PLAIN, "wipe", ROOMY]


def test_a_tight_budget_costs_history_and_leaves_the_declared_state(prompts):
    carried, plain, unwiped = (
        prompts[memory, arm, TIGHT][0].split("# Your note")
        for memory, arm in ((CARRIED, "wipe"), (PLAIN, "wipe"), (PLAIN, "sham"))
    )
    assert carried[1] == plain[1]
    assert len(plain[0]) < len(carried[0]) < len(unwiped[0])


def test_steps_that_can_never_be_shown_again_are_dropped_first():
    memory = make_memory(CARRIED)
    places = [tree.Place(line=1), *(tree.Place(line=3, scopes=((2, turn),)) for turn in (1, 2))]
    note = memory.note(history=[tree.Node(place=place, summary=str(n)) for n, place in enumerate(places)])
    assert [node.summary for node in memory.shrink(note).history] == ["0", "2"]


def test_a_step_is_carried_even_when_the_scribe_fails():
    memory = make_memory(CARRIED)
    note = memory.update(memory.start(INSTRUCTION, Scripted()), step("I pay."), Canned(Unusable("no")))
    assert "I pay." in memory.history(note, [])[0]
