"""Putting stand-ins in the place of secrets, in text that is recorded or shown to a model."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import quote, unquote

from resume.errors import Broken, Diverged, UsageError

from .credentials import Credential

STAND_IN = r"SECRET-\d+[b-e]?"
"""The number says which secret it is, and the letter which of its encodings."""
_ENCODINGS: dict[str, Callable[[str], str]] = {
    "": str,
    "b": unquote,
    "c": lambda text: quote(unquote(text), safe=""),
    "d": lambda text: quote(text, safe=""),
    "e": lambda text: quote(unquote(text)),
}
_LONG, _RECOGNISABLE = 20, 12
"""A page may cut a secret short. One of at least `_LONG` characters is still hidden if `_RECOGNISABLE` remain."""


class Mask:
    """Replaces secrets with stand-ins such as SECRET-1, and back.

    A secret may be an ordinary word, and hiding that word everywhere would spoil a page. So unless `everywhere` is
    set, such a secret is hidden only after the text that marks it as one, as in `pass=open`.
    """

    def __init__(self, credentials: Iterable[Credential] = (), everywhere: bool = False) -> None:
        self._everywhere = everywhere
        self._numbers: dict[str, int] = {}
        self._replacements: dict[str, str] = {}
        self._originals: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None
        self.add(credentials)

    def add(self, credentials: Iterable[Credential]) -> None:
        for lead, value in credentials:
            if re.fullmatch(STAND_IN, value):
                continue
            number = self._numbers.setdefault(unquote(value), len(self._numbers) + 1)
            unmistakable = len(value) >= 16 or (len(value) >= 8 and not value.isalpha())
            alone = unmistakable or (self._everywhere and len(value) >= 4)
            for letter, encode in _ENCODINGS.items():
                stand_in, before = f"SECRET-{number}{letter}", "" if alone else encode(lead)
                self._originals.setdefault(stand_in, encode(value))
                self._replacements.setdefault(before + encode(value), before + stand_in)
        longest_first = sorted(self._replacements, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_whole, longest_first))) if longest_first else None

    def hide(self, text: str) -> str:
        if not self._pattern:
            return text
        text = self._pattern.sub(lambda found: self._replacements[found[0]], text)
        for secret, stand_in in self._replacements.items():
            if len(secret) >= _LONG and (start := text.rfind(secret[:_RECOGNISABLE])) >= 0:
                end = start + max(n for n in range(len(secret) + 1) if text.startswith(secret[:n], start))
                if text[end : end + 1] in ("", "…", '"') and re.fullmatch(STAND_IN, stand_in):
                    text = text[:start] + stand_in + text[end:]
        return text

    def reveal(self, text: str) -> str:
        return re.sub(STAND_IN, lambda found: self._originals.get(found[0], found[0]), text)

    def blank(self, text: str) -> str:
        """The text with every secret replaced by the same word, so that texts that differ only in secrets are equal."""
        return re.sub(STAND_IN, "SECRET", self.hide(text)) if self._pattern else text

    @contextmanager
    def over_errors(self) -> Iterator[None]:
        try:
            yield
        except (Broken, Diverged, UsageError) as error:
            error.args = (self.hide(str(error)),)
            raise error from None


def _whole(text: str) -> str:
    """A pattern for the text. A short one must not be found within a longer word."""
    return re.escape(text) if len(text) >= 8 else rf"(?:(?<![^\W_])|(?<=%\w\w)){re.escape(text)}(?![^\W_])"
