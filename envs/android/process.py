"""Our end of the bridge: one child process, a time limit on every call, and faults put into words."""

import json
import os
import queue
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from resume.errors import Broken

GUIDE = "https://github.com/google-research/android_world#installation"

_SCRIPT = Path(__file__).with_name("bridge.py")
_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|PYTHONPATH|PYENV_\w+|CONDA_PREFIX|(DY)?LD_LIBRARY_PATH"
    r"|SSL_CERT_(FILE|DIR)|REQUESTS_CA_BUNDLE|(?i:https?_proxy)"
)
_CAUSES = {
    "import": f"this interpreter cannot import AndroidWorld. Install it there by {GUIDE}",
    "no_pillow": "AndroidWorld needs Pillow, which it does not declare. Run `pip install pillow` in its interpreter",
    "no_tree": "no accessibility tree came, even on retrying. If this persists, restart the emulator",
    "download": "the helper app that AndroidWorld fetches at every connection could not be downloaded. "
    "Check the network, the proxy and the interpreter's certificates",
    "boot": "the emulator did not boot, or does not answer gRPC. Start it with -no-snapshot and -grpc PORT",
    "adb": "adb failed",
    "other": "AndroidWorld raised an error",
}
_DOING = {
    "survey": "listing the tasks", "connect": "connecting", "begin": "setting the task up", "act": "acting",
    "observe": "reading the screen", "score": "scoring", "finish": "tearing the task down",
}  # fmt: skip


def child_environment() -> dict[str, str]:
    """Only what a program needs to run, so that no key reaches it."""
    inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    # gRPC would otherwise send its calls to the emulator through an HTTP proxy.
    direct = ",".join(filter(None, [exempt, "localhost,127.0.0.1,::1"]))
    return inherited | dict.fromkeys(("no_proxy", "NO_PROXY", "no_grpc_proxy"), direct)


class Bridge:
    """Any fault stops it for good, since what the device then holds is not known."""

    def __init__(self, python: str, serial: str | None = None) -> None:
        self._prefix = f"{serial}: " if serial else ""
        self._stopping = threading.Lock()
        self._stopped = False
        self._scratch = tempfile.mkdtemp(prefix="resume-android-")
        self._log = Path(self._scratch, "bridge.log")
        variables = child_environment() | {
            "TMPDIR": self._scratch,  # tasks stage files under fixed names, which two emulators would share
            "PYTHONHASHSEED": "0",  # tasks make files in the order of a set
            "PYTHONSAFEPATH": "1",  # the script's neighbours must not hide the interpreter's own modules
            **({"ANDROID_SERIAL": serial} if serial else {}),
        }
        try:
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    [python, str(_SCRIPT), self._scratch], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log,
                    env=variables, start_new_session=True,
                )  # fmt: skip
        except OSError as error:
            shutil.rmtree(self._scratch)
            raise Broken(f"cannot run {python}: {error.strerror}. Name an interpreter with --android-python.") from None
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._read, args=(self._process.stdout,), name="android-bridge", daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._stopped and self._process.poll() is None

    @property
    def identity(self) -> str:
        return self._scratch

    def call(self, name: str, timeout: float, /, **arguments: object) -> Any:
        try:
            return self._exchange(name, timeout, arguments)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        with self._stopping:
            if self._stopped:
                return
            self._stopped = True
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            assert self._process.stdin
            with suppress(OSError):
                self._process.stdin.close()
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _exchange(self, name: str, timeout: float, arguments: dict[str, object]) -> Any:
        doing = f"{self._prefix}while {_DOING[name]}"
        if self._stopped:
            raise Broken(f"{doing}, the bridge had been stopped.")
        assert self._process.stdin
        with suppress(OSError, ValueError):  # a dead bridge shows itself below, by the end of its output
            self._process.stdin.write(json.dumps({"call": name, "arguments": arguments}).encode() + b"\n")
            self._process.stdin.flush()
        try:
            line = self._replies.get(timeout=timeout)
        except queue.Empty:
            hint = " The emulator has not booted, or the helper app's download hangs." if name == "connect" else ""
            raise Broken(f"{doing}, no reply came in {timeout:g} seconds.{hint}{self._last_words()}") from None
        if not line:
            raise Broken(f"{doing}, the bridge died.{self._last_words()}")
        reply = json.loads(line)
        if "fault" in reply:
            raise Broken(f"{doing}, {_CAUSES[reply['fault']]} ({reply['message']}).")
        return reply["result"]

    def _read(self, output: IO[bytes]) -> None:
        with output:
            for line in output:
                # A wrapper script or a site module may print first, and a death may cut a reply short.
                if line.startswith((b'{"result"', b'{"fault"')) and line.endswith(b"\n"):
                    self._replies.put(line)
        self._replies.put(b"")

    def _last_words(self) -> str:
        with suppress(OSError, IndexError):
            last = self._log.read_bytes()[-2000:].decode(errors="replace").strip().splitlines()[-1]
            return f" Its last output: {last[:300]!r}"
        return ""
