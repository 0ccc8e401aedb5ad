"""How the audit's time grows with the steps of an episode, in CPU time.

    python benchmarks/audit_scaling.py

At every step a new amount is learnt and needed for 20 steps. The note is in plain prose, and its budget holds only the
last 15 amounts. Exits 1 if ten times the steps takes more than 15 times as long.
"""

import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.notes import trace_of

from resume import Fact
from resume.auditing.fates import judge

NEEDED, ROOM, REPEATS = 20, 15, 3


def episode(steps, first):
    """The invoices are numbered from `first`, so that no episode gains from what was cached for another."""
    facts = [
        Fact(name=f"amount of INV-{n}", role="bindings", question="", value=f"{n * 0.37:.2f}", about=(f"INV-{n}",))
        for n in range(first, first + steps)
    ]

    def last(count, step):
        return facts[max(step + 1 - count, 0) : step + 1]

    def note(count, step):
        return " ".join(f"{fact.about[0]} comes to {fact.value} EUR." for fact in last(count, step))

    return trace_of([(last(NEEDED, step), (note(ROOM + 1, step), note(ROOM, step))) for step in range(steps)])


def timed(trace):
    start = time.process_time()
    fates = Counter(each.fate for each in judge(trace))
    return time.process_time() - start, fates


def main():
    seconds = {}
    for steps, first in ((100, 100_000), (1_000, 200_000)):
        runs = [timed(episode(steps, first + repeat * steps)) for repeat in range(REPEATS)]
        seconds[steps], fates = min(runs, key=lambda run: run[0])
        print(f"{steps:>5,} steps: {seconds[steps]:.2f} s for {fates.total():,} judgements, {fates['lost']:,} lost")
    ratio = seconds[1_000] / seconds[100]
    print(f"Ten times the steps takes {ratio:.1f} times as long.")
    return 0 if ratio <= 15 else 1


if __name__ == "__main__":
    sys.exit(main())
