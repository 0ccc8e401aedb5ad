"""A private Ray on this machine."""

import ipaddress
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.model_server import ModelServer
from support.processes import PATIENCE, descendants, resume_run, started, wait_until

import resume
from resume.analysis.leaderboard import leaderboard
from resume.errors import UsageError
from resume.rundir.store import Run
from resume.runner.executors.remote import Kit
from resume.study.model import Study

pytestmark = pytest.mark.slow

OWN_ADDRESS = "192.0.2.1"
"""Given to the namespace's own interface, so that there is something other than loopback to bind to."""


def traced(command, folder):
    """Run it where no packet can leave. Returns its output, and each address that it bound, dialled or sent to."""
    isolate = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if not all(map(shutil.which, ("unshare", "ip", "strace"))) or subprocess.run([*isolate, "true"]).returncode:
        pytest.skip("needs strace, ip and network namespaces")
    log = folder / "sockets.log"
    script = f'ip link set lo up && ip address add {OWN_ADDRESS}/32 dev lo && exec "$@"'
    strace = ["strace", "-f", "--seccomp-bpf", "-qq", "-s0", "-o", log, "-e", "bind,connect,sendto,sendmsg,sendmmsg"]
    # strace ends only when every descendant has, so a process left behind would time this out.
    with started([*isolate, "sh", "-c", script, "sh", *strace, *command], cwd=folder) as process:
        output = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 0, output
    found = re.findall(r'(\w+)\(\d+, .*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', log.read_text())
    return output, set(found)


def beyond_loopback(uses):
    return {use for use in uses if not ipaddress.ip_address(use[1].removeprefix("::ffff:")).is_loopback}


def test_the_trace_sees_a_child_that_goes_beyond_loopback(tmp_path):
    child = f"import socket; s = socket.create_server(('', 0)); socket.create_connection(('{OWN_ADDRESS}', s.getsockname()[1]))"  # noqa: E501
    _, uses = traced(["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-S", "-c", child], tmp_path)
    assert beyond_loopback(uses) == {("bind", "0.0.0.0"), ("connect", OWN_ADDRESS)}


def test_ray_keeps_to_loopback_stays_quiet_and_agrees_with_any_number_of_threads(scripted, tmp_path):
    keys = scripted | {"backbone": "reference:slip=0.05", "arms": "wipe,sham", "observation": "both", "seeds": 3}
    output, uses = traced(resume_run(**keys | {"executor": "ray", "workers": 6}), tmp_path)
    assert {"bind", "connect"} <= {call for call, _ in uses}
    assert beyond_loopback(uses) == set()
    assert not re.search(r"\b(ray|raylet|pid|gcs|warning)\b", output.replace(str(tmp_path), ""), re.I), output

    run = Run.open(keys["out"])
    for workers in (1, 7):
        local = resume.run(**keys | {"workers": workers, "out": tmp_path / f"local-{workers}"})
        assert run.episodes() == local.episodes
        assert leaderboard(run.episodes()) == local.leaderboard
        assert dict(run.screens) == dict(local.run.screens) != {}
        assert all(run.trace(episode.trace) == local.run.trace(episode.trace) for episode in local.episodes)


def test_a_killed_worker_ctrl_c_and_a_killed_driver_lose_nothing_and_leave_nothing(paid, strike, assert_nothing_lost):
    family, folders = [], []

    def kill_worker():
        (worker,) = (process for process in descendants(driver.pid) if process.command.startswith("ray::RemoteWorker"))
        worker.kill()
        strike(lambda: end(signal.SIGINT, os.killpg))

    def end(number, send):
        family.extend(descendants(driver.pid))
        folders.append(Path(re.search(r"/tmp/resume-ray-\w+", " ".join(p.command for p in descendants(driver.pid)))[0]))
        send(driver.pid, number)

    with started(resume_run(**paid, executor="ray")) as driver:
        strike(kill_worker)
        output = driver.communicate(timeout=PATIENCE)[0]
    assert driver.returncode == 1 and "Interrupted" in output and "Traceback" not in output, output
    assert not folders[0].exists()
    with started(resume_run(**paid, executor="ray")) as driver:
        strike(lambda: end(signal.SIGKILL, os.kill))
        assert driver.wait(PATIENCE) == -signal.SIGKILL
    try:
        assert len(family) >= 6
        # Left to themselves, Ray's agents would stay for over a minute.
        wait_until(lambda: not any(process.alive for process in family), patience=45)
        assert not folders[1].exists()
    finally:
        for process in family:
            process.kill()
    assert_nothing_lost(resume.run(**paid), in_flight=2 * paid["workers"])


def test_a_format_that_lives_in_a_notebook_is_refused_with_the_remedy():
    with pytest.raises(UsageError, match=r"cannot import Mine .* \./file\.py"):
        Kit.of(Study(memory="__main__.Mine"))


def test_an_address_without_a_cluster_is_refused_before_ray_tries_it(scripted, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with socket.socket() as closed, ModelServer() as web:
        closed.bind(("127.0.0.1", 0))
        for address, message in {
            f"127.0.0.1:{closed.getsockname()[1]}": "No Ray cluster answers",
            web.url.split("/")[2]: "something else listens there",
            "ray://127.0.0.1:1": "HOST:PORT",
            "127.0.0.1": "HOST:PORT",
        }.items():
            with pytest.raises(UsageError, match=message):
                resume.run(**scripted, executor="ray", ray_address=address)
