import random
import threading
from collections import Counter
from contextlib import contextmanager

import pytest
from support import toy
from support.model_server import KEY, ModelServer, like_reference

import resume

MODEL = "anthropic:claude-sonnet-4-6:input_price=3:output_price=15"
STUDY = {
    "env": toy.SPEC, "tasks": "parcels", "seeds": 2, "memory": "checkpoint,none", "cuts": 50, "arms": "wipe",
    "observation": "elements", "workers": 3,
}  # fmt: skip


@contextmanager
def serving():
    # Without a cache, what a call costs does not depend on which came before it.
    with pytest.MonkeyPatch.context() as patch, ModelServer(like_reference(toy.Toy()), min_cached=10**9) as server:
        patch.setenv("ANTHROPIC_API_KEY", KEY)
        yield server


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def scripted(tmp_path):
    """The keys of a small study with the reference backbone."""
    return STUDY | {"out": tmp_path / "run"}


@pytest.fixture
def paid(scripted, server):
    """The keys of the same study with a model that charges."""
    return scripted | {"backbone": MODEL, "base_url": server.url}


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The paid study's result when nothing goes wrong, and the requests that it takes."""
    with serving() as server:
        result = resume.run(**STUDY, backbone=MODEL, base_url=server.url, out=tmp_path_factory.mktemp("undisturbed"))
    assert {episode.success for episode in result.episodes} == {True, False}
    return result, Counter(server.paid)


@pytest.fixture
def assert_nothing_lost(undisturbed, server):
    def check(result, in_flight=0):
        """`in_flight` is how many replies may have been on their way to a process when it was killed."""
        expected, requests = undisturbed
        # A request that got no reply may have been billed, so it adds to the cost and to nothing else.
        lost = {e.key: [each.usage.cost for each in result.run.trace(e.trace).lost] for e in result.episodes}
        assert result.stopped is None
        for found, usual in zip(result.episodes, expected.episodes, strict=True):
            assert found.cost == pytest.approx(usual.cost + sum(lost[found.key]))
            assert found == usual.model_copy(update={"cost": found.cost, "unanswered": len(lost[found.key])})
        for found, usual in zip(result.leaderboard, expected.leaderboard, strict=True):
            assert found == usual.model_copy(update={"cost": found.cost})
        assert result.spent.tokens == expected.spent.tokens
        assert result.spent.cost == pytest.approx(expected.spent.cost + sum(map(sum, lost.values())))
        assert server.paid.keys() == requests.keys()
        assert 0 <= server.finished - requests.total() <= in_flight

    return check


@pytest.fixture
def strike(server):
    """Has `act` called at a seeded moment, a little after one of the next 15 to 30 requests."""
    chance = random.Random(0)

    def schedule(act):
        number, done = server.received + chance.randint(15, 30), threading.Event()
        delay, once = chance.uniform(0, 0.01), threading.Lock()

        def carry_out():
            act()
            done.set()

        def answer(call, usual=server.answer):
            if call.number >= number and once.acquire(blocking=False):
                threading.Timer(delay, carry_out).start()
            if call.number >= number + 5:  # or a slow strike could miss the run
                done.wait(60)
            return usual(call)

        server.answer = answer
        return done

    return schedule


@pytest.fixture
def weather(server, monkeypatch):
    """Makes the API fail one request in eight."""
    monkeypatch.setattr("resume.runner.gate.FIRST_WAIT", 0.02)
    chance, faults = random.Random(1), ["rate_limit", "overloaded", "garbage", "disconnect", "server_error"]
    server.chaos = lambda call: faults[call.number // 8 % 5] if chance.random() < 1 / 8 else None
