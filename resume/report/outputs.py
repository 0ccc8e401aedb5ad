"""Writes what a command was asked for: to files, or to standard output for `-`, and never over a source."""

import io
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import combinations
from pathlib import Path
from typing import TextIO

from resume.errors import Halt, UsageError
from resume.rundir import jsonl
from resume.rundir.store import RECORDS

STANDARD_OUTPUT = Path("-")


def check(targets: Mapping[str, Path], sources: Iterable[Path]) -> None:
    """Refuse targets that clash, are folders or would overwrite a source. `targets` maps each flag to its path."""
    for (one, first), (other, second) in combinations(targets.items(), 2):
        if _same(first, second):
            place = "standard output" if first == STANDARD_OUTPUT else first
            raise UsageError(f"{one} and {other} would both write to {place}. Give each a file of its own.")
    kept = [source / name if source.is_dir() else source for source in sources for name in RECORDS]
    for flag, target in targets.items():
        if target == STANDARD_OUTPUT:
            continue
        if any(_same(path, source) for path in (target, *target.resolve().parents) for source in kept):
            raise UsageError(f"{flag} {target} would overwrite a source. Choose another file.")
        if target.is_dir():
            raise UsageError(f"{flag} {target} is a folder. Name a file.")


def write(target: Path, writer: Callable[[TextIO], None]) -> None:
    """Write UTF-8 in any locale. A file is replaced in one step, so a failure leaves the old one intact."""
    text = io.StringIO(newline="")
    writer(text)
    data = text.getvalue().encode(errors="backslashreplace")
    if target == STANDARD_OUTPUT:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    elif target.exists() and not target.is_file():  # a pipe or a device must not be replaced by a file
        target.write_bytes(data)
    else:
        try:
            jsonl.replace(target.resolve(), data)
        except Halt as error:
            raise UsageError(f"{error} Choose another file.") from None


def _same(one: Path, other: Path) -> bool:
    return one.resolve() == other.resolve() or (one.exists() and other.exists() and one.samefile(other))
