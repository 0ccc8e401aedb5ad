"""A browser environment on pages that a test writes."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from resume.envs.browser.env import BrowserEnv
from resume.envs.browser.http import Response

from resume.core.action import Action
from resume.core.task import Check, Task, Verdict


class Site(BrowserEnv):
    """`pages` maps a path to HTML, a `Response`, or a function from the request to either."""

    def __init__(self, pages=None, url="http://shop.localhost/", **options):
        super().__init__("site")
        self.pages, self.url, self.options = pages, url, options
        self.requests = []
        self.screenshots = False

    def begin(self, seed):
        self.open(self.url, self.serve if self.pages else None, **self.options)
        return Task(template="site", seed=seed, instruction="Look round.", reference_length=1, step_budget=1000)

    def verify(self):
        return Verdict(checks=(Check(name="nothing", passed=False),))

    def serve(self, request):
        self.requests.append(request)
        page = self.pages.get(request.path, Response(b"Not found", 404))
        page = page(request) if callable(page) else page
        return Response(f"<!doctype html>{page}".encode()) if isinstance(page, str) else page

    @property
    def names(self):
        return [element.name for element in self.screen.elements]

    def get(self, name):
        return self.screen.elements[self.names.index(name)]

    def do(self, kind, name=None, text="", **more):
        """One step, on the element with this name. Returns the error."""
        element = None if name is None else self.names.index(name)
        return self.step(Action(type=kind, element=element, text=text, **more))[4]["error"]

    def do_at(self, kind, name, text=""):
        """The same by coordinates, as an agent that sees only screenshots would."""
        x, y = self.get(name).centre
        return self.do(kind, text=text, x=x, y=y)


@contextlib.contextmanager
def loopback_app(html):
    """A server of its own. Yields its port and the (host, path) of each request that it gets."""
    hits = []

    class App(BaseHTTPRequestHandler):
        def do_GET(self):
            hits.append((self.headers["Host"], self.path))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Set-Cookie", "a=1")
            self.send_header("Set-Cookie", "b=2")
            self.end_headers()
            self.wfile.write(html.encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), App) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.server_address[1], hits
        server.shutdown()
