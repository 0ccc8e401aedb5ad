"""Installing the programs that environments need, with a time limit and without asking for a password."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence

APT_LIMIT = 900


def from_debian(what: str, packages: Sequence[str]) -> bool:
    if not shutil.which("apt-get"):
        return False
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]  # -n fails where sudo would ask for a password
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-o", "DPkg::Lock::Timeout=120"]
    # One unreachable source fails the update, yet the others may well have the packages.
    run("Updating the package lists", [*apt, "update"], APT_LIMIT)
    return run(f"Installing {what}", [*apt, "install", "-y", "--no-install-recommends", *packages], APT_LIMIT)


def run(what: str, command: Sequence[str], limit: int) -> bool:
    say(f"{what}...")
    try:
        # In a group of its own, so that stopping it stops the programs that it has started.
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, process_group=0
        )
    except OSError as error:
        say(f"  failed: {error}")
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
        say(f"  failed: {lines[-1] if lines else f'exit status {process.returncode}'}")
    return process.returncode == 0


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
