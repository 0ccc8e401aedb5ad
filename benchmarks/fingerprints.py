"""How often the primary label is right, on faults planted in office templates that the rules were not written from.

python benchmarks/fingerprints.py [SEED]
"""

import sys
from collections import Counter
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1] / "tests")

from support import planted

from resume.plugins import registry


def main(seed: int) -> None:
    right, total, clean_labelled = Counter[str](), Counter[str](), 0
    names = [t.name for t in registry.make_suite("office").templates() if not t.lengths and t.name not in planted.SEEN]
    for name in names:
        control, trace = planted.play(name, seed)
        clean_labelled += bool(control.labels) or not control.success
        for fault in planted.FAULTS:
            if episode := planted.plant(fault, trace):
                total[fault] += 1
                right[fault] += episode.failure_mode == fault
                if episode.failure_mode != fault:
                    print(f"{name}: planted {fault}, labelled {episode.labels[0]!r}", file=sys.stderr)
    print("| Planted fault | Episodes | Primary label right |\n|---|--:|--:|")
    for fault in planted.FAULTS:
        print(f"| `{fault}` | {total[fault]} | {right[fault]} |")
    print(f"| all | {total.total()} | {right.total()} ({right.total() / total.total():.1%}) |")
    print(f"\nClean episodes that failed or got a label: {clean_labelled} of {len(names)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
