"""What the run does about the API's refusals, and about cost."""

import threading
from collections import Counter
from types import SimpleNamespace

import pytest
from support.model_server import Raw

import resume
from resume.backbone import Usage
from resume.errors import Halt, UsageError
from resume.runner import gate

pytestmark = pytest.mark.slow


def test_a_bad_key_no_credit_and_an_unknown_model_stop_the_run_at_once(paid, server, assert_nothing_lost):
    for fault, cause in {"bad_key": "key was refused", "no_credit": "no credit", "unknown_model": "not found"}.items():
        good = server.received + 20
        server.chaos = lambda call, good=good, fault=fault: fault if call.number > good else None
        result = resume.run(**paid)
        assert cause in result.stopped and not result.errors
        assert server.received <= good + paid["workers"]
        assert result.spent.tokens == server.usage.tokens
    server.chaos = lambda call: None
    shown = []
    assert_nothing_lost(resume.run(**paid, on_progress=lambda status: shown.append(status.spent.tokens)))
    assert result.spent.tokens <= shown[0] < shown[-1] == server.usage.tokens


def test_bad_replies_are_recorded_as_what_they_are_across_a_restart(paid, server):
    keys = paid | {"seeds": 1, "memory": "none", "arms": "control"}
    server.inject("refusal", None, "truncated", None, "malformed", "bad_key", None, "too_long")
    assert resume.run(**keys).stopped
    (control,) = resume.run(**keys).episodes
    assert (control.refusals, control.truncated, control.malformed) == (1, 1, 1)
    assert (control.status, control.ending, control.success) == ("ok", "context_full", False)
    assert control.input_tokens == server.usage.input_tokens


def test_what_error_episodes_paid_is_counted_once(paid, server):
    keys = paid | {"tasks": "broken", "seeds": 1, "memory": "none"}
    for _ in range(2):
        result = resume.run(**keys)
        assert len(result.errors) == 2
        assert (server.finished, result.spent.tokens) == (3, server.usage.tokens)


def test_the_cap_is_passed_by_no_more_than_the_calls_in_flight(paid, server, undisturbed, assert_nothing_lost):
    cap = undisturbed[0].spent.cost / 3
    result = resume.run(**paid, max_cost=cap)
    costs = [(3 * call.usage.input_tokens + 15 * call.usage.output_tokens) / 1e6 for call in server.calls]
    assert "--max-cost" in result.stopped and not result.errors
    assert result.spent.cost == pytest.approx(sum(costs))
    assert cap <= sum(costs) < cap + paid["workers"] * max(costs)

    assert resume.run(**paid, max_cost=cap).stopped and server.received == len(costs)
    assert_nothing_lost(resume.run(**paid, max_cost=4 * cap))


def test_a_cap_is_refused_without_a_price(paid, server):
    with pytest.raises(UsageError, match="input_price"):
        resume.run(**paid | {"backbone": "anthropic:unlisted"}, max_cost=5)
    assert server.received == 0 and not paid["out"].exists()


def test_a_reply_of_unknown_cost_stops_a_capped_run(paid, server):
    keys = paid | {"backbone": "openai:local:input_price=3:output_price=15", "seeds": 1, "memory": "none"}
    choice = {"index": 0, "message": {"role": "assistant", "content": "{}"}, "finish_reason": "stop"}
    server.inject(None, Raw(200, {"choices": [choice]}))
    assert "cost is not known" in resume.run(**keys, max_cost=100).stopped
    assert server.received == 2
    assert resume.run(**keys).stopped is None


def test_a_run_stopped_early_is_balanced_and_paired(paid, undisturbed):
    keys = paid | {"tasks": "parcels,parcels-again", "seeds": 50, "workers": 2}
    result = resume.run(**keys, max_cost=1.6 * undisturbed[0].spent.cost)
    cells = Counter((e.template, e.memory, e.arm) for e in result.episodes)
    assert result.stopped and len(cells) == 8
    assert max(cells.values()) - min(cells.values()) <= 1
    assert {e.key.control for e in result.episodes} <= {e.key for e in result.episodes}


@pytest.fixture
def clock(monkeypatch):
    """The gate's time, which passes only by waiting."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)

    class Event(threading.Event):
        def wait(self, seconds):
            clock.now += seconds

    monkeypatch.setattr(gate, "time", clock)
    monkeypatch.setattr(gate, "threading", SimpleNamespace(Event=Event, RLock=threading.RLock))
    return clock


@pytest.mark.parametrize("retry_after", [None, 0, 86_400])
def test_each_wait_is_capped_and_an_hour_of_them_stops_the_run(clock, retry_after):
    door, waits = gate.Gate(Usage(), None), []
    with pytest.raises(Halt, match="busy for 60 minutes"):
        for _ in range(200):
            before = clock.now
            door.slow_down("overloaded", retry_after)
            door.permit()
            waits.append(clock.now - before)
    assert min(waits) > 0 and gate.MAX_WAIT <= waits[-1] <= max(waits) <= 1.25 * gate.MAX_WAIT
    assert sum(waits) >= gate.PATIENCE


def test_a_machines_sleep_is_not_taken_for_a_busy_api(clock):
    door = gate.Gate(Usage(), None)
    door.slow_down("overloaded", None)
    clock.now += 8 * 3600
    door.slow_down("overloaded", None)
    assert door.paused and not door.stopped
