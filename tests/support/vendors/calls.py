"""A request in either protocol, and a response to it."""

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import NamedTuple

from resume.backbone import Prompt, Usage
from resume.core.screen import Image


class Raw(NamedTuple):
    """A response exactly as given. A body that is not text is sent as JSON."""

    status: int
    body: object
    headers: dict | None = None


@dataclass
class Call:
    number: int
    """Counted from 1."""
    protocol: str
    key: str
    body: dict
    headers: dict
    fault: str | Raw | None = None
    status: int | None = None
    usage: Usage | None = None
    """Set once a reply has gone to a client that was still there."""

    def blocks(self, role):
        """The content blocks of the `system` prompt or the `user` message."""
        contents = [message["content"] for message in self.body["messages"] if message["role"] == role]
        if role == "system" and "system" in self.body:
            contents.append(self.body["system"])
        lists = ([{"type": "text", "text": c}] if isinstance(c, str) else c for c in contents)
        return [block for blocks in lists for block in blocks]

    @property
    def content(self):
        return self.blocks("system") + self.blocks("user")

    @property
    def prompt(self):
        system = "\n".join(block["text"] for block in self.blocks("system"))
        return Prompt(system=system, parts=tuple(map(part_of, self.blocks("user"))))

    @property
    def schema(self):
        anthropic = self.body.get("output_config", {}).get("format", {})
        return (anthropic or self.body.get("response_format", {}).get("json_schema", {})).get("schema")

    @property
    def digest(self):
        return hashlib.sha256(json.dumps(self.body, sort_keys=True).encode()).hexdigest()


def part_of(block):
    if block["type"] == "text":
        return block["text"]
    data = block["source"]["data"] if block["type"] == "image" else block["image_url"]["url"].partition(",")[2]
    return Image(png=base64.b64decode(data, validate=True))
