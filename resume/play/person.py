"""A backbone that is a person at a terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from pydantic import BaseModel

from resume.backbone import Backbone, Completion, Prompt
from resume.core.action import MEANINGS, ActionType
from resume.core.text import printable
from resume.core.view import read_screens
from resume.errors import Halt, UsageError
from resume.play import commands
from resume.play.display import layout
from resume.prompts import Decision

_WELCOME = """\
You operate a graphical interface for a user. The task may already be under way, so work out where things
stand before you act. Some actions cannot be undone. The task counts only if all of it is done, nothing else
is changed, and you then declare done."""
_TARGETS = """\
N is an element's number on the current screen, or a point X,Y. Quotes round TEXT are optional:
type 4 "" empties a field, and type "text" types at the cursor."""


class Quit(Halt):
    """The person left. Their moves so far are recorded, and are replayed when they come back."""


class Person(Backbone):
    def __init__(self, guide: str, pictures: Path) -> None:
        self._guide = guide
        self._pictures = pictures
        self._welcomed = False

    def complete(self, prompt: Prompt, schema: type[BaseModel]) -> Completion:
        if not self._welcomed:
            say(self._help(_offered(schema)))
            self._welcomed = True
        say(layout(prompt, self._pictures, in_full=False))
        return Completion(text=self._decide(prompt, _offered(schema)).model_dump_json())

    def _decide(self, prompt: Prompt, offered: Sequence[ActionType]) -> Decision:
        screen, thoughts = read_screens(prompt.text)[-1], list[str]()
        while True:
            try:
                name, rest = commands.split(_read())
                if name in ("quit", "exit"):
                    raise Quit
                if name in ("help", "?"):
                    say(self._help(offered))
                elif name == "look":
                    say(layout(prompt, self._pictures, in_full=True))
                elif name == "think":
                    thoughts.append(rest)
                elif name:
                    return Decision(thought=" ".join(thoughts), action=commands.parse(name, rest, offered, screen))
            except UsageError as typo:
                say([f"{typo} No step was spent; `help` lists the commands."])

    def _help(self, offered: Sequence[ActionType]) -> list[str]:
        meanings = {commands.usage(kind): _meaning(kind) for kind in offered}
        return [
            *_WELCOME.split("\n"), *self._guide.splitlines(), "", "Each of these is one step:", *_table(meanings),
            "These are free:", *_table(commands.FREE), *_TARGETS.split("\n"),
        ]  # fmt: skip


def say(lines: Iterable[str]) -> None:
    """Print the lines with control characters escaped, so that a page's text cannot control the terminal."""
    print("\n".join(map(printable, lines)), flush=True)


def _meaning(kind: ActionType) -> str:
    return MEANINGS[kind].replace("`text`", "TEXT").replace("`to_x`, `to_y`", "X,Y")


def _table(meanings: dict[str, str]) -> list[str]:
    return [f"  {usage:<16} {meaning}" for usage, meaning in meanings.items()]


def _offered(schema: type[BaseModel]) -> tuple[ActionType, ...]:
    action = schema.model_fields["action"].annotation
    assert action
    return get_args(action.model_fields["type"].annotation)


def _read() -> str:
    try:
        return input("\n> ")
    except UnicodeDecodeError:
        raise UsageError("That line holds bytes that are not text.") from None
    except EOFError:
        raise Quit from None
