"""Time and memory of `resume leaderboard` at 1,500 and 15,000 episodes, from reading the CSV to every table.

    python benchmarks/leaderboard_scaling.py

Exits 1 if ten times the episodes take more than thirteen times the CPU time or the peak memory.
"""

import io
import random
import sys
import tempfile
import time
import tracemalloc
from itertools import product
from pathlib import Path

from rich.console import Console

from resume.analysis import csv_in
from resume.analysis.csv_out import write_episodes, write_results
from resume.analysis.leaderboard import Row
from resume.analysis.sources import load
from resume.report.findings import finding_tables
from resume.report.headline import headline_tables
from resume.report.terminal import print_tables
from resume.rundir.records import Episode

ARMS = [("control", None), *product(("wipe", "blank", "sham"), (25, 50, 75))]
LIMIT = 13


def study(seeds):
    rng = random.Random(0)
    for memory, template, seed, (arm, cut) in product(range(5), range(30), range(seeds), ARMS):
        yield Episode(
            env="web", backbone="model", memory=f"format-{memory}", template=f"task-{template}", seed=seed, arm=arm,
            cut=cut, success=rng.random() < 0.6, steps=rng.randrange(12, 40), cost=rng.random(),
        )  # fmt: skip


def work(path):
    data = load([path])
    write_results(Row, data.rows, io.StringIO())
    print_tables(headline_tables(data) + finding_tables(data), Console(file=io.StringIO()))
    return len(data.episodes)


def measure(seeds):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "episodes.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            write_episodes(study(seeds), file)
        # Reading reserves, without touching, a buffer as large as the size limit, which would hide the real peak.
        csv_in.MOST_BYTES = path.stat().st_size
        times = []
        for _ in range(3):
            start = time.process_time()
            count = work(path)
            times.append(time.process_time() - start)
        tracemalloc.start()
        work(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    print(f"{count:>6,} episodes: {min(times):.2f} s of CPU, {peak / 2**20:.1f} MiB at peak")
    return min(times), peak


if __name__ == "__main__":
    slower, larger = (big / small for small, big in zip(measure(1), measure(10), strict=True))
    print(f"Ten times the episodes: {slower:.1f} times the time, {larger:.1f} times the memory")
    sys.exit(max(slower, larger) > LIMIT)
