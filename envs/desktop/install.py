"""`python -m resume.envs.desktop.install`: see to it that the desktop's packages are here. Safe to repeat."""

import sys

from ..installing import from_debian, say
from . import packages


def main() -> int:
    if packages.lacking():
        from_debian("the desktop", packages.ALL)
    lacking = packages.lacking()
    say(f"Desktop: {lacking or 'its programs are installed'}")
    return 2 if lacking else 0


if __name__ == "__main__":
    sys.exit(main())
