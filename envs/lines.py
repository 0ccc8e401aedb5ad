"""The sentences that apps print, and how the reference agent turns them into facts."""

import re
from dataclasses import dataclass
from functools import cache

from resume.core.task import Role
from resume.reference.mind import Mind

_WORDS = r'[^"`|\n]+?'


@dataclass(frozen=True)
class Line:
    """One sentence that an app prints. The app, the solver and the task's facts share it, so they cannot disagree.

    `text` may have the slots `{key}`, for the thing that it speaks of, and `{value}`, for what it says of that thing.
    In a table row, `{_}` stands for a cell that does not matter. A solver that sees the sentence learns a fact of
    `role`, whose name is `subject` with its `{key}` filled in.
    """

    text: str
    role: Role
    subject: str

    def say(self, key: str = "", value: str = "") -> str:
        return self.text.format(key=key, value=value)

    def harvest(self, mind: Mind) -> None:
        """Learn a fact from each place where the prompt shows this line.

        A value that is already known is never replaced, because a screen in a note may be older than the fact.
        """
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
        """Every value that the solver knows for this line, sorted by key."""
        before, _, after = self.subject.partition("{key}")
        return {
            subject.removeprefix(before).removesuffix(after): fact.value
            for (role, subject), fact in sorted(mind.facts.items())
            if role == self.role and subject.startswith(before) and subject.endswith(after)
        }


@cache
def _pattern(text: str) -> str:
    # A slot at either end of the text has no wording beside it to end the match. A prompt puts each element's text in
    # quotes, so the pattern looks for those instead.
    pattern = '(?<=")' * text.startswith("{") + re.escape(text) + '(?=")' * text.endswith("}")
    for slot in ("key", "value"):
        pattern = pattern.replace(rf"\{{{slot}\}}", f"(?P<{slot}>{_WORDS})")
    return pattern.replace(r"\{_\}", _WORDS)
