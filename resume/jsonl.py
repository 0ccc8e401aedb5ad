"""Files that a crash or a full disk cannot corrupt: whole lines appended, or a whole file replaced."""

import codecs
import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

from resume.errors import Halt, UsageError

T = TypeVar("T")


def read_lines(path: Path, parse: Callable[[bytes], T]) -> Iterator[T]:
    """Each line, parsed. A torn last line is what a kill leaves, and is passed over; other damage is named."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n") or not line.strip():
                continue
            try:
                item = parse(line.removeprefix(codecs.BOM_UTF8))  # which an editor may have added
            except ValueError:
                raise UsageError(
                    f"{path}, line {number}, is damaged. Restore the file from a copy, or delete that line "
                    "and run again to redo what it held."
                ) from None
            yield item


def append_lines(path: Path, lines: Sequence[str], durable: bool) -> None:
    """`durable` also survives a power cut, at the price of waiting for the disk."""
    data = "".join(f"{line}\n" for line in lines).encode()
    with _writing(path), open(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+b") as file:
        _drop_torn_line(file)
        file.write(data)
        file.flush()
        if durable:
            os.fsync(file.fileno())


def replace(path: Path, data: bytes, durable: bool = False) -> None:
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with _writing(path):
        try:
            with temporary.open("wb") as file:
                file.write(data)
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def _drop_torn_line(file: BinaryIO) -> None:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 1, 0))
    if file.read(1) not in (b"", b"\n"):
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)
        file.seek(0, os.SEEK_END)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise Halt(f"Cannot write {path}: {error.strerror or error}.") from error
