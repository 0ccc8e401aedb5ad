"""Small pieces of wording that several formats share."""

import re

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


def without_start(text: str) -> str:
    """The text without its first sentence. A lone sentence loses its first tenth."""
    end = _SENTENCE_END.search(text)
    return text[end.end() if end else len(text) // 10 + 1 :]


def one_line(text: str) -> str:
    return " ".join(text.strip().splitlines())


def span(first: int, last: int) -> str:
    return f"Step {last}" if first == last else f"Steps {first}-{last}"
