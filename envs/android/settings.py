"""The study keys of this environment, and where the interpreter and adb are when no key says."""

import math
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from resume.errors import UsageError

KEYS = ("android_python", "adb", "emulators", "call_timeout", "start_timeout")
PYTHON_VARIABLE = "RESUME_ANDROID_PYTHON"

_GRPC_OFFSET = 3000
_MAX_SECONDS = 86_400
_SDK_FOLDERS = ("$ANDROID_HOME", "$ANDROID_SDK_ROOT", "~/Android/Sdk", "~/Library/Android/sdk")


class Emulator(NamedTuple):
    console_port: int
    grpc_port: int

    @property
    def serial(self) -> str:
        return f"emulator-{self.console_port}"


class Settings(NamedTuple):
    python: str | None
    adb: str | None
    emulators: tuple[Emulator, ...]
    call_timeout: float
    start_timeout: float
    """For starting the interpreter, connecting, and setting a task up or tearing it down."""


def read_settings(options: Mapping[str, Any]) -> Settings:
    return Settings(
        python=_program("android_python", options.get("android_python") or os.environ.get(PYTHON_VARIABLE)),
        adb=_program("adb", options.get("adb")) or _find_adb(),
        emulators=_emulators(options.get("emulators", "5554")),
        call_timeout=_seconds("call_timeout", options.get("call_timeout", 120)),
        start_timeout=_seconds("start_timeout", options.get("start_timeout", 300)),
    )


def _program(key: str, value: object) -> str | None:
    if not value:
        return None
    if not isinstance(value, str):
        raise UsageError(f"{_flag(key)} takes one path.")
    path = os.path.expanduser(value.strip())
    # Links are not resolved, since a virtual environment's interpreter is one.
    return os.path.abspath(shutil.which(path) or path)


def _find_adb() -> str | None:
    in_sdks = [str(Path(os.path.expandvars(sdk), "platform-tools", "adb").expanduser()) for sdk in _SDK_FOLDERS]
    return next(filter(None, map(shutil.which, ["adb", *in_sdks])), None)


def _emulators(value: object) -> tuple[Emulator, ...]:
    listed = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    emulators = tuple(map(_emulator, listed.replace(",", " ").split() or [""]))
    ports = [port for emulator in emulators for port in emulator]
    if repeated := [port for port in ports if ports.count(port) > 1]:
        raise UsageError(f"--emulators names the port {repeated[0]} twice. Each emulator needs ports of its own.")
    return emulators


def _emulator(text: str) -> Emulator:
    if match := re.fullmatch(r"(?:emulator-)?(\d{1,5})(?::(\d{1,5}))?", text):
        emulator = Emulator(int(match[1]), int(match[2] or int(match[1]) + _GRPC_OFFSET))
        if all(0 < port < 65536 for port in emulator):
            return emulator
    raise UsageError(f"--emulators: {text[:40]!r} is not CONSOLE_PORT or CONSOLE_PORT:GRPC_PORT, as in 5554:8554.")


def _seconds(key: str, value: object) -> float:
    try:
        seconds = float(str(value))
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= _MAX_SECONDS:
        raise UsageError(f"{_flag(key)}: {str(value)[:40]!r} is not a number of seconds from 0 to {_MAX_SECONDS:,}.")
    return seconds


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"
