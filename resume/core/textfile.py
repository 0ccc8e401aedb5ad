"""Reading a user's file, up to a limit on its size."""

from pathlib import Path

import chardet

from resume.errors import UsageError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16le", "utf-16be", "utf-32", "utf-32le", "utf-32be", "cp1252")
"""chardet may choose only among the documented encodings. Given all that it knows, it misreads short files."""


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > max_bytes:
        raise UsageError(f"{path} is larger than the limit of {max_bytes >> 20} MiB.")
    return data


def read_text(path: Path, max_bytes: int) -> str:
    data = read_bytes(path, max_bytes)
    encoding = chardet.detect(data, max_bytes=max_bytes, include_encodings=_ENCODINGS)["encoding"]
    try:  # chardet names no encoding for a file that begins like a binary format, as the title "BMW tasks" does.
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        raise UsageError(f"{path} looks like a binary file, not text. If it is a workbook, save it as CSV.") from None
