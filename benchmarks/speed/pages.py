"""The rows that are measured on one page: steps, resets and memory."""

import json
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from os import getpid
from pathlib import Path
from statistics import median

import contender
import usage
from resume.envs.browser import chromium
from resume.envs.miniwob.env import PAGES
from rows import Row
from support.processes import started

GYM_PYTHON = Path(__file__).parents[2] / ".venv-browsergym" / "bin" / "python"
RIVALS = {"step": ("gym", "gym-no-delays"), "raw": ("raw",), "reset": ("gym",), "replay": ("replay",)}


def measure(chosen, size):
    ms = race(["live", *dict.fromkeys(rival for name in chosen for rival in RIVALS[name])], size)

    def speedup(title, kind, fast, slow, target):
        figures = f"{ms[fast, kind]:.0f} ms against {ms[slow, kind]:.0f} ms"
        return Row(title, figures, ms[slow, kind] / ms[fast, kind], "at least", target)

    if "step" in chosen:
        yield speedup("Step rate, against BrowserGym's defaults", "step", "live", "gym", 8)
        yield speedup("Step rate, against BrowserGym with delays off", "step", "live", "gym-no-delays", 2.5)
    if "raw" in chosen:
        ours, raw = ms["live", "step"], ms["raw", "step"]
        yield Row(
            "Step time, against raw Playwright", f"{ours:.0f} ms against {raw:.0f} ms", ours / raw, "at most", 1.25
        )
    if "reset" in chosen:
        yield speedup("Reset rate, against BrowserGym", "reset", "live", "gym", 3)
    if "replay" in chosen:
        yield speedup("Replayed step rate, against our live step", "step", "replay", "live", 2)


def race(names, size):
    """Median milliseconds by contender and kind. They take turns, so that a change in load meets them all."""
    if "gym" in names and not GYM_PYTHON.exists():
        sys.exit(f"BrowserGym is not installed in {GYM_PYTHON.parents[1]}. Run `make bench`, which installs it.")
    samples = defaultdict(list)
    with ExitStack() as stack:
        url = stack.enter_context(page_server())
        processes = {name: stack.enter_context(launch(name, url)) for name in names}
        for name in names:  # not counted: it holds imports and the first launch
            play(name, processes[name], 0, 2)
        for seed in range(1, size.rounds + 1):
            first = seed % len(names)
            for name in names[first:] + names[:first]:
                for kind, seconds in play(name, processes[name], seed, size.clicks).items():
                    samples[name, kind] += seconds
    return {key: 1000 * median(seconds) for key, seconds in samples.items()}


def launch(name, url):
    python = GYM_PYTHON if name.startswith("gym") else sys.executable
    return started([python, contender.__file__, name, chromium.find(), url], stdin=subprocess.PIPE, stderr=None)


def play(name, process, seed, clicks):
    print(seed, clicks, file=process.stdin, flush=True)
    return json.loads(process.stdout.readline() or sys.exit(f"The contender {name} stopped; its error is above."))


@contextmanager
def page_server():
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=PAGES)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/miniwob/"
        server.shutdown()


def episode_memory(chosen, size):
    with ExitStack() as stack:
        stack.callback(chromium.shutdown)

        def pss_after(count):
            for seed in range(count):
                episode = contender.Ours(screenshots=True)
                stack.enter_context(episode.env)
                episode.reset(seed)
                for _ in range(size.clicks):
                    episode.click()
            return usage.pss(getpid())

        one, many = pss_after(1), pss_after(size.further_episodes)
    figures = f"{one:.0f} MiB with 1, {many:.0f} MiB with {1 + size.further_episodes}"
    each = (many - one) / size.further_episodes
    yield Row("Memory (PSS) for each further concurrent episode", figures, each, "at most", 60, " MiB")


def chromium_version():
    return subprocess.run([chromium.find(), "--version"], capture_output=True, text=True, check=True).stdout.strip()
