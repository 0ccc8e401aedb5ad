"""A backbone that keeps giving unusable replies is a broken set-up, and never a format's score."""

import pytest
from support.command import command
from support.vendors.calls import Raw

import resume

pytestmark = pytest.mark.slow


def scribing(call):
    return call.schema["title"] != "Decision"


def pooled(result):
    return {row.memory: row for row in result.leaderboard if row.cut == "all"}


@pytest.mark.parametrize("fault", ["refusal", "truncated", "malformed", "too_long", "filtered"])
def test_a_dead_scribe_stops_the_run_early_and_is_not_scored(paid, server, fault):
    keys = paid | {"seeds": 12, "workers": 1}
    server.chaos = lambda call: fault if scribing(call) else None
    result = resume.run(**keys)
    assert "as the scribe were unusable again and again" in result.stopped
    assert {e.seed for e in result.episodes} == {0, 1, 2}
    assert (pooled(result)["checkpoint"].resumability, pooled(result)["checkpoint"].control_sr) == (None, None)


def test_once_the_scribe_is_back_none_of_its_bad_replies_is_used(paid, server):
    keys = paid | {"seeds": 6, "memory": "checkpoint"}
    server.chaos = lambda call: "refusal" if scribing(call) else None
    assert resume.run(**keys).stopped
    server.chaos = lambda call: None
    result = resume.run(**keys)
    row = pooled(result)["checkpoint"]
    assert (result.stopped, row.errors, row.resumability, row.tasks) == (None, 0, 1, 6)
    assert result.spent.tokens == server.usage.tokens


@pytest.mark.parametrize("fault", ["malformed", "too_long"])
def test_a_dead_actor_is_named_however_small_the_study(paid, server, fault):
    server.chaos = lambda call: fault
    keys = paid | {"seeds": 1, "memory": "none", "arms": "control", "max_steps": 3}
    done = command("run", *(f"--{key.replace('_', '-')}={value}" for key, value in keys.items()))
    assert done.status == 1 and ("unusable again and again" in done.err or "cannot hold even the first" in done.err)
    assert [e["status"] for e in resume.episodes(paid["out"])] == ["error"]


def test_an_occasional_refusal_is_scored_and_every_table_gives_the_share(paid, server):
    usage = {"input_tokens": 9, "output_tokens": 1}
    body = {"content": [], "stop_reason": "refusal", "stop_details": {"category": "cyber"}, "usage": usage}
    server.inject(None, Raw(200, body))
    result = resume.run(**paid | {"workers": 1})
    control, row = result.episodes[0], pooled(result)["checkpoint"]
    assert (control.status, control.unusable, control.refusal_categories) == ("ok", 1, "cyber")
    assert row.unusable == 1 / sum(e.model_calls for e in result.episodes if e.memory == "checkpoint")
    tables = command("leaderboard", paid["out"], "--markdown", "-").out
    assert tables.count(f"Unusable replies: checkpoint {row.unusable:.1%}, none 0.0%.") == tables.count("###") > 1


def test_a_prompt_that_the_api_rejects_is_one_episodes_error(paid, server):
    rejection = Raw(400, {"error": {"type": "invalid_request_error", "message": "Something new went wrong."}})
    server.chaos = lambda call: rejection if "Order 1" in call.prompt.text and scribing(call) else None
    result = resume.run(**paid | {"seeds": 3})
    assert (result.stopped, {(e.memory, e.seed) for e in result.errors}) == (None, {("checkpoint", 1)})
    assert "Something new" in result.errors[0].error and sum(call.status == 400 for call in server.calls) == 1
