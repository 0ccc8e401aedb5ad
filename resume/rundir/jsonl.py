"""Files that a crash or a full disk cannot corrupt: whole lines appended, or a whole file replaced."""

import codecs
import json
import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

from resume.errors import Halt, UsageError

T = TypeVar("T")


def read_lines(path: Path, parse: Callable[[bytes], T], other_remedy: str = "") -> Iterator[T]:
    """Parse each line. A half-written last line, as a kill leaves, is skipped. Other damage raises `UsageError`."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.strip() or _torn(line):
                    continue
                try:
                    item = parse(line.removeprefix(codecs.BOM_UTF8))  # An editor may have added the mark.
                except ValueError:
                    remedy = f"Restore the file from a copy{other_remedy}."
                    raise UsageError(f"{path}, line {number}, is damaged. {remedy}") from None
                yield item
    except FileNotFoundError:
        return
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def set_aside_damage(path: Path, parse: Callable[[bytes], object]) -> None:
    """Move the lines that cannot be parsed to NAME.damaged, beside the file."""
    sound, damaged = [], []
    with _writing(path):
        for line in path.read_bytes().split(b"\n"):
            try:
                parse(line.removeprefix(codecs.BOM_UTF8))
                sound.append(line + b"\n")
            except ValueError:
                damaged += [line + b"\n"] if line.strip() else []
        with path.with_suffix(".damaged").open("ab") as file:
            file.writelines(damaged)
    replace(path, b"".join(sound), durable=True)


def append_lines(path: Path, lines: Sequence[str], durable: bool) -> None:
    """With `durable`, wait until the lines are on the disk, so that they survive a power cut too."""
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
        last = file.read().rpartition(b"\n")[2]
        if _torn(last):
            file.seek(file.truncate(size - len(last)))
        else:
            file.write(b"\n")


def _torn(line: bytes) -> bool:
    """Whether the line was cut off while being written. Valid JSON that lacks only its newline counts as whole."""
    if line.endswith(b"\n"):
        return False
    try:
        return not isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return True


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise Halt(f"Cannot write {path}: {error.strerror or error}.") from error
