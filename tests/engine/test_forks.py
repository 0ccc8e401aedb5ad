"""A replay that differs is never scored as a fork."""

import pytest
from support import toy

from resume import registry, replay
from resume.errors import Diverged


@pytest.fixture
def toy_env():
    """The class that the engine uses, which it loaded from the file and not as `support.toy`."""
    return type(registry.make_suite(toy.SPEC).make("parcels"))


def test_a_template_that_replays_differently_switches_to_rerun_alone(run):
    result = run(tasks="parcels,unstable", seeds=3, arms="wipe,blank")
    forks = {(e.template, e.fork) for e in result.episodes if e.arm != "control"}
    assert forks == {("parcels", "replay"), ("unstable", "rerun")}
    assert list(result.run.manifest.rerun) == ["unstable"]
    assert len(result.episodes) == 2 * 3 * 7
    assert all(e.success for e in result.episodes if e.arm == "wipe")


def test_hidden_data_that_differs_is_caught_and_forks_already_scored_are_redone(run, toy_env, monkeypatch):
    resets = iter(range(10**6))
    begin, state = toy_env.begin, toy_env.state

    def begin_with_drift(self, seed):
        self.drift = next(resets) if seed == 2 else 0
        return begin(self, seed)

    monkeypatch.setattr(toy_env, "begin", begin_with_drift)
    monkeypatch.setattr(toy_env, "state", lambda self: [state(self), self.drift])
    result = run(seeds=3, workers=1)
    assert any(e.fork == "replay" for e in result.run.records())
    assert {e.fork for e in result.episodes if e.arm == "wipe"} == {"rerun"}
    assert len(result.episodes) == 3 * 4


def test_one_bad_replay_is_forgiven(run, toy_env, monkeypatch):
    resets = iter(range(10**6))
    begin = toy_env.begin

    def begin_with_glitch(self, seed):
        task = begin(self, seed)
        self.nonce = "glitch" if next(resets) == 1 else ""
        return task

    monkeypatch.setattr(toy_env, "begin", begin_with_glitch)
    result = run(workers=1)
    assert {e.fork for e in result.episodes if e.arm == "wipe"} == {"replay"}


def test_a_replayed_action_is_guarded_by_its_target(run, monkeypatch):
    result = run(arms="control")
    trace = result.run.trace(result.episodes[0].trace)
    monkeypatch.setattr(toy, "PARCELS", ("B", "A", "C", "D"))
    env = toy.ToyEnv("parcels")
    with pytest.raises(Diverged, match=r"step 3 .*Send A"):
        replay.restore(env, 0, trace)
    assert env.effects == []


def test_a_changed_instruction_is_never_forked(run, monkeypatch):
    result = run(arms="control")
    monkeypatch.setattr(toy, "INSTRUCTION", "Something else.")
    with pytest.raises(Diverged, match="instruction"):
        replay.restore(toy.ToyEnv("parcels"), 0, result.run.trace(result.episodes[0].trace))


def test_a_lossless_note_scores_about_one_when_the_agent_slips_and_forks_fail(run, toy_env, monkeypatch):
    """Copying the early failures while rerunning the rest would score about the share that reaches the cut."""
    resets = iter(range(10**6))
    begin = toy_env.begin

    def begin_with_count(self, seed):
        task = begin(self, seed)
        self.nonce = f"reset {next(resets)}"  # differs at every reset, as a random one would, but repeatably
        return task

    monkeypatch.setattr(toy_env, "begin", begin_with_count)
    keys = {"observation": "elements", "screenshots": False, "workers": 1}
    result = run(seeds=300, cuts=75, backbone="reference:slip=0.09", **keys)
    controls = {e.seed: e for e in result.episodes if e.arm == "control"}
    wipes = [e for e in result.episodes if e.arm == "wipe"]
    assert {e.fork for e in wipes} == {"rerun"}
    assert all(e.model_calls for e in wipes)
    assert next(row for row in result.leaderboard if row.cut == "all").resumability == pytest.approx(1, abs=0.12)

    def reached(control):
        return max(moment.milestones for moment in result.run.trace(control.trace).moments()) >= 4

    copied = sum(e.success for e in wipes if reached(controls[e.seed])) / sum(e.success for e in controls.values())
    assert copied < 0.88
