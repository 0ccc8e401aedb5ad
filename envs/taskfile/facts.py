"""Reading the `facts` of a user's task. No error quotes a fact's value, since that may be a secret."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo

from resume.core.facts import YES
from resume.core.screen import Frozen
from resume.core.task import ROLES, Role
from resume.errors import unknown

MAX_FACTS = 100
MAX_CHARS = 500
"""The longest text under any key of a fact."""
MAX_ITEMS = 20
"""The most `earlier` values, and the most `about` words, of one fact."""
_KEYS = ("name", "role", "question", "value", "earlier", "about", "shown", "from", "until")
_EVENTS = ("progress", "failed_attempts")
"""A fact of these roles may have no value, and then says only that something has happened."""


class StatedFact(Frozen):
    """A fact as the file states it, with the rule for when it is needed."""

    name: str
    role: Role
    question: str
    value: str
    earlier: tuple[str, ...] = ()
    about: tuple[str, ...] = ()
    shown: str = ""
    """The text by which a screen gives the fact, if that is not its value."""
    since: str = ""
    """The milestone under the key `from`."""
    until: str = ""

    @property
    def sign(self) -> str:
        """The text to look for on each screen. It is empty if no screen gives the fact."""
        return self.shown or ("" if self.value == YES else self.value)


def shows(text: str, sign: str) -> bool:
    """Whether the text has the sign, in any case and spacing, and not as part of a longer word or number."""
    sign = _plain(sign)
    # Only Latin letters and digits make a word longer, because some scripts put no spaces between words.
    start = r"(?<![a-z\d])" * bool(re.match(r"[a-z\d]", sign)) + r"(?<!\d[.,])" * sign[0].isdigit()
    end = r"(?![a-z\d])" * bool(re.match(r"[a-z\d]", sign[-1])) + r"(?![.,]\d)" * sign[-1].isdigit()
    return re.search(start + re.escape(sign) + end, _plain(text)) is not None


def _facts(given: Any, info: ValidationInfo) -> tuple[StatedFact, ...]:
    """Facts are written under their names, as checks are, or as a list in which each has a `name`, as tasks are."""
    if isinstance(given, dict):
        entries = list(given.items())
    elif isinstance(given, list):
        entries = [("", entry) for entry in given]
    else:
        raise ValueError("write each fact's name, and indented below it, its role, question and value")
    if len(entries) > MAX_FACTS:
        raise ValueError(f"a task may have {MAX_FACTS} facts, and this one has {len(entries)}")
    facts: dict[str, StatedFact] = {}
    for number, (name, entry) in enumerate(entries, 1):
        try:
            keys = _keys(entry)
            name = _text("name", keys.get("name", name))
            if name in facts:
                raise ValueError("another fact has the same name; rename one")
            facts[name] = _fact(name, keys, info.data.get("milestones", ()))
        except ValueError as error:
            raise ValueError(f"fact {repr(name[:60]) if name else number}: {error}") from None
    return tuple(facts.values())


def _keys(entry: Any) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise ValueError("it needs keys of its own: write 'role:', 'question:' and 'value:' indented below it")
    keys = {key.strip().lower(): value for key, value in entry.items()}
    if len(keys) < len(entry):
        raise ValueError("a key is given twice, in different cases; keep one")
    return keys


def _fact(name: str, keys: dict[str, Any], milestones: Collection[str]) -> StatedFact:
    for key in (key for key in keys if key not in _KEYS):
        if keys[key] is None:  # Between braces, YAML takes what follows a comma for the next key.
            raise ValueError("it has an unknown key with no value; between braces, put text with a comma in quotes")
        raise ValueError(_not_among("key", key, _KEYS))
    given = {key: value for key, value in keys.items() if value is not None}
    texts = {key: _text(key, value) for key, value in given.items() if key not in ("earlier", "about")}
    role = re.sub(r"[\s-]+", "_", _text("role", given.get("role", "")).lower())
    if role not in ROLES:
        raise ValueError(_not_among("role", role, ROLES))
    if role in _EVENTS and texts.get("value", YES).lower() in (YES, "true"):
        texts["value"] = YES
    if "value" not in texts:
        raise ValueError(f"'value' is missing, and the role {role} needs one; put a value that starts with # in quotes")
    about = given.get("about", [])
    fact = StatedFact(
        name=name, role=role, question=_text("question", given.get("question", "")), value=texts["value"],
        earlier=_several("earlier", given.get("earlier", [])),
        about=_several("about", re.split("[,;]", about.strip(",; ")) if isinstance(about, str) else about),
        shown=texts.get("shown", ""), since=texts.get("from", ""), until=texts.get("until", ""),
    )  # fmt: skip
    _check(fact, milestones)
    return fact


def _check(fact: StatedFact, milestones: Collection[str]) -> None:
    for key, milestone in (("from", fact.since), ("until", fact.until)):
        if milestone and not milestones:
            raise ValueError(f"'{key}' must name a milestone, and the task has none")
        if milestone and milestone not in milestones:
            raise ValueError(_not_among("milestone", milestone, milestones))
    if fact.since and fact.since == fact.until:
        raise ValueError("'from' and 'until' name the same milestone, so it would never be needed")
    if not (fact.sign or fact.since):
        raise ValueError("it has no value for a screen to show; add 'from: MILESTONE' or 'shown: TEXT ON THE SCREEN'")
    if fact.value != YES and shows(fact.question, fact.value):
        raise ValueError("its question gives its value away; reword the question")
    if fact.value in fact.earlier:
        raise ValueError("its value is also among its 'earlier' values; remove it there")


def _several(key: str, given: Any) -> tuple[str, ...]:
    items = given if isinstance(given, list) else [given]
    if len(items) > MAX_ITEMS:
        raise ValueError(f"'{key}' may list {MAX_ITEMS} items, and it lists {len(items)}")
    return tuple(_text(key, item) for item in items)


def _text(key: str, given: Any) -> str:
    if not isinstance(given, str):
        raise ValueError(f"'{key}' must be text; put it in quotes if it has brackets, braces or a colon")
    if not (text := " ".join(unicodedata.normalize("NFC", given).strip().splitlines())):
        raise ValueError(f"'{key}' is missing or blank")
    if len(text) > MAX_CHARS:
        raise ValueError(f"'{key}' may have {MAX_CHARS} characters, and it has {len(text):,}")
    return text


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _not_among(kind: str, name: str, known: Iterable[str]) -> str:
    return str(unknown(kind, name, known)).replace("Unknown", "unknown", 1)


StatedFacts = Annotated[tuple[StatedFact, ...], BeforeValidator(_facts)]
