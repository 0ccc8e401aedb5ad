"""`python -m resume.envs.browser.install`: see to it that a Chromium is here and starts. Safe to repeat."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence

from . import chromium

DOWNLOAD_LIMIT = 180
APT_LIMIT = 900
PACKAGES = ("chromium-headless-shell", "fonts-liberation")
_BY_HAND = f"""\
No working Chromium could be installed. Do one of these, then try again:
  on Debian:      sudo apt-get install {" ".join(PACKAGES)}
  on any system:  {sys.executable} -m playwright install --with-deps --only-shell chromium
  or set {chromium.SETTING} to a Chromium or Chrome executable."""


def main() -> int:
    [finding] = chromium.doctor()
    if not finding.ok and os.environ.get(chromium.SETTING):
        _say(finding.detail)  # another browser would not help, since the setting would still win
        return 2
    for install in (_from_playwright, _from_debian):
        if not finding.ok and install():
            [finding] = chromium.doctor()
    _say(f"Chromium {finding.detail}" if finding.ok else f"{finding.detail.removesuffix(chromium.REMEDY)}\n{_BY_HAND}")
    return 0 if finding.ok else 2


def _from_playwright() -> bool:
    command = [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]
    return _run("Downloading Playwright's Chromium", command, DOWNLOAD_LIMIT)


def _from_debian() -> bool:
    if not shutil.which("apt-get"):
        return False
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]  # -n fails where sudo would ask for a password
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-o", "DPkg::Lock::Timeout=120"]
    # One unreachable source fails the update, yet the others may well have the packages.
    _run("Updating the package lists", [*apt, "update"], APT_LIMIT)
    return _run(
        "Installing Debian's Chromium", [*apt, "install", "-y", "--no-install-recommends", *PACKAGES], APT_LIMIT
    )


def _run(what: str, command: Sequence[str], limit: int) -> bool:
    _say(f"{what}...")
    try:
        # In a group of its own, so that stopping it stops the programs that it has started.
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, process_group=0
        )
    except OSError as error:
        _say(f"  failed: {error}")
        return False
    try:
        output = process.communicate(timeout=limit)[0].decode(errors="replace")
    except subprocess.TimeoutExpired:
        output = f"not finished after {limit} seconds"
    finally:
        if process.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGTERM)
    if process.returncode != 0:
        lines = [line for line in output.splitlines() if line.strip() and not line.startswith(" ")]
        _say(f"  failed: {lines[-1] if lines else f'exit status {process.returncode}'}")
    return process.returncode == 0


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
