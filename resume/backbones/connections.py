"""HTTP clients that backbones share. Each agent has its own backbone, and a new client is slow to set up."""

import os
from collections.abc import Callable
from functools import lru_cache
from threading import Lock

import httpx2

from resume.backbones.endpoint import Endpoint

_lock = Lock()


def shared_client(make: Callable[..., httpx2.Client], endpoint: Endpoint) -> httpx2.Client:
    """One client, with its open connections, for each SDK, endpoint and set of proxy and certificate variables."""
    names = sorted(name for name in os.environ if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"))
    with _lock:
        return _client(make, endpoint, tuple((name, os.environ[name]) for name in names), os.getpid())


@lru_cache(maxsize=32)
def _client(make: Callable[..., httpx2.Client], endpoint: Endpoint, *_settings: object) -> httpx2.Client:
    return make(**endpoint.http_options())
