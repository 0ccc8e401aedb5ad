"""What an API's error response means for the run."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from resume.backbone import Stop
from resume.backbones.endpoint import SERVER_KEY, Endpoint
from resume.errors import Broken, Busy, Halt

# Servers agree on little but the status, and one status covers several causes, so the wording decides.
_NO_CREDIT = re.compile(
    r"insufficient[ _](quota|credit|balance|funds)|credit balance|billing_(error|hard_limit|not_active)"
    r"|spend(ing)?[ _]limit|API usage limits",
    re.I,
)
_TOO_LONG = re.compile(
    r"(prompt|input) is too long|request_too_large|context_length_exceeded|exceed_context_size"
    r"|maximum (context|model) length|exceeds? (the )?(model's |available )?context|greater than the context length",
    re.I,
)
_FILTERED = re.compile(r"content[ _](filter|policy|management policy)|invalid_prompt|(prompt|input) was flagged", re.I)
_ABOVE_RATE = re.compile(r"request too large for .* per min", re.I)
_NO_IMAGES = re.compile(r"image input is not supported|not a multimodal model|not support (image|vision)", re.I)
_WINDOW = re.compile(r"maximum context length is (\d+)")
_LONGEST = 400


def interpret(
    status: int, headers: Mapping[str, str], body: str, endpoint: Endpoint, model: str, max_tokens: int
) -> Stop | Halt | Busy | Broken:
    """A stop reason when the prompt itself was turned down, or else the error to raise."""
    detail = excerpt(body, endpoint)
    cause = f"{endpoint.url} answered {status} ({detail})."
    if status == 402 or (status < 500 and _NO_CREDIT.search(detail)):
        return Halt(f"The account has no credit or quota left: {cause} Add credit or raise its spending limit.")
    if status == 429 and _ABOVE_RATE.search(detail):
        return Halt(f"One request is above the account's rate limit: {cause} Lower max_tokens or raise the limit.")
    if status in (429, 503, 529):
        return Busy(f"The API is busy: {cause}", _retry_after(headers))
    if _NO_IMAGES.search(detail):
        return Halt(f"'{model}' takes no images: {cause} Use --observation elements, or a vision model.")
    if (window := _WINDOW.search(detail)) and int(window[1]) <= max_tokens:
        return Halt(f"max_tokens={max_tokens} leaves no room for a prompt: {cause} Add a lower :max_tokens=N.")
    if status in (400, 413, 422, 500) and _TOO_LONG.search(detail):
        return "context_full"
    if status in (400, 403, 422) and _FILTERED.search(detail):
        return "refusal"
    if status >= 500 or status in (408, 409, 425, 499) or "timed out" in detail:
        return Broken(f"The API failed: {cause}")
    return Halt(_advice(status, cause, endpoint, model))


def _advice(status: int, cause: str, endpoint: Endpoint, model: str) -> str:
    if status in (401, 403) and not endpoint.key:
        return f"The server wants a key: {cause} Set {SERVER_KEY}."
    if status == 401:
        return f"The key was refused: {cause} Check {endpoint.key_variable}."
    if status == 403:
        return f"Permission was denied: {cause} Check that the key in {endpoint.key_variable} may use '{model}'."
    if status == 404:
        address = "" if endpoint.official else f", and that {endpoint.url_source} is right (most end in /v1)"
        return f"The model '{model}' was not found: {cause} Check its name{address}."
    if status < 400 or status == 405:
        return f"There is no API at this address: {cause} Check {endpoint.url_source}."
    if status == 413:
        return f"The server limits the size of a request: {cause} Raise its limit, or add :max_edge=N."
    return f"The API rejects this request and always will: {cause} Check the name and options of '{model}'."


def excerpt(body: str, endpoint: Endpoint) -> str:
    """The gist of a response on one short line, without the key."""
    with suppress(ValueError, RecursionError, AttributeError):
        parsed = json.loads(body)
        error = parsed.get("error", parsed)
        fields = [error] if isinstance(error, str) else [error.get(name) for name in ("type", "code", "message")]
        body = ": ".join(dict.fromkeys(text for text in fields if isinstance(text, str))) or body
    # Redacted before it is shortened, so that the cut cannot leave half a key.
    shown = "".join(c if c.isprintable() else " " for c in endpoint.redact_error(body)[: 10 * _LONGEST])
    return " ".join(shown.split())[:_LONGEST] or "no message"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds. The header holds a number or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0.0)
    with suppress(KeyError, ValueError, OverflowError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0.0)
    return None
