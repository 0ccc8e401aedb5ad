"""The web server in front of an app, and the app's clock."""

import io
import socketserver
import threading
from collections.abc import Iterable
from datetime import timedelta
from typing import Any
from wsgiref.handlers import SimpleHandler, format_date_time
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import setup_testing_defaults

import time_machine

from ..process import NOW

LOOPBACK = "127.0.0.1"


def set_clock(minutes: float = 0) -> None:
    """Stop this process's clock at this many minutes after `NOW`."""
    time_machine.travel(NOW + timedelta(minutes=minutes), tick=False).start()


class Server(socketserver.ThreadingMixIn, WSGIServer):
    """The app gets one request at a time, so that the same actions give the same data."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__((LOOPBACK, 0), _Quiet)
        self._turn = threading.Lock()
        self._submissions = 0

    def server_bind(self) -> None:
        socketserver.TCPServer.server_bind(self)  # the inherited method would look the host's name up
        self.server_name, self.server_port = LOOPBACK, self.server_address[1]
        self.setup_environ()

    def get_app(self) -> WSGIApplication:
        return self._answer

    def _answer(self, request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        def dated(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            # With the stopped clock's date, the browser would think each style and script stale and fetch it again.
            today = format_date_time(time_machine.escape_hatch.time.time())
            return respond(status, [*(pair for pair in headers if pair[0] != "Date"), ("Date", today)], *error)

        assert self.application
        with self._turn:
            if request["REQUEST_METHOD"] not in ("GET", "HEAD"):
                self._submissions += 1
                set_clock(self._submissions)
            return self.application(request, dated)


class _Quiet(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass


def warm_up(app: WSGIApplication, *addresses: str) -> None:
    """Request pages before forking, so that no fork has to import and compile what the app needs on first use."""
    for address in addresses:
        path, _, query = address.partition("?")
        request: WSGIEnvironment = {"PATH_INFO": path, "QUERY_STRING": query}
        setup_testing_defaults(request)
        SimpleHandler(io.BytesIO(), io.BytesIO(), io.StringIO(), request).run(app)
