"""Starting a private Ray that keeps to loopback, or joining the cluster that the user names.

Ray reads its settings when it is imported, so nothing may import it before this module has.
"""

import logging
import os
import re
import secrets
import signal
import site
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from resume.errors import UsageError
from resume.hosting.group import Group
from resume.hosting.variables import set_for_now

PROBE_SECONDS = 5

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:1",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or a call that outlives the run would start a Ray with the defaults
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# One token for the process, because Ray keeps the first that it reads.
PRIVATE = _QUIET | _LOOPBACK | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
"""Together with `private_home`, these variables keep Ray from contacting, or listening on, anything but loopback."""

_HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
_HTTP2_SETTINGS = b"\4"


def private_home(folder: Path) -> dict[str, str]:
    """Variables that make `folder` Ray's HOME. Unless it finds this file there, Ray asks cloud metadata services."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    return {"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase()}


@contextmanager
def private(cpus: int, devices: Sequence[str]) -> Iterator[None]:
    # Ray's sockets go in here, and the path of a socket may be only about 100 characters long.
    short = "/tmp" if os.access("/tmp", os.W_OK) else None
    with closing(Group("resume-ray-", short)) as group, set_for_now(PRIVATE):
        import ray
        from ray._private import ray_constants

        if ray.is_initialized() or ray_constants.ENABLE_RAY_CLUSTER:
            raise UsageError(
                "This process has already set Ray up in its own way, so a private Ray cannot be kept to loopback. "
                "Name your cluster with --ray-address, or run the study in a process of its own."
            )
        try:
            with set_for_now(private_home(group.folder) | {"PYTHONPATH": os.pathsep.join(sys.path)}):
                _init(
                    "Ray did not start", address="local", include_dashboard=False, num_cpus=cpus, num_gpus=0,
                    resources={"TPU": 0} | dict.fromkeys(devices, 1), object_store_memory=2**28,
                    _temp_dir=f"{group.folder}/ray",  # a level down, because Ray opens its own folder to every user
                )  # fmt: skip
            _adopt_agents(group)
            yield
        finally:
            ray.shutdown(wait_for_processes=True)


@contextmanager
def existing(address: str) -> Iterator[None]:
    if address != "auto":
        _probe(address)
    on_loopback = address.startswith(("127.", "localhost:", "[::1]:"))
    with set_for_now(_QUIET | (_LOOPBACK if on_loopback else {})):
        import ray
        from ray._private.services import canonicalize_bootstrap_address

        if ray.is_initialized():  # the caller has connected, so the caller disconnects
            yield
            return
        if address == "auto":
            try:
                address = canonicalize_bootstrap_address(address) or address
            except (ConnectionError, ValueError):
                raise UsageError("--ray-address auto found no cluster. Start one, or give its HOST:PORT.") from None
            _probe(address)
        try:
            _init(f"Cannot join the Ray cluster at {address} (run this on one of its nodes)", address=address)
            yield
        finally:
            ray.shutdown()


def _adopt_agents(group: Group) -> None:
    """If this process is killed, Ray's node dies with it, but the node's two agents would linger for a minute."""
    from ray._private import worker

    node: Any = worker._global_node
    (raylet,) = node.all_processes["raylet"]
    for child in psutil.Process(raylet.process.pid).children():
        with suppress(psutil.Error):
            if re.search(r"agent(/main)?\.py|^ray::\w+Agent", " ".join(child.cmdline())):
                group.adopt(child)


def _init(failure: str, **options: Any) -> None:
    import ray
    from ray._private import worker
    from ray.exceptions import AuthenticationError

    worker._worker_logs_enabled = False  # or the death of a node is announced on standard output
    handler = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(log_to_driver=False, logging_level=logging.CRITICAL, **options)
    except AuthenticationError as error:
        raise UsageError(_token_problem()) from error
    except Exception as error:
        raise UsageError(f"{failure}: {' '.join(str(error).split())[:400]}") from error
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler or signal.SIG_DFL)


def _token_problem() -> str:
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    has_one = AuthenticationTokenLoader.instance().has_token(ignore_auth_mode=True)
    problem = "The Ray cluster refused this machine's token" if has_one else "This machine has no Ray token"
    return (
        f"{problem}. Run `ray get-auth-token` on the head node, and put what it prints in RAY_AUTH_TOKEN here. "
        "Set RAY_AUTH_MODE here as it is set there."
    )


def _probe(address: str) -> None:
    """Fail at once if no cluster answers at the address. Ray itself would keep trying for minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise UsageError("--ray-address takes `auto`, or the HOST:PORT that `ray start --head` prints.")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), PROBE_SECONDS) as connection:
            if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
                return
            connection.sendall(_HTTP2_PREFACE)
            if connection.recv(4, socket.MSG_WAITALL)[3:] == _HTTP2_SETTINGS:
                return
            problem = "something else listens there"
    except (OSError, UnicodeError) as error:
        problem = str(error)
    raise UsageError(
        f"No Ray cluster answers at {address} ({problem}). Give the address that `ray start --head` prints, "
        "or leave --ray-address out to run on this machine."
    )
