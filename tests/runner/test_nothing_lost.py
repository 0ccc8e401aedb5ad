"""Whatever ends a run, the same command finishes it, with the same result and no finished call repeated."""

import codecs
import os
import resource
import signal
import threading
import time
from types import SimpleNamespace

import pytest
from support import toy
from support.model_server import like_reference
from support.processes import PATIENCE, descendants, resume_run, started

import resume
from resume.agents.calls import Model
from resume.errors import Broken, UsageError
from resume.plugins import registry

pytestmark = pytest.mark.slow


def test_the_driver_is_killed_twice_and_interrupted_while_the_api_misbehaves(
    paid, server, strike, weather, assert_nothing_lost
):
    for _ in range(2):
        with started(resume_run(**paid)) as driver:
            strike(driver.kill)
            assert driver.wait(PATIENCE) == -signal.SIGKILL
    with started(resume_run(**paid)) as driver:
        strike(lambda: os.killpg(driver.pid, signal.SIGINT))
        output = driver.communicate(timeout=PATIENCE)[0]
    assert driver.returncode == 1 and "Interrupted" in output and "Traceback" not in output

    assert_nothing_lost(resume.run(**paid), in_flight=2 * paid["workers"])
    assert {"rate_limit", "overloaded", "garbage"} <= {call.fault for call in server.calls}


def test_a_request_that_times_out_is_made_again(paid, server):
    server.inject(None, None, "timeout")
    keys = paid | {"backbone": paid["backbone"] + ":timeout=2", "seeds": 1, "memory": "none", "arms": "control"}
    (control,) = resume.run(**keys).episodes
    assert (control.success, control.model_calls) == (True, toy.LENGTH)
    assert server.calls[2].digest == server.calls[3].digest


def test_chromium_is_killed(paid, server, strike, tmp_path):
    keys = paid | {"env": "office", "tasks": "one-time-code", "seeds": 1, "memory": "checkpoint", "screenshots": False}
    expected = resume.run(**keys | {"backbone": "reference", "base_url": None, "out": tmp_path / "reference"})
    killed = []

    def kill_chromium():
        killed.extend(p for p in descendants(os.getpid()) if "--remote-debugging-pipe" in p.command)
        for process in killed:
            process.kill()

    server.answer = like_reference(registry.make_suite("office"))
    strike(kill_chromium)
    result = resume.run(**keys)

    fields = {"arm", "status", "success", "steps", "cut_step", "note_chars", "model_calls"}
    assert [e.model_dump(include=fields) for e in result.episodes] == [
        e.model_dump(include=fields) for e in expected.episodes
    ]
    assert server.finished == sum(episode.model_calls for episode in expected.episodes)
    attempts = sum(path.read_text().count('"event":"begin"') for path in result.run.path.glob("traces/*"))
    assert killed and attempts > len(result.episodes)


def test_the_disk_fills_up_in_the_middle_of_a_line(paid, assert_nothing_lost):
    limit = 15_000
    with started(resume_run(**paid), env={"PYTHONDONTWRITEBYTECODE": "1"}) as driver:
        resource.prlimit(driver.pid, resource.RLIMIT_FSIZE, (limit, limit))
        output = driver.communicate(timeout=PATIENCE)[0]
    assert driver.returncode == 1 and "Cannot write" in output and "Traceback" not in output
    assert any(not path.read_bytes().endswith(b"\n") for path in paid["out"].glob("traces/*"))
    assert_nothing_lost(resume.run(**paid), in_flight=paid["workers"])


def test_a_torn_last_line_and_an_editors_marks_lose_nothing(paid, assert_nothing_lost):
    resume.run(**paid)
    path = paid["out"] / "episodes.jsonl"
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n")[:-40])
    assert_nothing_lost(resume.run(**paid))


def test_other_damage_is_named_and_its_remedy_works(scripted):
    expected = resume.run(**scripted).episodes
    path = scripted["out"] / "episodes.jsonl"
    first, second, *rest = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([first, second[:30], b"\0\0\n", *rest]))
    with pytest.raises(UsageError, match=r"episodes\.jsonl, line 2, is damaged"):
        resume.run(**scripted)
    path.write_bytes(b"".join([first, *rest]))
    assert resume.run(**scripted).episodes == expected


