"""A stand-in for a bank, in front of Fava. It gets each payment that is saved as cleared, and may reject it."""

import io
import json
import re
from collections.abc import Iterable
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from ..records import REFERENCE
from ..refusals import refuse

_SAVES = ("/api/source", "/api/source_slice")
"""Where Fava's two editors send their text: that of the whole file, and that of one entry."""
_CLEARED = re.compile(rf"(?m)^\d[\d/-]+[ \t]*(?:\*|txn).*?({REFERENCE})")


def with_bank(app: WSGIApplication) -> WSGIApplication:
    """A save with a rejected payment in it never reaches Fava, whose page then shows the message as a toast."""

    def banked(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        if request["REQUEST_METHOD"] != "PUT" or not request["PATH_INFO"].endswith(_SAVES):
            return app(request, respond)
        body = request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
        cleared = dict.fromkeys(_CLEARED.findall(json.loads(body)["source"]))
        if messages := [message for payment in cleared if (message := refuse(Path.cwd(), payment))]:
            respond("403 Forbidden", [("Content-Type", "application/json")])
            return [json.dumps({"error": " ".join(messages)}).encode()]
        return app({**request, "wsgi.input": io.BytesIO(body)}, respond)

    return banked
