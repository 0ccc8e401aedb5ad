"""`resume report` at 1,500 and 15,000 episodes: building it, building it again, and opening it in Chromium.

    python benchmarks/report_scaling.py

The records are made up, and each has a copy of a trace from the tests' toy suite. Exits 1 if ten times the
episodes take more than thirteen times the CPU time, or make the first page a tenth larger.
"""

import random
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from playwright.sync_api import sync_playwright
from resume.envs.browser import chromium

import resume
from resume.report import write_report

TOY = Path(__file__).parents[1] / "tests" / "support" / "toy.py"
ARMS = [("control", None), *product(("wipe", "blank", "sham"), (25, 50, 75))]
LIMIT = 13


def multiply(model, path, seeds):
    run, rng = resume.Run(path, model.manifest), random.Random(0)
    run.save(model.manifest)
    (path / "screens").symlink_to(model.path / "screens")
    (path / "traces").mkdir()
    originals = {(episode.arm, episode.cut): episode for episode in model.episodes()}
    for number, (memory, template, seed, arm) in enumerate(product(range(5), range(30), range(seeds), ARMS)):
        # The first control keeps its name, which every fork gives as its parent.
        name = f"{number:016x}" if number else originals[arm].trace
        (path / "traces" / f"{name}.jsonl").hardlink_to(model.path / "traces" / f"{originals[arm].trace}.jsonl")
        task = {"backbone": "model", "memory": f"format-{memory}", "template": f"task-{template}", "seed": seed}
        run.add(originals[arm].model_copy(update=task | {"success": rng.random() < 0.6, "trace": name}))
    return run


def cpu(run):
    start = time.process_time()
    write_report(run)
    return time.process_time() - start


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*.js*")) / 1e6


def opening(folder):
    """The CPU time of the page's main thread, which other work on the machine does not stretch."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium.find()).new_page(offline=True)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        address, times = (folder / "episodes.html").as_uri(), []
        for ready in ("table a", ".episode"):
            page.goto(address)
            page.wait_for_selector(ready)
            metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
            times.append(metrics["TaskDuration"])
            address = page.locator("main a").last.evaluate("link => link.href")
        return times


def measure(run):
    first, again, folder = cpu(run), cpu(run), run.path / "report"
    index = (folder / "index.html").stat().st_size
    listing, episode = opening(folder)
    print(
        f"{len(run.episodes()):>6,} episodes: built in {first:.1f} s of CPU, again in {again:.1f} s; "
        f"index {index / 1e3:.0f} kB; data {megabytes(folder / 'data'):.0f} MB for "
        f"{megabytes(run.path / 'traces'):.0f} MB of traces; the list opens in {listing:.2f} s, "
        f"an episode in {episode:.2f} s"
    )
    return first, index


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        keys = {"env": str(TOY), "tasks": "parcels", "seeds": 1, "memory": "checkpoint", "arms": "wipe,blank,sham"}
        model = resume.run(**keys, out=f"{scratch}/model").run
        write_report(model)  # so that neither size pays for loading fonts
        small, large = (measure(multiply(model, Path(scratch, str(seeds)), seeds)) for seeds in (1, 10))
    slower, larger = (big / little for little, big in zip(small, large, strict=True))
    print(f"Ten times the episodes: {slower:.1f} times the time, {larger:.2f} times the index")
    sys.exit(slower > LIMIT or larger > 1.1)
