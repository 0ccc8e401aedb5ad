"""An episode's private proxy. It gives the apps fixed origins with no port, and refuses every other host."""

import contextlib
import email.policy
import http.client
import re
import socket
import socketserver
import sys
import threading
from collections.abc import Iterable, Mapping
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from resume.errors import Broken

from .http import Handler, Request, Response

LOOPBACK = "127.0.0.1"
_FORWARD_LIMIT = 60.0
_HOP_BY_HOP = {"connection", "proxy-connection", "keep-alive", "transfer-encoding", "content-length", "upgrade"}
_STATIC = ("text/css", "text/javascript", "application/javascript", "font/", "image/")
_REFUSED = Response(b"<title>Blocked</title><p>This address is outside the task. Go back.", 403)


class Proxy(socketserver.ThreadingTCPServer):
    """`forward` maps hosts to loopback ports; `handler` gets every other `*.localhost`, one request at a time."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, handler: Handler | None, forward: Mapping[str, int]) -> None:
        super().__init__((LOOPBACK, 0), _Connection)
        self.handler = handler
        self.forward = forward
        self.url = f"http://{LOOPBACK}:{self.server_address[1]}"
        self.turn = threading.Lock()
        self.failure: tuple[str, Exception] | None = None
        self.closed = False
        threading.Thread(target=self._accept, name="proxy", daemon=True).start()

    def serves(self, url: SplitResult) -> bool:
        handled = self.handler is not None and re.fullmatch(r"([a-z\d-]+\.)+localhost", url.netloc) is not None
        return url.scheme == "http" and (handled or url.netloc in self.forward)

    def check(self) -> None:
        """Raise `Broken` if an app has crashed. That is our fault, and must not be scored as the agent's failure."""
        if self.failure:
            request, error = self.failure
            raise Broken(f"The app failed on {request}: {type(error).__name__}: {error}") from error

    def close(self) -> None:
        self.closed = True
        # A connection wakes the accepting thread at once, whereas `shutdown` would wait for its next poll.
        with contextlib.suppress(OSError):
            socket.create_connection((LOOPBACK, self.server_address[1]), 1).close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # The browser drops requests when it leaves a page.
            super().handle_error(request, client_address)

    def _accept(self) -> None:
        with self:
            while not self.closed:
                self.handle_request()


class _Connection(BaseHTTPRequestHandler):
    server: Proxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self) -> None:
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            if self.server.closed or not self.server.serves(url):
                reply = _parts(_REFUSED)
            elif url.netloc in self.server.forward:
                reply = self._forward(url, body)
            else:
                reply = _parts(self._ask_handler(url, body))
        except Exception as error:
            self.server.failure = self.server.failure or (f"{self.command} {self.path}", error)
            reply = _parts(Response(status=500))
        self._send(*reply)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_CONNECT = _answer

    def _ask_handler(self, url: SplitResult, body: bytes) -> Response:
        # Some builds of Chromium ask for an icon and some do not; an app must not see the difference.
        if self.server.handler is None or url.path == "/favicon.ico":
            return Response(status=204)
        form, files = _read_form(self.headers.get("Content-Type", ""), body)
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        with self.server.turn:
            return self.server.handler(Request(self.command, url.netloc, unquote(url.path), query, form, files, body))

    def _forward(self, url: SplitResult, body: bytes) -> tuple[int, Iterable[tuple[str, str]], bytes]:
        headers = {name: value for name, value in self.headers.items() if name.lower() not in _HOP_BY_HOP}
        app = http.client.HTTPConnection(LOOPBACK, self.server.forward[url.netloc], timeout=_FORWARD_LIMIT)
        with contextlib.closing(app):
            app.request(self.command, self.path.removeprefix(f"http://{url.netloc}"), body or None, headers)
            reply = app.getresponse()
            return reply.status, reply.getheaders(), reply.read()

    def _send(self, status: int, headers: Iterable[tuple[str, str]], body: bytes) -> None:
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in _HOP_BY_HOP:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


def _parts(response: Response) -> tuple[int, Iterable[tuple[str, str]], bytes]:
    # Pages are never stored, so that going back cannot show again what an app shows only once.
    cache = "max-age=86400" if response.content_type.startswith(_STATIC) else "no-store"
    headers = {"Content-Type": response.content_type, "Cache-Control": cache, **response.headers}
    # Check now that the headers can be sent. An error here counts as the app's, and does not cut a reply short.
    for text in headers.values():
        text.encode("latin-1")
    return response.status, headers.items(), bytes(response.body)


def _read_form(content_type: str, body: bytes) -> tuple[dict[str, str], dict[str, bytes]]:
    if content_type.startswith("application/x-www-form-urlencoded"):
        return dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True)), {}
    form, files = {}, {}
    if content_type.startswith("multipart/form-data"):
        message = email.message_from_bytes(
            f"Content-Type: {content_type}\r\n\r\n".encode() + body, policy=email.policy.HTTP
        )
        for part in message.iter_parts():
            name, content = str(part.get_param("name", header="content-disposition")), part.get_payload(decode=True)
            content = content if isinstance(content, bytes) else b""
            form[name] = part.get_filename() or content.decode(errors="replace")
            if part.get_filename():
                files[name] = content
    return form, files
