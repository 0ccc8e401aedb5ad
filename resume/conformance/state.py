"""Finding where a format or a backbone keeps state that a wipe would not take away."""

import inspect
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

INSTANCE = "the instance attribute"
_watching = threading.local()


def snapshot(plug_in: object, base: type) -> dict[str, str]:
    """Each place where state could hide, named in words, with what it holds now."""
    places = {f"{INSTANCE} self.{name}": value for name, value in getattr(plug_in, "__dict__", {}).items()}
    own: list[type] = [cls for cls in type(plug_in).__mro__ if issubclass(cls, base) and cls is not base]
    for module in dict.fromkeys(sys.modules[cls.__module__] for cls in own if cls.__module__ in sys.modules):
        for name, value in _public(module).items():
            places[f"the module global {name}"] = value
            if inspect.isclass(value) and value.__module__ == module.__name__:
                own.append(value)
    for cls in own:
        for name, value in _public(cls).items():
            places[f"the class attribute {cls.__name__}.{name}"] = value
    places |= {f"the environment variable {name}": value for name, value in os.environ.items()}
    return {place: _contents(value) for place, value in places.items()}


def changed(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [place for place, contents in after.items() if before.get(place) != contents]


@contextmanager
def files_written() -> Iterator[list[str]]:
    """Collect the names of the files that this thread opens for writing inside the `with` block."""
    _install_hook()
    _watching.files = files = list[str]()
    try:
        yield files
    finally:
        _watching.files = None


@cache
def _install_hook() -> None:
    """Install the audit hook once, since it cannot be removed. It does nothing outside `files_written`."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and (files := getattr(_watching, "files", None)) is not None:
            writing = event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if writing and not isinstance(arguments[0], int) and "__pycache__" not in str(arguments[0]):
                files.append(os.fsdecode(arguments[0]))

    sys.addaudithook(hook)


def _public(holder: object) -> dict[str, Any]:
    return {name: value for name, value in vars(holder).items() if not name.startswith(("__", "_abc_"))}


def _contents(value: Any) -> str:
    if inspect.isfunction(value):
        return repr([value.__defaults__, value.__kwdefaults__, vars(value)])
    if inspect.ismodule(value) or inspect.isclass(value) or type(value).__module__ in ("typing", "logging"):
        return repr(value)
    return repr([value, getattr(value, "__dict__", None)])
