"""Reading a user's file: up to a limit on its size, and text as people save it."""

import json
from pathlib import Path

from resume.errors import UsageError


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
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, or else Windows-1252."""
    data = read_bytes(path, max_bytes)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
