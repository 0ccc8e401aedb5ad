"""Threads, event loops, hangs and deaths. What signals a process does so in a child of the test's own."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from gymnasium.utils.env_checker import check_env
from resume.envs.browser import chromium
from support.web import Site

from resume.errors import Broken

pytestmark = pytest.mark.slow

COUNTER = """<button onclick="out.textContent = localStorage.n = +(localStorage.n ?? 0) + 1">Add</button>
    <p id=out>0</p><input aria-label=Field>"""
DRIVER = """
import signal, sys
from support.web import Site
from resume.errors import Broken
signal.signal(signal.SIGINT, lambda *_: None)
env = Site({"/": "<p>Alive"})
for line in sys.stdin:
    try:
        env.reset(seed=0) if line.strip() == "reset" else env.do("click", "Alive")
        print("ok", flush=True)
    except Broken:
        print("broken", flush=True)
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def test_gymnasium_accepts_it():
    with Site({"/": COUNTER}) as env:
        env.screenshots = True
        check_env(env, skip_render_check=True)


def test_episodes_in_many_threads_share_nothing(site):
    def count(clicks):
        env = site(COUNTER)
        for _ in range(clicks):
            env.do("click", "Add")
        return env.names[1]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, range(1, 5))) == ["1", "2", "3", "4"]


def test_it_works_inside_a_running_event_loop(site):
    async def notebook_cell():
        return site(COUNTER).names

    assert asyncio.run(notebook_cell()) == ["Add", "0", "Field"]


def test_a_replay_without_screenshots_gives_the_same_digests(site):
    env = site(COUNTER)

    def play(screenshots):
        env.screenshots = screenshots
        env.reset(seed=0)
        return [env.do(*step) or env.digest() for step in [("click", "Add"), ("type", "Field", "x"), ("click", "Add")]]

    live = play(True)
    assert play(False) == live
    assert len(set(live)) == 3


def test_a_page_that_hangs_is_broken_and_the_next_episode_is_not(site):
    env = site("<button onclick='for (;;);'>Spin</button>")
    env.time_limit = 1
    with pytest.raises(Broken, match="did not answer within 1 seconds"):
        env.do("click", "Spin")
    del env.time_limit
    env.reset(seed=0)
    assert env.names == ["Spin"]


def descendants(pid):
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, read(children).split()):
            found += [child, *descendants(child)]
    return found


def read(path):
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def all_end(pids):
    deadline = time.monotonic() + 30
    while any(read(f"/proc/{pid}/cmdline") for pid in pids) and time.monotonic() < deadline:
        time.sleep(0.05)
    return time.monotonic() < deadline


@pytest.fixture
def driver():
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2]), "ANTHROPIC_API_KEY": "dummy-for-this-test"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", DRIVER], env=env, start_new_session=True, **pipes) as process:

        def ask(command):
            print(command, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        process.ask = ask
        assert ask("reset") == "ok"
        yield process
        process.kill()


def browser_of(driver):
    lines = {pid: read(f"/proc/{pid}/cmdline") for pid in descendants(driver.pid)}
    return [pid for pid, line in lines.items() if "--remote-debugging-pipe" in line and "--type=" not in line][-1]


@on_linux
def test_ctrl_c_spares_the_browser_and_a_normal_exit_leaves_none(driver):
    environment = read(f"/proc/{browser_of(driver)}/environ")
    assert "PATH=" in environment
    assert "dummy-for-this-test" not in environment
    started = descendants(driver.pid)
    os.killpg(driver.pid, signal.SIGINT)
    assert [driver.ask("click") for _ in range(5)] == ["ok"] * 5
    driver.stdin.close()
    assert driver.wait(30) == 0
    assert all_end(started)


@on_linux
def test_whatever_dies_is_relaunched_and_a_killed_driver_leaves_nothing(driver):
    def renderers():
        return [pid for pid in descendants(driver.pid) if "--type=renderer" in read(f"/proc/{pid}/cmdline")]

    for victims in (renderers, lambda: [browser_of(driver)], lambda: descendants(driver.pid)[:1]):
        for pid in victims():
            os.kill(pid, signal.SIGKILL)
        assert [driver.ask(command) for command in ("click", "reset", "click")] == ["broken", "ok", "ok"]
    started = descendants(driver.pid)
    driver.kill()
    assert all_end(started)


def test_doctor_names_a_wrong_setting(monkeypatch, tmp_path):
    assert [finding.ok for finding in chromium.doctor()] == [True]
    monkeypatch.setenv(chromium.SETTING, str(tmp_path / "missing"))
    [finding] = chromium.doctor()
    assert not finding.ok
    assert chromium.SETTING in finding.detail
