"""The rules of the experiment, on the toy suite."""

import pytest
from support import toy

import resume
from resume.backbone import Completion
from resume.errors import StudyWarning, UsageError
from resume.plugins import registry
from resume.prompts import Decision
from resume.reference.backbone import Reference

pytestmark = pytest.mark.slow


def arm(result, name, cut=None):
    (episode,) = [e for e in result.episodes if (e.arm, e.cut) == (name, cut)]
    return episode


def prompts(result, episode, purpose="actor"):
    trace = result.run.whole_trace(episode.trace)
    calls = [trace.calls[key] for step in trace.steps for key in step.calls]
    return [trace.prompt(call, result.run.screens) for call in calls if call.purpose == purpose]


def test_a_cut_falls_one_step_after_its_share_of_milestones_first_holds(run):
    result = run()
    held = [moment.milestones for moment in result.run.trace(arm(result, "control").trace).moments()]
    assert [held.index(count) for count in (2, 3, 4)] == [5, 7, 9]
    assert [arm(result, "wipe", cut).cut_step for cut in (25, 50, 75)] == [6, 8, 10]


def test_a_cut_by_steps_is_a_share_of_the_reference_length_and_not_of_the_control(run):
    result = run(progress="steps", backbone="reference:slip=0.1", seeds=12)
    assert len({e.steps for e in result.episodes if e.arm == "control"}) > 2
    assert {(e.cut, e.cut_step) for e in result.episodes if e.reached} == {(25, 4), (50, 7), (75, 10)}
    assert {e.progress for e in result.episodes} == {"steps"}


def test_the_note_has_been_updated_with_the_step_at_the_cut(run):
    result = run(cuts=25)
    wipe = arm(result, "wipe", 25)
    first = prompts(result, wipe)[wipe.cut_step].text
    assert "Finished `send B`." in first
    assert "send C" not in first


def test_outcomes_follow_from_what_crosses_the_cut(run):
    result = run(memory="checkpoint,none", arms="wipe,blank,sham")
    succeeded = {(e.memory, e.arm) for e in result.episodes if e.success}
    failed = {(e.memory, e.arm) for e in result.episodes if not e.success}
    assert failed == {("checkpoint", "blank"), ("none", "blank"), ("none", "wipe")}
    assert not succeeded & failed


@pytest.mark.parametrize("fork", ["replay", "rerun"])
@pytest.mark.parametrize("memory", ["checkpoint", "last-n", "agentprog"])
def test_sham_is_sent_exactly_what_the_control_was(run, memory, fork):
    result = run(memory=memory, arms="sham", cuts=50, fork=fork)
    sham, control = arm(result, "sham", 50), arm(result, "control")
    assert sham.reached
    for purpose in ("actor", "scribe"):
        assert prompts(result, sham, purpose) == prompts(result, control, purpose)


def test_a_fork_and_a_rerun_give_the_successor_the_same_prompts(run):
    forked, rerun = run(cuts=50), run(cuts=50, fork="rerun")
    first, second = arm(forked, "wipe", 50), arm(rerun, "wipe", 50)
    assert prompts(forked, first) == prompts(rerun, second)
    assert (first.fork, second.fork) == ("replay", "rerun")
    assert first.model_calls == second.model_calls - 2 * first.cut_step


def test_the_wipe_is_not_announced(run):
    """With no note, a successor at the desk is sent the very prompt that a new agent is."""
    result = run(memory="none", cuts=50)
    wipe = arm(result, "wipe", 50)
    sent = prompts(result, wipe)
    assert sent[wipe.cut_step] == sent[0]
    assert "may already be under way" in sent[0].system


def test_every_format_has_the_same_history_before_the_cut(run):
    result = run(memory="checkpoint,none,tsr,last-n,androtmem,frames", arms="control")
    last = [prompts(result, episode)[-1].text.partition("# Your note")[0] for episode in result.episodes]
    assert len(last) == 6
    assert len(set(last)) == 1
    assert last[0].count("- Remarks:") == toy.LENGTH - 1
    assert last[0].count("<screen ") == 3


def test_note_only_drops_the_history_everywhere(run):
    result = run(context="note-only", cuts=50)
    assert {e.condition for e in result.episodes} == {"context=note-only"}
    assert not any("- Remarks:" in prompt.text for e in result.episodes for prompt in prompts(result, e))


