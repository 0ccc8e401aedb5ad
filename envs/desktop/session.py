"""Where an episode takes place: a private session built from nothing, or a desktop that is already running."""

import os
import re
import secrets
import select
import socket
import struct
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from Xlib import Xatom

from resume.capture.bus import DAEMON, Bus, address_for, method
from resume.capture.tree import REGISTRY
from resume.capture.x11 import XServer
from resume.errors import Broken

from ..processes import Group
from . import packages, settings

SIZE = 1280, 800
PATIENCE = 60.0
"""Seconds that anything may take to start or to answer. Only a failure waits this long."""
_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.I)


@dataclass(frozen=True)
class Session:
    group: Group
    display: str
    cookies: Path | None
    bus: str | None
    home: Path
    """The task's files. In a private session it is also `HOME`."""
    variables: dict[str, str]

    @property
    def private(self) -> bool:
        return self.cookies is not None


def running(group: Group, display: str) -> Session:
    """Applications start with the user's own variables, less any that looks like a key."""
    with closing(XServer(display)) as server:
        bus = address_for(server)
    home = group.folder / "home"
    home.mkdir()
    variables = {name: value for name, value in os.environ.items() if not _SECRET.search(name)}
    variables |= {"DISPLAY": display, "GDK_BACKEND": "x11"} | ({"AT_SPI_BUS_ADDRESS": bus} if bus else {})
    return Session(group, display, None, bus, home, variables)


def private(group: Group) -> Session:
    folder = group.folder
    home, cookies, bus = folder / "home", folder / "cookies", f"unix:path={folder}/run/bus"
    for name in ("home", "run"):
        (folder / name).mkdir(mode=0o700)
    for name, text in settings.FILES.items():
        (folder / "config" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "config" / name).write_text(text)
    (folder / "bus.conf").write_text(settings.BUS.format(socket=folder / "run/bus"))
    variables = {
        "PATH": os.environ.get("PATH", os.defpath), "HOME": str(home), "LANG": "C.UTF-8", "TZ": "UTC",
        "XAUTHORITY": str(cookies), "XDG_RUNTIME_DIR": f"{folder}/run", "XDG_CACHE_HOME": f"{folder}/cache",
        "XDG_CONFIG_HOME": f"{folder}/config", "XDG_CONFIG_DIRS": f"{folder}/config",
        "XDG_DATA_HOME": f"{folder}/data", "XDG_STATE_HOME": f"{folder}/data",
        "DBUS_SESSION_BUS_ADDRESS": bus, "AT_SPI_BUS_ADDRESS": bus,
        "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/run/none",
        "GSETTINGS_BACKEND": "keyfile", "GIO_USE_VFS": "local", "GIO_USE_VOLUME_MONITOR": "unix",
        "GTK_OVERLAY_SCROLLING": "0", "GDK_GL": "disable",
    }  # fmt: skip

    def announced(command: Callable[[int], Sequence[str]]) -> str:
        """Start a program that writes a line to a file descriptor when it is ready."""
        reader, writer = os.pipe()
        with open(reader, "rb") as pipe:
            try:
                group.start(command(writer), variables, home, [writer])
            finally:
                os.close(writer)
            if select.select([pipe], [], [], PATIENCE)[0] and (line := pipe.readline().decode().strip()):
                return line
        raise Broken(f"{command(0)[0]} did not start: {group.last_words(command(0))}")

    def serve(command: Sequence[str], ready: Callable[[], object]) -> None:
        process = group.start(command, variables, home)
        wait_for(lambda: process.poll() is not None or ready(), f"{command[0]} did not start")
        if process.poll() is not None:
            raise Broken(f"{command[0]} did not start: {group.last_words(command)}")

    cookie = secrets.token_bytes(16)
    cookies.write_bytes(_authority("", cookie))
    screen = ["-screen", "0", "{}x{}x24".format(*SIZE), "-nolisten", "tcp", "-noreset", "-extension", "GLX"]
    number = announced(lambda fd: ["Xvfb", "-displayfd", str(fd), *screen, "-auth", str(cookies)])
    cookies.write_bytes(_authority("", cookie) + _authority(number, cookie))
    display = variables["DISPLAY"] = f":{number}"
    announced(lambda fd: ["dbus-daemon", "--nofork", f"--config-file={folder}/bus.conf", f"--print-address={fd}"])
    with closing(XServer(display, cookies)) as server, closing(Bus(bus, PATIENCE)) as connection:

        def owned(name: str) -> Callable[[], object]:
            return lambda: connection.ask([method(DAEMON, "org.freedesktop.DBus.NameHasOwner", "s", name)])[0]

        server.root.change_property(server.atom("AT_SPI_BUS"), Xatom.STRING, 8, bus.encode())
        # On a loaded machine a key could be held down long enough to repeat.
        server.display.change_keyboard_control(auto_repeat_mode=0)
        serve([packages.locate("at-spi2-registryd")], owned(REGISTRY.owner))
        serve([packages.locate("xfconfd")], owned("org.xfce.Xfconf"))
        serve(["openbox", "--sm-disable"], lambda: server.managed and not group.busy())
    return Session(group, display, cookies, bus, home, variables)


def wait_for(condition: Callable[[], object], failure: str | None, limit: float = PATIENCE) -> bool:
    """Whether the condition came to hold in time. With a `failure` to report, it must."""
    deadline = time.monotonic() + limit
    while not condition():
        if time.monotonic() > deadline:
            if failure:
                raise Broken(f"{failure} within {limit:g} seconds")
            return False
        time.sleep(0.02)
    return True


def _authority(number: str, cookie: bytes) -> bytes:
    """One entry of an X authority file, for a local display."""
    fields = socket.gethostname().encode(), number.encode(), b"MIT-MAGIC-COOKIE-1", cookie
    return struct.pack(">H", 256) + b"".join(struct.pack(">H", len(field)) + field for field in fields)
