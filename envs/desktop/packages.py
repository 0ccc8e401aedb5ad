"""The programs that a session needs, and the Debian packages that hold them."""

import glob
import shutil
from collections.abc import Iterable

SESSION = {
    "Xvfb": "xvfb", "openbox": "openbox", "dbus-daemon": "dbus-daemon", "at-spi2-registryd": "at-spi2-core",
    "xfconfd": "xfconf", "xclip": "xclip",
}  # fmt: skip
APPLICATIONS = {name: name for name in ("mousepad", "galculator", "gnumeric", "thunar")}
PROGRAMS = SESSION | APPLICATIONS
ALL = (*PROGRAMS.values(), "fonts-dejavu-core", "fonts-droid-fallback", "adwaita-icon-theme")
_OFF_PATH = ("/usr/libexec", "/usr/lib", "/usr/lib/at-spi2-core", "/usr/lib*/xfce4/xfconf", "/usr/lib/*/xfce4/xfconf")


def locate(program: str) -> str:
    """The program's path, or "" if it is not installed."""
    elsewhere = (path for folder in _OFF_PATH for path in glob.glob(f"{folder}/{program}") if shutil.which(path))
    return shutil.which(program) or next(elsewhere, "")


def lacking(programs: Iterable[str] = PROGRAMS) -> str | None:
    """A message that says what is not installed and how to get it, or None if nothing is missing."""
    missing = [program for program in programs if not locate(program)]
    if not missing:
        return None
    return (
        f"not installed: {', '.join(missing)}. Run `python -m resume.envs.desktop.install`, or on Debian: "
        f"sudo apt-get install --no-install-recommends {' '.join(ALL)}"
    )
