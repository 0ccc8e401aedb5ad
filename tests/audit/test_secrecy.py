"""Facts are recorded beside an agent, and reach it only in the `oracle` arm."""

import pytest
from support import toy

import resume
from resume.auditing.questions import read_prompt
from resume.rundir.trace import Trace

pytestmark = pytest.mark.slow

MARKERS = ("marked-name", "marked-question", "marked-value", "marked-earlier", "marked-about", "marked-instead")


class MarkedEnv(toy.ToyEnv):
    def facts(self):
        name, question, value, *lists = MARKERS
        more = {field: [marker] for field, marker in zip(("earlier", "about", "instead"), lists, strict=True)}
        return [*super().facts(), resume.Fact(name=name, role="bindings", question=question, value=value, **more)]


class Marked(toy.Toy):
    def make(self, template, device=None):
        return MarkedEnv(template)


def markers_in(run, trace: Trace):
    prompts = [trace.prompt(call, run.screens) for call in trace.paid]
    assert prompts
    return {marker for marker in MARKERS for prompt in prompts if marker in prompt.system + prompt.text}


@pytest.mark.parametrize(("context", "fork"), [("history", "replay"), ("full", "rerun"), ("note-only", "replay")])
def test_no_fact_reaches_an_actor_or_a_scribe_outside_the_oracle_arm(run, context, fork):
    keys = {"context": context, "fork": fork, "cuts": 25, "relay": 2, "observation": "elements", "workers": 1}
    result = run(env=f"{__file__}:Marked", arms="wipe,blank,sham,oracle", **keys)
    stored = resume.ablate(result, field="bindings", placebo=True).run
    found = {e.arm: markers_in(stored, stored.trace(e.trace)) for e in stored.episodes()}
    assert found.pop("oracle") == set(MARKERS[:3])
    assert found == {arm: set() for arm in ("control", "wipe", "blank", "sham", "ablate", "placebo")}


def test_the_audit_shows_no_fact_to_a_scribe_and_no_value_to_a_reader(run):
    stored = run(env=f"{__file__}:Marked", arms="control", observation="elements").run
    resume.audit(stored, memory="summary", reader="reference")
    books = resume.Run(stored.path / "audit", stored.manifest)
    traces = [books.trace(path.stem) for path in (books.path / "traces").iterdir()]
    found = {trace.paid[0].purpose: markers_in(books, trace) for trace in traces}
    assert found == {"scribe": set(), "reader": set(MARKERS[:2])}


class ChainedEnv(toy.ToyEnv):
    def facts(self):
        links = [("site", "H6EH9R", "19938"), ("engineer", "19938", "774120"), ("pager", "774120", "K2YNVA")]
        return [
            resume.Fact(name=kind, role="bindings", question=f"What goes with the {kind} {key}?", value=value)
            for kind, key, value in links
        ]


class Chained(toy.Toy):
    def make(self, template, device=None):
        return ChainedEnv(template)


def test_a_reader_is_not_asked_a_question_beside_one_that_answers_it(run):
    stored = run(env=f"{__file__}:Chained", arms="control", observation="elements").run
    assert {row.fact for row in resume.audit(stored, reader="reference").rows} == {"site", "engineer", "pager"}
    books = resume.Run(stored.path / "audit", stored.manifest)
    (trace,) = (books.trace(path.stem) for path in (books.path / "traces").iterdir())
    asked = {tuple(read_prompt(trace.prompt(call, books.screens).text)[1].values()) for call in trace.paid}
    assert asked == {("site", "pager"), ("engineer",)}