def test_an_episode_that_ends_before_a_cut_keeps_its_control_outcome(run):
    result = run(backbone="reference:slip=0.3", seeds=10, arms="wipe,blank")
    controls = {e.seed: e for e in result.episodes if e.arm == "control"}
    unreached = [e for e in result.episodes if e.reached is False]
    assert unreached
    for episode in unreached:
        control = controls[episode.seed]
        assert (episode.success, episode.steps, episode.score) == (control.success, control.steps, control.score)
        assert (episode.model_calls, episode.cut_step) == (0, None)


def patch_actor(monkeypatch, reply):
    """`reply(prompt, completion)` may put another completion in place of the reference actor's."""
    complete = Reference.complete

    def patched(self, prompt, schema):
        completion = complete(self, prompt, schema)
        return (issubclass(schema, Decision) and reply(prompt, completion)) or completion

    monkeypatch.setattr(Reference, "complete", patched)


def test_success_needs_done_and_all_arms_share_one_step_budget(run, monkeypatch):
    patch_actor(monkeypatch, lambda prompt, completion: Completion(text=completion.text.replace('"done"', '"wait"')))
    result = run()
    assert {(e.success, e.score, e.ending, e.steps) for e in result.episodes} == {
        (False, 1.0, "out_of_steps", 2 * toy.LENGTH)
    }


def test_a_malformed_reply_gets_one_repair_and_then_costs_a_step(run, monkeypatch):
    patch_actor(monkeypatch, lambda prompt, _: "- Remarks:" not in prompt.text and Completion(text="no idea"))
    (control,) = run(memory="none", arms="control").episodes
    assert (control.success, control.malformed) == (True, 2)
    assert (control.steps, control.model_calls) == (toy.LENGTH + 1, toy.LENGTH + 2)


@pytest.mark.parametrize("wrap", ["```json\n{}\n```", "<think>a { brace</think>\n{}", "Here you are: {} Good luck."])
def test_json_in_a_wrapping_needs_no_repair(run, monkeypatch, wrap):
    patch_actor(monkeypatch, lambda prompt, completion: Completion(text=wrap.replace("{}", completion.text)))
    (control,) = run(memory="none", arms="control").episodes
    assert (control.success, control.malformed) == (True, 0)


def test_a_scribe_reply_with_none_of_the_fields_does_not_erase_the_note(run, monkeypatch):
    complete = Reference.complete

    def patched(self, prompt, schema):
        if not issubclass(schema, Decision) and "I click Send B" in prompt.text:
            return Completion(text='{"note": "all fine"}')
        return complete(self, prompt, schema)

    monkeypatch.setattr(Reference, "complete", patched)
    result = run(cuts=50)
    assert arm(result, "control").malformed == 2
    assert arm(result, "wipe", 50).success


def test_a_full_context_window_is_the_agents_failure_and_a_wipe_can_rescue_it(run, monkeypatch):
    full = Completion(text="", stop="context_full")
    patch_actor(monkeypatch, lambda prompt, _: prompt.text.count("- Remarks:") >= 8 and full)
    result = run()
    assert (arm(result, "control").status, arm(result, "control").ending) == ("ok", "context_full")
    assert [(e.reached, e.success) for e in result.episodes[1:]] == [(True, True), (True, True), (False, False)]


def test_the_note_budget_holds_at_every_step(run):
    result = run(note_budget=60, arms="control")
    (control,) = result.episodes
    notes = [p.text.partition("# Your note\n")[2].partition("\n# Current screen")[0] for p in prompts(result, control)]
    assert 40 < max(map(len, notes)) <= 60
    assert control.condition == "note_budget=60"


def test_a_broken_environment_is_an_error_and_removes_its_pair(run):
    result = run(tasks="broken", seeds=2)
    assert {(e.seed, e.status) for e in result.episodes} == {(0, "error"), (1, "ok")}
    assert result.errors[0].error == "the toy fell over"
    pooled = next(row for row in result.leaderboard if row.cut == "all")
    assert (pooled.resumability, pooled.control_sr) == (1.0, 1.0)
    assert pooled.errors > 0


def test_relay_wipes_several_times(run):
    result = run(cuts=25, relay="1,3")
    wipes = {e.condition: e for e in result.episodes if e.arm == "wipe"}
    assert [w.after_step for w in result.run.trace(wipes["relay=3"].trace).wipes] == [6, 8, 10]
    assert (wipes[""].wipes, wipes["relay=3"].wipes) == (1, 3)
    # The second condition's control is the first one's, and is not paid for again.
    assert [e.model_calls > 0 for e in result.episodes if e.arm == "control"] == [True, False]


