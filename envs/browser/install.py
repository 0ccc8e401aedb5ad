"""`python -m resume.envs.browser.install`: see to it that a Chromium is here and starts. Safe to repeat."""

import os
import sys

from ..installing import from_debian, run, say
from . import chromium

DOWNLOAD_LIMIT = 180
PACKAGES = ("chromium-headless-shell", "fonts-liberation")
_BY_HAND = f"""\
No working Chromium could be installed. Do one of these, then try again:
  on Debian:      sudo apt-get install {" ".join(PACKAGES)}
  on any system:  {sys.executable} -m playwright install --with-deps --only-shell chromium
  or set {chromium.SETTING} to a Chromium or Chrome executable."""


def main() -> int:
    [finding] = chromium.doctor()
    if not finding.ok and os.environ.get(chromium.SETTING):
        say(finding.detail)  # another browser would not help, since the setting would still win
        return 2
    download = [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]
    if not finding.ok and run("Downloading Playwright's Chromium", download, DOWNLOAD_LIMIT):
        [finding] = chromium.doctor()
    if not finding.ok and from_debian("Debian's Chromium", PACKAGES):
        [finding] = chromium.doctor()
    say(f"Chromium {finding.detail}" if finding.ok else f"{finding.detail.removesuffix(chromium.REMEDY)}\n{_BY_HAND}")
    return 0 if finding.ok else 2


if __name__ == "__main__":
    sys.exit(main())
