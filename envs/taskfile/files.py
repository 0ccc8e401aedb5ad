"""The `files` of a task: each is text, or is read from beside the task file."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo

from resume.core.textfile import read_bytes
from resume.errors import UsageError

MAX_FILE_BYTES = 16 << 20


def read_beside(name: str, info: ValidationInfo) -> bytes:
    """Read a file beside the task file. A failure is a `ValueError`, to which pydantic adds the task and the key."""
    try:
        return read_bytes(Path(str(info.context)) / Path(name).expanduser(), MAX_FILE_BYTES)
    except UsageError as error:
        raise ValueError(str(error)) from None


def _files(files: Any, info: ValidationInfo) -> dict[str, bytes]:
    if not isinstance(files, dict):
        raise ValueError("write each as 'NAME: its text' or 'NAME: {from: PATH}'")
    plain_files = {PurePosixPath(name) for name in files if not name.endswith("/")}
    for name in files:
        path = PurePosixPath(name)
        if not path.parts or path.is_absolute() or {"..", "~"} & set(path.parts) or "\0" in name:
            raise ValueError(f"{name!r} must be a path within the task's folder, such as notes/today.txt")
        if plain_files & set(path.parents):
            raise ValueError(f"{name!r} is inside something that is listed as a file")
    return {name: _content(name, content, info) for name, content in files.items()}


def _content(name: str, content: Any, info: ValidationInfo) -> bytes:
    if content is None or isinstance(content, str):
        return (content or "").encode()
    if not (isinstance(content, dict) and list(content) == ["from"] and isinstance(content["from"], str)):
        raise ValueError(f"{name!r} must be text, or {{from: PATH}}")
    return read_beside(content["from"], info)


Files = Annotated[dict[str, bytes], BeforeValidator(_files)]
