"""`python -m ... APP FD`: load an app, then fork a server of it for each socket that arrives on FD."""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn
from wsgiref.types import WSGIApplication

from .server import Server, set_clock

Start = Callable[[Path, int, Any], WSGIApplication]
"""Sets an app up for one episode, given an empty folder, its port and its settings."""


def main(app: str, orders: socket.socket) -> None:
    set_clock()
    start: Start = importlib.import_module(f"{__package__}.{app}").load(Path.cwd())
    gc.freeze()  # or each child's collector would touch, and so copy, every page of memory
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while lines := socket.recv_fds(orders, 1, 1)[1]:
        with socket.socket(fileno=lines[0]) as line:
            if os.fork() == 0:
                orders.close()
                _serve(start, line)


def _serve(start: Start, line: socket.socket) -> NoReturn:
    try:
        order = json.loads(line.makefile("rb").readline())
        threading.Thread(target=lambda: _exit_with(line), daemon=True).start()
        os.chdir(order["folder"])
        server = Server()
        server.set_app(start(Path.cwd(), server.server_port, order["settings"]))
        line.sendall(json.dumps({"result": [os.getpid(), server.server_port]}).encode() + b"\n")
        server.serve_forever(poll_interval=3600)
    except Exception as error:
        line.sendall(json.dumps({"fault": f"{type(error).__name__}: {error}"}).encode() + b"\n")
    finally:
        os._exit(1)


def _exit_with(line: socket.socket) -> NoReturn:
    try:
        line.recv(1)
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1], socket.socket(fileno=int(sys.argv[2])))