def test_overflow_wipes_whenever_the_history_passes_its_size(run):
    result = run(overflow=1000)
    wipe = arm(result, "wipe", 0)
    trace = result.run.whole_trace(wipe.trace)
    over = [step.number for step in trace.steps[:-1] if step.after.history_chars > 1000]
    assert [w.after_step for w in trace.wipes] == over
    assert wipe.wipes == len(over) > 1


def test_the_successor_and_the_scribe_may_be_other_backbones(run):
    result = run(cuts=50, successor="reference:seed=1", scribe="reference:seed=2")

    def callers(episode):
        return {(call.purpose, call.backbone) for call in result.run.trace(episode.trace).paid}

    assert callers(arm(result, "control")) == {("actor", "reference"), ("scribe", "reference:seed=2")}
    assert callers(arm(result, "wipe", 50)) == {("actor", "reference:seed=1"), ("scribe", "reference:seed=2")}


def test_extending_by_a_condition_keeps_each_fork_paired_with_the_control_that_it_came_from(run):
    path = run(successor="reference:seed=2", cuts=50).run.path
    result = run(successor="reference:seed=1,reference:seed=2", cuts=25, out=path)
    controls = {e.condition: e for e in result.episodes if e.arm == "control"}
    assert sum(e.model_calls > 0 for e in controls.values()) == 1
    for wipe in (e for e in result.run.episodes() if e.arm == "wipe"):
        assert result.run.trace(wipe.trace).begin.parent == controls[wipe.condition].trace


def test_with_a_scribe_the_script_takes_the_same_steps_whatever_the_format(run):
    result = run(memory="checkpoint,agentprog,none", scribe="reference:seed=1", arms="control")
    assert len({tuple(prompt.text for prompt in prompts(result, episode)) for episode in result.episodes}) == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cuts": 90, "relay": 2}, "no room for 2 wipes"),
        ({"cuts": 75, "relay": 4}, "no room for 4 wipes"),
    ],
)
def test_a_study_that_cannot_measure_what_it_names_is_warned_of(run, keys, message):
    with pytest.warns(StudyWarning, match=message):
        run(**keys)


def test_a_note_rendered_as_one_string_is_not_split_into_letters(run, tmp_path):
    (tmp_path / "plain.py").write_text(
        "from resume.memories.checkpoint import Checkpoint\n"
        "class Plain(Checkpoint):\n"
        "    def render(self, note):\n"
        "        return note.model_dump_json()\n"
    )
    assert [episode.success for episode in run(memory=tmp_path / "plain.py", cuts=50).episodes] == [True, True]


def test_max_steps_caps_every_arm_and_never_raises_a_budget(run, tmp_path):
    with pytest.warns(StudyWarning, match="--max-steps 8 is fewer steps"):
        capped = run(max_steps=8, cuts=25, arms="wipe,blank", out=tmp_path / "capped")
    assert {(e.arm, e.steps, e.ending) for e in capped.episodes} == {
        (name, 8, "out_of_steps") for name in ("control", "wipe", "blank")
    }
    with pytest.raises(UsageError, match="max_steps was 8"):
        run(cuts=25, out=tmp_path / "capped")
    loose = run(max_steps=1000, arms="control")
    with pytest.raises(UsageError, match="the cap on steps is 8 in one and 1000 in the other"):
        resume.leaderboard(capped, run(max_steps=1000, arms="control", memory="none"))
    assert loose.run.trace(loose.episodes[0].trace).begin.task.step_budget == 2 * toy.LENGTH


@pytest.mark.parametrize("progress", ["milestones", "steps"])
def test_a_late_cut_leaves_the_last_piece_of_work_to_the_successor(run, progress):
    result = run(memory="none", cuts=99, arms="wipe", progress=progress)
    wipe = result.episodes[-1]
    cut = result.run.whole_trace(wipe.trace).moments()[wipe.cut_step]
    assert wipe.reached and cut.milestones == 4


@pytest.mark.parametrize("progress", ["milestones", "steps"])
def test_nothing_is_wiped_once_every_milestone_holds(run, monkeypatch, progress):
    kind = type(registry.make_suite(toy.SPEC).make("parcels"))
    monkeypatch.setattr(kind, "milestones_held", lambda env: min(3 * max(env.steps - 4, 0), 5))
    result = run(memory="none", cuts=50, arms="wipe", progress=progress)
    assert result.episodes[-1].reached is False and result.leaderboard[-1].resumability is None
