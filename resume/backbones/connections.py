"""HTTP clients that backbones share, because every agent gets its own backbone and a new client is slow to set up."""

import atexit
import os
from collections.abc import Callable
from http.cookiejar import CookieJar, DefaultCookiePolicy
from threading import Lock

import httpx2

from resume.backbones.endpoint import Endpoint

_lock = Lock()
_clients: dict[object, httpx2.Client] = {}


def shared_client(make: Callable[..., httpx2.Client], endpoint: Endpoint) -> httpx2.Client:
    """One client, with its open connections, for each SDK and way of connecting. It holds no key and no cookie."""
    variables = frozenset(
        (name, os.environ[name]) for name in os.environ if name.upper().endswith("_PROXY") or "SSL_CERT_" in name
    )
    settings = (make, endpoint.local, endpoint.secure, variables, os.getpid())
    with _lock:
        if settings not in _clients:
            # A cookie would let a server link a successor's requests to those from before the wipe.
            no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=()))
            _clients[settings] = make(cookies=no_cookies, **endpoint.http_options())
            atexit.register(_clients[settings].close)
        return _clients[settings]
