"""`python -m resume.envs.desktop.install`: see to it that the desktop's packages are here. Safe to repeat."""

import os
import shutil
import sys

from ..browser.install import APT_LIMIT, _run, _say
from . import packages


def main() -> int:
    if packages.lacking() and shutil.which("apt-get"):
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-o", "DPkg::Lock::Timeout=120"]
        apt = apt if os.geteuid() == 0 else ["sudo", "-n", *apt]
        _run("Updating the package lists", [*apt, "update"], APT_LIMIT)
        _run("Installing the desktop", [*apt, "install", "-y", "--no-install-recommends", *packages.ALL], APT_LIMIT)
    lacking = packages.lacking()
    _say(f"Desktop: {lacking or 'its programs are installed'}")
    return 2 if lacking else 0


if __name__ == "__main__":
    sys.exit(main())