@pytest.mark.parametrize("lost", ['"event":"step"', '"event":"text"'])
def test_a_control_whose_trace_lacks_lines_is_named_and_not_forked(scripted, lost):
    keys = scripted | {"seeds": 1, "memory": "checkpoint"}
    (control,) = resume.run(**keys | {"arms": "control"}).episodes
    path = keys["out"] / "traces" / f"{control.trace}.jsonl"
    path.write_text("".join(line for line in path.read_text().splitlines(keepends=True) if lost not in line))
    result = resume.run(**keys)
    (wipe,) = result.errors
    assert control.trace in wipe.error and result.episodes == [control, wipe] and not wipe.model_calls


def test_a_second_process_is_refused(scripted):
    refusals = []

    def intrude(status):
        if not refusals:
            with started(resume_run(**scripted)) as second:
                refusals.append((second.communicate(timeout=PATIENCE)[0], second.returncode))

    result = resume.run(**scripted, on_progress=intrude)
    assert "Another process is running" in refusals[0][0] and refusals[0][1] == 2
    assert len(list(result.run.records())) == len(result.episodes) == 8


def test_more_seeds_formats_and_cuts_repeat_nothing(paid, server, assert_nothing_lost):
    resume.run(**paid | {"seeds": 1, "memory": "none"})
    resume.run(**paid | {"memory": "none"})
    before = resume.run(**paid)
    assert_nothing_lost(before)
    calls = server.finished
    added = [episode for episode in resume.run(**paid | {"cuts": "50,75"}).episodes if episode not in before.episodes]
    assert [episode.cut for episode in added] == [75] * 4
    assert server.finished - calls == sum(episode.model_calls for episode in added)


def test_the_watchdog_retries_a_hung_episode_and_counts_the_reply_that_comes_too_late(paid, server, monkeypatch):
    # The call outlasts the time-out that its backbone declares, as one that trickles in can.
    make = Model.make
    monkeypatch.setattr(Model, "make", lambda *given: make(*given)._replace(timeout=0.5))
    keys = paid | {"seeds": 1, "memory": "none", "arms": "control"}
    usual, over = server.answer, threading.Event()

    def answer(call):
        if call.number == 5:
            over.wait(PATIENCE)
        return usual(call)

    server.answer = answer
    result = resume.run(**keys, watchdog=3)
    (control,) = result.episodes
    assert (control.success, control.model_calls) == (True, toy.LENGTH)
    trace = result.run.trace(control.trace)

    over.set()
    for thread in threading.enumerate():
        if thread.name == f"episode-{control.trace}":
            thread.join(PATIENCE)
    assert result.run.trace(control.trace) == trace
    assert result.run.spent().tokens == server.usage.tokens > result.spent.tokens


def test_the_watchdog_does_not_count_a_machines_sleep(scripted, monkeypatch):
    hours = iter(range(0, 10**9, 3600))
    monkeypatch.setattr("resume.runner.driver.time", SimpleNamespace(monotonic=lambda: next(hours)))
    reports, begun = threading.Semaphore(0), []

    def begin(env, seed, usual=toy.ToyEnv.begin):
        begun.append(seed)
        for _ in range(4):  # silent while the driver looks at the clock
            reports.acquire(timeout=5)
        return usual(env, seed)

    keys = scripted | {"env": "support.toy.Toy", "seeds": 1, "memory": "none", "arms": "control"}
    monkeypatch.setattr(toy.ToyEnv, "begin", begin)
    result = resume.run(**keys, on_progress=lambda status: reports.release())
    assert begun == [0] and result.episodes[0].success


def test_waiting_for_the_api_is_not_hanging(paid, server):
    server.retry_after = 4
    server.inject(None, "rate_limit")
    began = time.monotonic()
    result = resume.run(**paid | {"seeds": 1, "memory": "none", "arms": "control"}, watchdog=3)
    assert time.monotonic() - began >= 4
    assert (result.run.path / "traces" / f"{result.episodes[0].trace}.jsonl").read_text().count('"begin"') == 1


def test_the_next_command_retries_errors_and_is_not_stopped_by_those_that_stay(scripted, monkeypatch):
    broken = set(range(12))

    def begin(env, seed, usual=toy.ToyEnv.begin):
        if seed in broken:
            raise Broken("no screen")
        return usual(env, seed)

    monkeypatch.setattr(toy.ToyEnv, "begin", begin)
    keys = scripted | {"env": "support.toy.Toy", "seeds": 13, "memory": "none", "workers": 1}
    assert "10 tasks in a row" in resume.run(**keys).stopped

    second = resume.run(**keys)
    assert second.stopped is None and {episode.seed for episode in second.errors} == broken

    broken.remove(0)
    assert [episode.status for episode in resume.run(**keys).episodes if episode.seed == 0] == ["ok", "ok"]
