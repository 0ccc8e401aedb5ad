"""Checking an HTTP address that a user gives."""

import re
from urllib.parse import urlsplit

MALFORMED = "has a malformed host or port"


def address_problem(address: str) -> str | None:
    """What keeps this from being a whole HTTP address. The answer never repeats it, since it may hold a password."""
    try:
        url = urlsplit(address)
        port = url.port
    except ValueError:
        return MALFORMED
    if url.scheme not in ("http", "https"):
        return "does not begin with http:// or https://"
    return MALFORMED if not url.hostname or port == 0 or re.search(r"\s", url.netloc) else None
