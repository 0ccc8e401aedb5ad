"""A browser episode on sites that someone else serves. The browser goes to them directly, with no proxy."""

import socket
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files

from resume.actions import Action, quote
from resume.errors import Broken
from resume.screen import Screen

from . import chromium, volatile
from .env import BrowserEnv, Origin, origin_of

_SCRIPT_LIMIT = 5.0
# A server may send something unasked, so a wait has to last although the page has nothing outstanding.
_LISTEN = "void setTimeout(() => {}, 2000);"


class SiteEnv(BrowserEnv):
    """A subclass writes `begin`, which calls `visit`, and `verify`. `open_app` is offered where apps are named."""

    def __init__(self, template: str, apps: Sequence[str] = ()) -> None:
        if apps:
            self.actions = (*self.actions, "open_app")
            self.guide += f" To go to the first page of an app, use open_app with its name: {', '.join(apps)}."
        super().__init__(template)
        self._apps: Mapping[str, str] = {}
        self._sites: list[Origin] = []

    def visit(
        self,
        url: str,
        apps: Mapping[str, str],
        files: Mapping[str, bytes],
        origins: Iterable[str] = (),
        patterns: Iterable[str] = (),
    ) -> None:
        """`apps` gives each app's first page. `patterns` are volatile, beside the common ones."""
        self._apps, self._sites = apps, list(dict.fromkeys(map(origin_of, (url, *apps.values()))))
        self.open(url, origins=(*origins, *apps.values()), files=files, volatile=(*patterns, *volatile.COMMON))

    def act(self, action: Action) -> str | None:
        if action.type == "open_app":
            wanted = action.text.strip().rstrip("/").lower()
            urls = [url for name, url in self._apps.items() if wanted in (name.lower(), url.rstrip("/").lower())]
            if not urls:
                return f"there is no app {quote(action.text)}; there are: {', '.join(self._apps)}"
            action = Action(type="follow", text=urls[0])
        if not any(element.role == "dialog" for element in self.screen.elements[:1]):
            with suppress(Broken):  # the page is moving on; if the browser is gone, acting will say so
                script = _streams() + _LISTEN * (action.type == "wait")
                chromium.call(self._opened().evaluate(script), _SCRIPT_LIMIT)
        return super().act(action)

    def observe(self) -> Screen:
        screen = super().observe()
        if not screen.elements:
            self.check_sites()
        here = [name for name, url in self._apps.items() if origin_of(url) == origin_of(screen.location)]
        return screen.model_copy(update={"app": here[0]}) if len(here) == 1 else screen

    def check_sites(self) -> None:
        """To be called before verifying. A site that is down fails every check, and that is not the agent's doing."""
        if problem := next(filter(None, map(unreachable, self._sites)), None):
            raise Broken(problem)


def unreachable(site: Origin) -> str | None:
    # As in Chromium, and not in every resolver, any name under localhost is this machine.
    host = "localhost" if site.host.endswith(".localhost") else site.host
    try:
        socket.create_connection((host, site.port), 10).close()
    except (OSError, UnicodeError) as error:
        return f"The site at {shown(site)} does not answer ({getattr(error, 'strerror', None) or error})."
    return None


def shown(site: Origin) -> str:
    return f"{site.host}:{site.port}"


@cache
def _streams() -> str:
    return (files(__package__) / "page/streams.js").read_text("utf-8")
