"""Sites on loopback that stand for a user's own."""

import contextlib
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from resume.core.action import Action


class Pages(BaseHTTPRequestHandler):
    def reply(self, body="", status=200, kind="text/html", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


class _Quiet(ThreadingHTTPServer):
    def handle_error(self, request, address):
        """A browser drops connections as it pleases."""


@contextlib.contextmanager
def serving(pages, certificate=None):
    """Yields the port. `certificate` is a PEM file that holds its key too."""
    with _Quiet(("127.0.0.1", 0), pages) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def names(screen):
    return [element.name for element in screen.elements]


def on(screen, kind, name=None, text=""):
    """An action on the last element with this name, since a label comes before its field."""
    element = None if name is None else {each: index for index, each in enumerate(names(screen))}[name]
    return Action(type=kind, element=element, text=text)


def do(env, kind, name=None, text=""):
    """One step. Returns the error."""
    return env.step(on(env.screen, kind, name, text))[4]["error"]
