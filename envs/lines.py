"""The sentences that apps print, and how the reference agent turns them into facts."""

import re
from dataclasses import dataclass
from functools import cache

from resume.core.task import Role
from resume.reference.mind import Mind

_WORDS = r'[^"`|\n]+?'


@dataclass(frozen=True)
class Line:
    """Wording with the optional slots `{key}` and `{value}`; in a table row, `{_}` skips a cell.

    A solver that sees it learns a fact of `role` about `subject`, which may use `{key}`.
    """

    text: str
    role: Role
    subject: str

    def say(self, key: str = "", value: str = "") -> str:
        return self.text.format(key=key, value=value)

    def harvest(self, mind: Mind) -> None:
        """Learn this line's facts from the prompt's screens. The first value is kept, as their order is not known."""
        for match in mind.seen(_pattern(self.text)):
            slots = match.groupdict()
            if not self.known(mind, slots.get("key", "")):
                self.learn(mind, slots.get("key", ""), slots.get("value", ""))

    def learn(self, mind: Mind, key: str = "", value: str = "") -> None:
        mind.learn(self.role, self.subject.format(key=key), value)

    def recall(self, mind: Mind, key: str = "") -> str | None:
        return mind.recall(self.role, self.subject.format(key=key))

    def known(self, mind: Mind, key: str = "") -> bool:
        return self.recall(mind, key) is not None

    def facts(self, mind: Mind) -> dict[str, str]:
        """Every value known, by key, in the order of the keys."""
        before, _, after = self.subject.partition("{key}")
        return {
            subject.removeprefix(before).removesuffix(after): fact.value
            for (role, subject), fact in sorted(mind.facts.items())
            if role == self.role and subject.startswith(before) and subject.endswith(after)
        }


@cache
def _pattern(text: str) -> str:
    # A slot at the start or the end has no wording to bound it, so the quotes around an element's text do that.
    pattern = '(?<=")' * text.startswith("{") + re.escape(text) + '(?=")' * text.endswith("}")
    for slot in ("key", "value"):
        pattern = pattern.replace(rf"\{{{slot}\}}", f"(?P<{slot}>{_WORDS})")
    return pattern.replace(r"\{_\}", _WORDS)
