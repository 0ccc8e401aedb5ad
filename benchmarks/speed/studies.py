"""The rows that are measured through `resume run`."""

import re
import signal
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import usage
from resume.envs.office.suite import Office
from rows import Row
from support import toy
from support.model_server import KEY, ModelServer, like_reference
from support.processes import PATIENCE, resume_run, started, wait_until

from resume.rundir.store import Run

DELAY = 2.0
CROWD = 16


@contextmanager
def study(**keys):
    """Yields the running command and its run directory. What it prints goes to `log`, beside that."""
    with tempfile.TemporaryDirectory(prefix="resume-bench-") as folder, Path(folder, "log").open("w") as log:
        out = Path(folder, "run")
        with started(resume_run(**keys, arms="wipe", out=out), {"OPENAI_API_KEY": KEY}, stdout=log) as process:
            yield process, out


def fail(out):
    sys.exit(f"`resume run` failed:\n{out.with_name('log').read_text()}")


def finish(process, out):
    if process.wait():
        fail(out)
    return Run.open(out).episodes()


def concurrency(chosen, size):
    for executor in chosen:
        (one, _), (many, cost) = (throughput(executor, workers, size.window) for workers in (1, CROWD))
        title = f"Throughput of {CROWD} concurrent episodes against 1, `--executor {executor}`"
        figures = f"{many:.2f} against {one:.2f} steps a second, at {1000 * cost:.0f} ms of CPU a step"
        yield Row(title, figures, many / one, "at least", 12)


def throughput(executor, workers, window):
    """Steps a second in the midst of a long study, and CPU seconds a step. With `none`, each call is a step."""
    reference, times = like_reference(Office()), []

    def answer(call):
        times.append(time.monotonic())
        return reference(call)

    keys = {"env": "office", "seeds": 50, "memory": "none", "cuts": 50, "executor": executor, "workers": workers}
    with (
        ModelServer(answer, delay=DELAY, record=False) as server,
        study(**keys, backbone="openai:bench", base_url=server.url) as (process, out),
    ):
        # Start-up is paid once a night, so the window opens when every worker has had time for two steps.
        wait_until(lambda: len(times) >= 2 * workers or process.poll() is not None)
        opened, used = time.monotonic(), usage.cpu(process.pid)
        time.sleep(window)
        if process.poll() is not None:
            fail(out)
        watched = [moment for moment in times if moment >= opened]
        used = usage.cpu(process.pid) - used
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)
        if len(watched) <= workers or any(episode.status == "error" for episode in Run.open(out).episodes()):
            fail(out)
    # Episodes that started together step in waves. Timing each call from the one a wave earlier counts whole waves.
    waves = [later - earlier for earlier, later in zip(watched, watched[workers:], strict=False)]
    return workers * len(waves) / sum(waves), used / len(watched)


def model_calls(chosen, size):
    calls = {}
    for fork in ("replay", "rerun"):
        with study(env="office", seeds=size.office_seeds, memory="checkpoint", fork=fork) as running:
            calls[fork] = sum(episode.model_calls for episode in finish(*running))
    saved = 100 * (1 - calls["replay"] / calls["rerun"])
    figures = f"{calls['replay']} against {calls['rerun']} calls"
    yield Row("Model calls saved by forking, against `--fork rerun`", figures, saved, "at least", 35, "%")


def driver_memory(chosen, size):
    (few, small), (many, large) = peak_memory(size.toy_seeds), peak_memory(10 * size.toy_seeds)
    figures = f"{large:.0f} MiB for {many:,} episodes, {small:.0f} MiB for {few:,}"
    yield Row("Driver's peak memory at ten times the episodes", figures, large / small, "at most", 1.5)


def peak_memory(seeds):
    """The number of episodes, and MiB. `getrusage` would count this process's memory too, from before the exec."""
    peaks = []
    with study(env=toy.SPEC, seeds=seeds, memory="checkpoint") as (process, out):
        while process.poll() is None:
            peaks += re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            time.sleep(0.05)
        return len(finish(process, out)), int(peaks[-1]) / 1024
