"""Requests and responses, as a suite's apps see them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Request:
    method: str
    host: str
    """Such as `mail.localhost`. It never has a port."""
    path: str
    query: Mapping[str, str] = field(default_factory=dict)
    form: Mapping[str, str] = field(default_factory=dict)
    """The last value of each field. For an uploaded file, its name."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The content of uploaded files, by field."""
    body: bytes = b""


@dataclass(frozen=True)
class Response:
    body: bytes = b""
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: Mapping[str, str] = field(default_factory=dict)


Handler = Callable[[Request], Response]
