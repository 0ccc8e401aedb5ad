"""What a task's own sites were sent, and whether one of them failed."""

import hashlib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from resume.errors import Broken

from .env import Origin, origin_of

if TYPE_CHECKING:
    from playwright.async_api import Response

_BACKGROUND = r"(?i)/(?:socket\.io|sockjs(?:-node)?|(?:long)?poll(?:ing)?|telemetry|heartbeat|ping)(?:/|$)"
"""Paths that a page polls in the background. A failure there does not affect what the agent sees, and is ignored."""
_LONGEST_BODY = 1 << 16


class ServerFault(Broken):
    """A site, or the gateway before it, answered with a status of 500 or more."""


class Traffic:
    """For one episode. `harmless` holds regular expressions for the paths whose failures do not matter."""

    def __init__(self, sites: Iterable[Origin] = (), harmless: Iterable[str] = ()) -> None:
        self._sites, self._harmless = set(sites), tuple(harmless)
        self._faults: list[str] = []
        self._writes: list[str] = []

    def note(self, response: "Response") -> None:
        request, site, path = response.request, origin_of(response.url), urlsplit(response.url).path
        page = request.resource_type == "document"
        if site not in self._sites or not (page or request.resource_type in ("xhr", "fetch")):
            return
        if not page and re.search(_BACKGROUND, path):
            return
        if response.status >= 500:
            self.note_failure(site, request.method, path, response.status)
        elif response.status < 400 and request.method not in ("GET", "HEAD", "OPTIONS"):
            data = request.post_data_buffer or b""
            body = data.decode(errors="replace") if len(data) < _LONGEST_BODY else hashlib.sha256(data).hexdigest()
            self._writes.append(f"{request.method} {response.url} &{re.sub(r'(?<=WebKitFormBoundary).*', '', body)}")

    def note_failure(self, site: Origin, method: str, path: str, status: int) -> None:
        if not any(re.search(pattern, path) for pattern in self._harmless):
            self._faults.append(f"The site at {site.host}:{site.port} answered {method} {path} with {status}.")

    def check(self) -> None:
        if self._faults:
            raise ServerFault(self._faults[0])

    def take_writes(self) -> list[str]:
        """The accepted requests that could change data, since the last call. Each has its address and its body."""
        writes, self._writes = self._writes, []
        return writes
