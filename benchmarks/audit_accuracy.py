"""How often the audit's literal reader names the right fate for a planted loss.

python benchmarks/audit_accuracy.py
"""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import planted_losses as planted

SETS = {
    "tuned": (planted.TUNED_VALUES, planted.TUNED_EVENTS),
    "held out": (planted.HELD_OUT_VALUES, planted.HELD_OUT_EVENTS),
}

for name, (values, events) in SETS.items():
    right, cases = Counter(), Counter()
    for (wording, fate, found), count in planted.tally(values, events).items():
        for group in (fate, wording.partition(":")[0], "all"):
            cases[group] += count
            right[group] += count * (found == fate)
    print(f"{name}, {len(values) + len(events)} wordings")
    for group in sorted(cases):
        print(f"  {group:<14}{right[group]:>6,} of {cases[group]:>5,}  {right[group] / cases[group]:.1%}")
