"""Small things that are done to text in many places."""

import hashlib
import json


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Escape control characters, which would otherwise move the terminal's cursor or break a table's row."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
