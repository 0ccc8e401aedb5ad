"""What a folder holds, in a form that can be compared from step to step."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from . import workbook

Contents = dict[str, str]
"""A file's text by its path. A folder is `PATH/`, and each cell of a workbook is `PATH!B2`."""
_LONGEST_TEXT = 1 << 16


def snapshot(home: Path) -> Contents:
    """Hidden files are left out: they are the applications' own."""
    contents: Contents = {}
    for parent, folders, names in os.walk(home):
        folders[:] = [folder for folder in folders if not folder.startswith(".")]
        contents |= {f"{Path(parent, folder).relative_to(home)}/": "" for folder in folders}
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            with suppress(OSError):  # it has just been renamed
                contents |= _read(str(path.relative_to(home)), path.read_bytes() if path.is_file() else b"")
    return dict(sorted(contents.items()))


def _read(name: str, data: bytes) -> Contents:
    if name.endswith(workbook.SUFFIX) and (cells := workbook.read(data)) is not None:
        return {name: ""} | {f"{name}!{cell}": text for cell, text in cells.items()}
    with suppress(UnicodeDecodeError):
        if len(data) <= _LONGEST_TEXT:
            return {name: data.decode()}
    return {name: hashlib.sha256(data).hexdigest()}
