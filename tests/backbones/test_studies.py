"""Whole studies through the real SDKs."""

import pytest
from support.model_server import KEY, Raw, like_reference
from support.toy import LENGTH, SPEC, Toy

import resume
from resume.plugins.registry import MEMORIES, make_backbone

pytestmark = pytest.mark.slow

OUTCOME = {"memory", "template", "seed", "arm", "cut", "status", "success", "steps", "note_chars", "model_calls"}


def outcomes(result):
    return [episode.model_dump(include=OUTCOME) for episode in result.episodes]


def stored(result):
    return b"".join(path.read_bytes() for path in result.run.path.rglob("*") if path.is_file())


@pytest.fixture
def study(spec, server, tmp_path):
    """Runs one task through the server: by default a lone control with no note, so one call a step."""
    server.answer = like_reference(Toy())
    plain = {"env": SPEC, "tasks": "parcels", "seeds": 1, "memory": "none", "cuts": 50, "arms": "control"}
    model = {"backbone": f"{spec}:list_prices=true", "base_url": server.url, "out": str(tmp_path / "model")}
    return lambda **keys: resume.run(**plain | model | keys)


def test_a_study_comes_out_as_with_reference_and_records_what_the_server_charged(study, server, tmp_path):
    server.min_cached = 100
    keys = {"memory": "checkpoint,none", "arms": "wipe"}
    result = study(**keys)
    expected = study(**keys, backbone="reference", base_url=None, out=str(tmp_path / "reference"))

    assert outcomes(result) == outcomes(expected)
    assert {e.memory: e.success for e in result.episodes if e.arm == "wipe"} == {"checkpoint": True, "none": False}
    assert sum(episode.model_calls for episode in result.episodes) == server.finished == server.received
    for count in ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"):
        assert sum(getattr(episode, count) for episode in result.episodes) == getattr(server.usage, count) > 0
    price = make_backbone(result.study.backbone[0]).price
    cost = sum(price(call.usage) for call in server.calls)
    assert sum(episode.cost for episode in result.episodes) == pytest.approx(cost) == result.spent.cost
    assert cost > 0


@pytest.mark.parametrize("memory", MEMORIES.bundled)
def test_every_formats_schemas_are_accepted_and_its_replies_are_valid(study, server, memory):
    (control,) = study(memory=memory, observation="elements").episodes
    assert {call.status for call in server.calls} == {200}
    assert (control.success, control.malformed) == (True, 0)


def test_a_malformed_reply_gets_one_repair_request_and_then_costs_a_step(study, server):
    server.inject("malformed", None, "malformed", "malformed")
    (control,) = study().episodes
    repairs = [call.number for call in server.calls if "Your reply could not be used" in call.prompt.text]
    assert repairs == [2, 4]
    assert (control.success, control.steps, control.malformed) == (True, LENGTH + 1, 3)
    assert control.model_calls == LENGTH + 3


def test_refusals_truncation_and_a_full_context_are_recorded_as_such(study, server):
    server.inject("refusal", None, "filtered", None, "truncated", None, "too_long")
    (control,) = study().episodes
    assert (control.refusals, control.truncated, control.malformed) == (2, 1, 0)
    assert (control.status, control.success, control.ending) == ("ok", False, "context_full")


def test_api_failures_cost_the_agent_nothing(study, server, monkeypatch):
    monkeypatch.setattr("resume.runner.gate.FIRST_WAIT", 0.01)
    for fault in ("rate_limit", "overloaded", "server_error", "garbage", "missing_fields", "disconnect"):
        server.inject(None, fault)
    (control,) = study().episodes
    assert (control.status, control.success, control.steps) == ("ok", True, LENGTH)
    assert (server.received, server.finished) == (LENGTH + 6, LENGTH)


def test_a_bad_key_stops_the_run_and_nothing_is_paid_twice_when_it_continues(study, server):
    server.inject(None, None, "bad_key")
    halted = study()
    assert "_API_KEY" in halted.stopped and KEY not in halted.stopped
    assert (halted.episodes, server.received) == ([], 3)

    server.inject("malformed")
    finished = study()
    assert finished.episodes[0].success and finished.stopped is None
    assert server.finished == LENGTH + 1
    assert KEY.encode() not in stored(finished)


def test_an_api_that_keeps_failing_makes_an_error_episode_without_the_key(study, server, monkeypatch):
    monkeypatch.setattr("resume.agents.calls.RETRY_WAITS", ())
    server.answer = lambda call: f"I was sent {call.key}"
    server.inject(None)
    server.chaos = lambda call: Raw(500, f"Failed for {call.key}")
    result = study()
    assert "Failed for [key]" in result.errors[0].error
    assert b"I was sent [key]" in stored(result) and KEY.encode() not in stored(result)


def test_an_unknown_price_is_recorded_as_unknown_and_cannot_be_capped(study, server, spec):
    with pytest.raises(resume.UsageError, match="input_price"):
        study(backbone=spec, max_cost=1)
    assert server.received == 0
    server.inject(None, "too_long")
    (control,) = study(backbone=spec).episodes
    assert control.cost is None and control.input_tokens > 0
