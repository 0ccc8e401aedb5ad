"""The tables that hold a load: how they are drawn, and how a solver reads them back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from resume.core.task import Role
from resume.reference.mind import Mind

from ...lines import Line
from ..pages import Table

BETWEEN_CELLS = " | "
"""An element list gives a table's row as one text, with this between the cells."""
_QUOTED = re.compile(r'^"(.*)"$', re.M)
_CHARS_ACROSS = 56
"""About as many characters as fit side by side in the cells of one row."""


@dataclass(frozen=True)
class Column:
    """Each cell states a fact about the entry's key. Columns with the same `subject` give versions of one fact."""

    heading: str
    subject: str = ""
    """The name of the fact, with `{key}`. It is empty for a column that is of no use to the task."""
    question: str = ""
    role: Role = "bindings"

    @cached_property
    def line(self) -> Line:
        return Line("", self.role, self.subject)

    def value(self, cell: str) -> str:
        """A failed attempt has no value: its cell only gives the reason."""
        return "" if self.role == "failed_attempts" else cell

    def headed(self, heading: str) -> "Column":
        return Column(heading, self.subject, self.question, self.role)

    def recall(self, mind: Mind, key: str) -> str:
        """The solver gives up if it lacks the value, since a wrong one cannot be taken back."""
        value = self.line.recall(mind, key)
        if value is None:
            mind.give_up(f"I do not have the {self.subject.format(key=key)}, and no page shows it any more.")
        return value


class Sheet:
    """A kind of table, known by its headings. An entry is a key, followed by a cell for each column."""

    def __init__(self, key: str, *columns: Column) -> None:
        self.columns = columns
        self.head = (key, *(column.heading for column in columns))

    def table(self, entries: Sequence[Sequence[str]]) -> Table:
        """Several entries share a row, because a screen lists only so many elements and each row is one."""
        across = min(len(entries), max(_CHARS_ACROSS // len("".join(entries[0])), 1), 6 // len(self.head))
        rows = [[cell for entry in entries[n : n + across] for cell in entry] for n in range(0, len(entries), across)]
        return Table(self.head * across, rows)

    def read(self, texts: Sequence[str], sheets: Sequence["Sheet"]) -> Iterator[tuple[Column, str, str]]:
        """The column, the key and the value of each fact in the rows that stand under this sheet's headings."""
        width, under = len(self.head), None
        for cells in (text.split(BETWEEN_CELLS) for text in texts if BETWEEN_CELLS in text):
            if heading := next((each for each in sheets if each.head == tuple(cells[: len(each.head)])), None):
                under = heading
            if heading or under is not self or len(cells) % width:
                continue
            for start in range(0, len(cells), width):
                for column, cell in zip(self.columns, cells[start + 1 : start + width], strict=False):
                    if column.subject:
                        yield column, cells[start], column.value(cell)


def study(mind: Mind, sheets: Sequence[Sheet]) -> None:
    """Learn every entry that the prompt shows. Of two sheets that give the same fact, the later corrects the earlier.

    A value that the solver already has gives way only to the current screen, or to a screen that is known to be newer.
    An old screen in a note or in the history therefore never undoes a correction.
    """
    versions: dict[tuple[Line, str], dict[str, bool]] = {}
    # A note may keep a page's lines, each in quotes, without the screen round them.
    sources = [_QUOTED.findall(mind.text), *([each.name for each in screen.elements] for screen in mind.screens)]
    for sheet in sheets:
        for texts in sources:
            for column, key, value in sheet.read(texts, sheets):
                versions.setdefault((column.line, key), {})[value] = texts is sources[-1]
    for (line, key), values in versions.items():
        *older, latest = values
        if values[latest] or line.recall(mind, key) in (None, *older):
            line.learn(mind, key, latest)
