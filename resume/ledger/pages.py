"""Works out what kind of page a URL shows, and what the page is about, from the URL alone."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit


class Address(NamedTuple):
    site: str
    kind: str
    entity: str = ""


# Each rule is a kind, and a pattern for the start of "host/path?query" whose groups make up the entity.
_PART = r"([^/?]+)"
_END = r"(?=[/?])"
_KNOWN_SITES = [
    ("pull_request", rf"github\.com/{_PART}(/[^/?]+)/pull/(\d+)"),
    ("issue", rf"github\.com/{_PART}(/[^/?]+)/issues/(\d+)"),
    ("repo", rf"github\.com/{_PART}(/[^/?]+)"),
    ("profile", rf"linkedin\.com/in/{_PART}"),
    ("company", rf"linkedin\.com/company/{_PART}"),
    ("video", r"youtube\.com/watch\?(?:.*&)?v=([^&]+)"),
    ("question", rf"stackoverflow\.com/questions/\d+/{_PART}"),
    ("subreddit", r"reddit\.com/(r/[^/?]+)"),
    ("article", rf"\w+\.wikipedia\.org/wiki/{_PART}"),
    ("doc", r"docs\.google\.com/document/"),
    ("sheet", r"docs\.google\.com/spreadsheets/"),
    ("issue", rf"[^/]+\.atlassian\.net/browse/{_PART}"),
    ("local_dev", r"(?:localhost|127\.0\.0\.1)/([^/?]*)(/[^/?]+)?"),
]
_CONVENTIONS = [
    ("sign_in", rf"(?:accounts|auth|login|signin)\.|(?:[^/?]+/){{1,3}}(?:log(?:in|out)|sign[-_]?in|o?auth|sso){_END}"),
    ("dashboard", r"(?:admin|app|console|dashboard|portal)\.[^/]+/([^/?]*)"),
    ("dashboard", rf"[^/]+/(admin|console|dashboard|settings){_END}"),
    ("email", rf"mail\.|[^/]+/(?:mail|inbox){_END}"),
    ("calendar", rf"calendar\.|[^/]+/calendar{_END}"),
    ("meeting", r"(?:meet|zoom)\."),
    ("page", r"[^/]+/([^/?]*)"),
]
_SITE_RULES, _CONVENTION_RULES = (
    [(kind, re.compile(pattern, re.I)) for kind, pattern in rules] for rules in (_KNOWN_SITES, _CONVENTIONS)
)


@lru_cache(maxsize=4096)
def read_url(url: str) -> Address:
    """Classify a URL by a known site's rule, or else as a search, or else by the path names that most sites use."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return Address("", "page")
    site = (parts.hostname or "").removeprefix("www.")
    if not site:
        return Address("", "file", unquote(parts.path)) if parts.scheme in ("", "file") else Address("", "page")
    text = f"{site}/{parts.path.lstrip('/')}?{parts.query}"
    if known := _first(_SITE_RULES, site, text):
        return known
    query = parse_qs(parts.query) if parts.query else {}
    for key in ("q", "query", "search_query"):
        if words := query.get(key, [""])[0].split():
            return Address(site, "search", " ".join(words))
    return _first(_CONVENTION_RULES, site, text) or Address(site, "page")


def _first(rules: list[tuple[str, re.Pattern[str]]], site: str, text: str) -> Address | None:
    for kind, pattern in rules:
        if match := pattern.match(text):
            groups = match.groups("")
            return Address(site, kind, unquote("#".join(["".join(groups[:2]), *groups[2:]])))
    return None
