"""An interpreter, an adb and emulator ports, all made here. Nothing looks for a real adb or its ports."""

import json
import os
import shlex
import socket
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from resume.envs.android import lease
from resume.envs.android.suite import Android

import resume

HERE = Path(__file__).parent
PACKAGES = ("com.android.settings", "com.simplemobiletools.smsmessenger")

ADB = """\
cd {folder}
[ -e adb-hangs ] && exec sleep 600
case "$*" in
  devices) echo "List of devices attached"; cat devices ;;
  "-s emulator-"*" shell getprop sys.boot_completed") cat booted ;;
  "-s emulator-"*" shell getprop ro.build.version.sdk") echo 33 ;;
  "-s emulator-"*" shell pm list packages") cat packages ;;
  *) echo "more than one device/emulator" >&2; exit 1 ;;
esac
"""


class Rig:
    backbone = str(HERE / "scripted.py")

    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.listeners, self.serials, self.options = [], [], {"emulators": []}
        self.options["adb"] = self.program("adb", ADB.format(folder=shlex.quote(str(folder))))
        self.program("ffmpeg", "exit 1")
        self.interpreter(sys.executable, HERE / "standin.py")
        self.fault(None)
        self.add_emulator()
        self.write("booted", "1\r\n")
        self.install(PACKAGES)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def program(self, name, body):
        self.write(name, f"#!/bin/sh\n{body}\n")
        (self.folder / name).chmod(0o755)
        return str(self.folder / name)

    def interpreter(self, *command):
        words = shlex.join(map(str, [*command, self.folder]))
        self.options["android_python"] = self.program("python", f'exec {words} "$@"')

    def fault(self, fault, **config):
        self.write("config.json", json.dumps({"fault": fault, **config}))

    def install(self, packages):
        self.write("packages", "".join(f"package:{package}\r\n" for package in packages))

    def add_emulator(self):
        console, grpc = (self._stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2))
        self.listeners.append(grpc)
        self.serials.append(f"emulator-{console.getsockname()[1]}")
        self.options["emulators"].append(f"{console.getsockname()[1]}:{grpc.getsockname()[1]}")
        self.write("devices", "".join(f"{serial}\tdevice\n" for serial in self.serials))

    def suite(self, **options):
        return Android(self.options | options)

    def env(self, template, seed=0, **options):
        env = self._stack.enter_context(closing(self.suite(**options).make(template)))
        env.reset(seed=seed)
        return env

    def flags(self, **options):
        given = self.options | {"emulators": ",".join(self.options["emulators"])} | options
        return [f"--{key.replace('_', '-')}={value}" for key, value in given.items() if value]

    def run(self, **keys):
        study = {
            "env": "android", "tasks": "SimpleSmsSend", "seeds": 1, "memory": "none", "cuts": 50, "arms": "wipe",
            "backbone": self.backbone, "observation": "elements", "screenshots": False, "out": self.folder / "run",
        }  # fmt: skip
        return resume.run(**study | self.options | keys)

    def log(self, *events):
        """Each entry is a process id, a console port, an event and its detail."""
        file = self.folder / "device.log"
        entries = map(json.loads, file.read_text().splitlines() if file.exists() else ())
        return [entry for entry in entries if not events or entry[2] in events]


@pytest.fixture
def rig(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("RESUME_ANDROID_PYTHON", raising=False)
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        stack.callback(lease.disconnect_all)
        yield Rig(tmp_path, stack)
