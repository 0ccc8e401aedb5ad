"""What a process and all of its descendants use, from /proc."""

import os
import re
from contextlib import suppress
from pathlib import Path

from support.processes import descendants


def pss(pid):
    """In MiB."""
    return sum(int(kib) for text in _read(pid, "smaps_rollup") for kib in re.findall(r"\nPss: +(\d+)", text)) / 1024


def cpu(pid):
    """In seconds, with those of children that have ended."""
    ticks = sum(int(field) for text in _read(pid, "stat") for field in text.rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def _read(pid, name):
    for member in (pid, *(process.pid for process in descendants(pid))):
        with suppress(ProcessLookupError, FileNotFoundError):  # it has just ended
            yield Path(f"/proc/{member}/{name}").read_text()
