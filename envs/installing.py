"""Installing the programs that environments need, with a time limit and without asking for a password."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing

from resume.errors import Broken
from resume.hosting.group import Group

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
    with closing(Group()) as group:
        try:
            child = group.start(command, os.environ, spare_daemons=True)  # a package may start its service
            if child.wait(limit) == 0:
                return True
            lines = [line for line in child.log.read_text(errors="replace").splitlines() if line[:1].strip()]
            problem = lines[-1] if lines else f"exit status {child.returncode}"
        except subprocess.TimeoutExpired:
            problem = f"not finished after {limit} seconds"
        except Broken as error:
            problem = str(error)
    say(f"  failed: {problem}")
    return False


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
