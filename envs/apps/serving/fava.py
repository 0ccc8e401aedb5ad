"""Fava, on one Beancount file."""

import io
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from fava.application import create_app
from more_itertools import collapse

from ..fava import FILE, HEAD, JOURNAL
from .bank import with_bank
from .parent import Start
from .server import warm_up

# Fava shows its file's path, and hashes it into each entry's address. This one is the same in every episode.
_PATH = f"/proc/self/cwd/{FILE}"
_SAMPLE = """option "title" "Books"
2025-01-01 open Assets:Bank
2025-01-01 open Equity:Opening
2025-01-01 * "Sample"
  Assets:Bank  1.00 EUR
  Equity:Opening
"""
_REACHES_OUT = re.compile(
    r'(?:plugin|include|option|custom)\s*"|\d\s*document\b|\b(?:plugin|include|option|custom)\s*$'
)
# Beancount's parser dies of a segmentation fault when it divides by zero, which brackets can hide.
_MAY_DIVIDE_BY_ZERO = re.compile(r"[\d.)]\s*/[-+\s]*(?:\(|[0.,]+(?![\d.,]))")
_REFUSAL = b'{"error": "These books take no plugin, include, option, custom or document, nor a division by zero."}'


def load(folder: Path) -> Start:
    (folder / FILE).write_text(_SAMPLE)
    app = create_app([_PATH], poll_watcher=True)
    ledgers = app.config["LEDGERS"]
    app.config["LEDGERS"] = type(ledgers)(app, poll_watcher=True)
    warm_up(app, JOURNAL, "/books/api/journal_page?page=1&order=desc", "/books/api/ledger_data", "/static/app.js")
    app.config["LEDGERS"] = ledgers  # these have not read the file yet, so each fork will read its episode's

    def guarded(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        """A ledger can run code and open any file, and what an agent types must do neither."""
        body = request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
        if any(_reaches_out(text) or _MAY_DIVIDE_BY_ZERO.search(text) for text in _texts(body)):
            respond("403 Forbidden", [("Content-Type", "application/json")])
            return [_REFUSAL]
        return with_bank(app)({**request, "wsgi.input": io.BytesIO(body)}, respond)

    def start(data: Path, port: int, settings: Any) -> WSGIApplication:
        (data / FILE).write_text(settings["text"], "utf-8")
        return guarded

    return start


def _reaches_out(text: str) -> bool:
    """Whether the text could run code or open a file. Our own options are allowed: the editor sends the whole file."""
    own = HEAD.splitlines()
    return _REACHES_OUT.search("\n".join(line for line in text.split("\n") if line not in own)) is not None


def _texts(body: bytes) -> list[str]:
    """Every key and string in a JSON body, at any depth."""
    try:
        return [value for value in collapse(json.loads(body, object_pairs_hook=list)) if isinstance(value, str)]
    except ValueError:
        return []
