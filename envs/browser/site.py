"""A browser episode on sites that someone else serves. The browser goes to them directly, with no proxy."""

import socket
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files

import httpx2

from resume.core.action import Action
from resume.core.screen import Screen
from resume.errors import Broken

from . import chromium, volatile
from .env import BrowserEnv, Origin, origin_of, origins_of
from .traffic import Traffic

_GATEWAY_ERRORS = (502, 503, 504)
_SCRIPT_LIMIT = 5.0
# A server may push a message unasked. This timer makes `wait` listen for one even when no request is outstanding.
_LISTEN = "void setTimeout(() => {}, 2000);"


class SiteEnv(BrowserEnv):
    """A subclass writes `begin`, which calls `visit`, and `verify`. `open_app` is offered where apps are named."""

    def __init__(self, template: str, apps: Sequence[str] = ()) -> None:
        if apps:
            self.actions = (*self.actions, "open_app")
            self.guide += f" To go to the first page of an app, use open_app with its name: {', '.join(apps)}."
        super().__init__(template)
        self._sites: list[Origin] = []
        self.traffic = Traffic()

    def visit(
        self,
        url: str,
        apps: Mapping[str, str],
        files: Mapping[str, bytes],
        origins: Iterable[str] = (),
        patterns: Iterable[str] = (),
        harmless: Iterable[str] = (),
    ) -> None:
        """Open `url`. `apps` gives each app's first page, and `patterns` match volatile text beyond the common kinds.

        An answer of 500 or more from one of the sites raises `ServerFault`, unless `harmless` matches its path.
        """
        self._homes, self._sites = apps, origins_of(url, *apps.values())
        others = (*origins, *apps.values())
        self.traffic = Traffic(origins_of(url, *others), harmless)
        self._on_response = self.traffic.note
        try:
            self.open(url, origins=others, files=files, volatile=(*patterns, *volatile.COMMON))
        finally:
            self.traffic.check()

    def act(self, action: Action) -> str | None:
        if not any(element.role == "dialog" for element in self.screen.elements[:1]):
            with suppress(Broken):  # The page may be navigating. If the browser is gone, the action will say so.
                script = _streams() + _LISTEN * (action.type == "wait")
                chromium.call(self._opened().evaluate(script), _SCRIPT_LIMIT)
        return super().act(action)

    def observe(self) -> Screen:
        screen = super().observe()
        self.traffic.check()
        if not screen.elements:
            self.check_sites()
        here = [name for name, url in self._homes.items() if origin_of(url) == origin_of(screen.location)]
        return screen.model_copy(update={"app": here[0]}) if len(here) == 1 else screen

    def check_sites(self) -> None:
        """Raise `Broken` if a site is down. Call it before verifying, or the agent is blamed for the failed checks."""
        if problem := next(filter(None, map(unreachable, self._sites)), None):
            raise Broken(problem)
        for site in self._sites:
            if (status := _status_of(site)) in _GATEWAY_ERRORS:
                self.traffic.note_failure(site, "OPTIONS", "/", status)
        self.traffic.check()


def unreachable(site: Origin) -> str | None:
    try:
        socket.create_connection((_machine(site), site.port), 10).close()
    except (OSError, UnicodeError) as error:
        return f"The site at {shown(site)} does not answer ({getattr(error, 'strerror', None) or error})."
    return None


def _status_of(site: Origin) -> int:
    """Ask with OPTIONS, which changes nothing. Connecting proves too little: a gateway accepts when its app is down."""
    with suppress(httpx2.HTTPError, httpx2.InvalidURL):
        # The certificate is not verified, since this request holds nothing secret and the browser does verify it.
        return httpx2.options(
            httpx2.URL(scheme=site.scheme, host=_machine(site), port=site.port, path="/"),
            headers={"Host": shown(site)}, timeout=_SCRIPT_LIMIT, verify=False, trust_env=False,
        ).status_code  # fmt: skip
    return 0


def _machine(site: Origin) -> str:
    """The host to connect to. Chromium takes any `*.localhost` for this machine, but not every resolver does."""
    return "localhost" if site.host.endswith(".localhost") else site.host


def shown(site: Origin) -> str:
    return f"{site.host}:{site.port}"


@cache
def _streams() -> str:
    return (files(__package__) / "page/streams.js").read_text("utf-8")
