"""Results as tables of plain text with their caveats, for the terminal, Markdown, LaTeX and HTML to set."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from resume.analysis.intervals import FEW_TEMPLATES
from resume.analysis.leaderboard import Row
from resume.analysis.pairs import Group, Grouped

R = TypeVar("R", bound=Grouped)
EMPTY = "–"


@dataclass(frozen=True)
class Table:
    """The first column holds names. Elsewhere a newline marks where a narrow layout may break a cell."""

    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    """How to read it."""
    caveats: list[str] = field(default_factory=list)
    """What must go wherever its numbers go."""


def by_group(results: Iterable[R]) -> dict[Group, list[R]]:
    groups: dict[Group, list[R]] = {}
    for result in results:
        groups.setdefault(result.group, []).append(result)
    return groups


def describe(group: Group) -> str:
    parts = (f"{group.env} with {group.backbone}", group.condition, group.progress and f"cuts by {group.progress}")
    return ", ".join(filter(None, parts))


def caveats(group: Group) -> list[str]:
    """What any table or figure of this group's numbers must say."""
    said = []
    if group.scripted:
        said.append(
            "The reference backbone is scripted. These numbers calibrate the instrument and say nothing about "
            "language models or the published methods."
        )
    if group.note_only:
        said.append(
            "With context=note-only a wipe has no history to take away, so the ratio is trivial. "
            "Compare absolute success."
        )
    return said


def number(value: float | None, form: str = "z.2f") -> str:
    return EMPTY if value is None else format(value, form)


def interval(low: float | None, high: float | None, form: str = "z.2f") -> str:
    return EMPTY if low is None or high is None else f"[{low:{form}}, {high:{form}}]"


def estimate(value: float | None, low: float | None, high: float | None, form: str = "z.2f") -> str:
    return EMPTY if value is None else f"{value:{form}} {interval(low, high, form)}"


def leaderboard_tables(rows: Iterable[Row]) -> list[Table]:
    """For each group: the ranking over all cuts, then each cut, then the differences and the cost of resuming."""
    tables = []
    for group, members in by_group(rows).items():
        pooled = [row for row in members if row.cut == "all"]
        if group.note_only:
            pooled.sort(key=lambda row: -(row.wipe_sr or 0))
        else:
            pooled.sort(key=lambda row: (row.rank is None, row.rank, -(row.resumability or 0)))
        tables += [_ranking(group, pooled, members), *_by_cut(group, pooled, members), *_details(group, pooled)]
    return tables


def _ranking(group: Group, pooled: list[Row], members: list[Row]) -> Table:
    ratio: dict[str, Callable[[Row], str]] = {
        "Rank": lambda row: number(row.rank, "d"),
        "Resumability": lambda row: number(row.resumability),
        "95% interval": lambda row: interval(row.ci_low, row.ci_high),
    }
    rates: dict[str, Callable[[Row], str]] = {
        "Control": lambda row: number(row.control_sr),
        "Wipe": lambda row: number(row.wipe_sr),
    }
    counts: dict[str, Callable[[Row], str]] = {
        "Tasks": lambda row: str(row.tasks),
        "Errors": lambda row: str(row.errors),
    }
    if group.note_only:
        del ratio["Rank"]
    columns = (rates | ratio if group.note_only else ratio | rates) | counts
    rate = "mean partial score" if pooled[0].outcome == "score" else "success rate"
    notes = [f"Resumability = {rate} after a wipe ÷ the control's, over all cuts."]
    if len(pooled) > 1 and not group.note_only:
        notes.append("Rank = 1 + the formats shown to be better (paired, Holm's correction).")
    return Table(
        f"Leaderboard: {describe(group)}",
        ["Format", *columns],
        [[row.memory, *(cell(row) for cell in columns.values())] for row in pooled],
        notes + _warnings(pooled, members),
        caveats(group),
    )


def _warnings(pooled: list[Row], members: list[Row]) -> list[str]:
    notes = [f"{row.memory} has no resumability: {row.reason}." for row in pooled if row.reason]
    empty = {row.memory for row in pooled if row.reason}
    notes += [
        f"{row.memory} has no resumability at {row.cut}%: {row.reason}."
        for row in members
        if row.reason and row.memory not in empty
    ]
    if any(row.errors for row in pooled):
        notes.append("Errors are episodes in which a browser, device, API or plug-in broke; their pairs are left out.")
    templates = min((row.templates for row in pooled if row.resumability is not None), default=FEW_TEMPLATES)
    if templates == 1:
        notes.append("With one template, an interval describes that template alone.")
    elif templates < FEW_TEMPLATES:
        notes.append(f"With only {templates} templates, intervals are wide and rough.")
    return notes


def _by_cut(group: Group, pooled: list[Row], members: list[Row]) -> list[Table]:
    cuts = sorted({row.cut for row in members if isinstance(row.cut, int)})
    if len(cuts) < 2:
        return []
    cells = {
        (row.memory, row.cut): estimate(row.wipe_sr, row.wipe_low, row.wipe_high)
        if group.note_only
        else estimate(row.resumability, row.ci_low, row.ci_high)
        for row in members
    }
    return [
        Table(
            f"{'Success after a wipe' if group.note_only else 'Resumability'} by cut: {describe(group)}",
            ["Format", *(f"{cut}%" for cut in cuts)],
            [[row.memory, *(cells.get((row.memory, cut), EMPTY) for cut in cuts)] for row in pooled],
            caveats=caveats(group),
        )
    ]


def _details(group: Group, pooled: list[Row]) -> list[Table]:
    differences: dict[str, Callable[[Row], str]] = {
        "Wipe − control": lambda row: estimate(row.difference, row.difference_low, row.difference_high, "+z.2f"),
        "Note lift": lambda row: estimate(row.note_lift, row.note_lift_low, row.note_lift_high, "+z.2f"),
        "Blank": lambda row: number(row.blank_sr),
        "Sham": lambda row: number(row.sham_sr),
    }
    costs: dict[str, Callable[[Row], str]] = {
        "Reached": lambda row: EMPTY if row.reached is None else f"{row.reached}/{row.pairs}",
        "Extra\nsteps": lambda row: number(row.extra_steps, "+z.1f"),
        "Extra\ntokens": lambda row: number(row.extra_tokens, "+z,.0f"),
        "Note\nchars": lambda row: number(row.note_chars, ",.0f"),
        "Note\nscreens": lambda row: number(row.note_screens or None, ".1f"),
        "Note\ncrops": lambda row: number(row.note_images or None, ".1f"),
        "Cost ($)": lambda row: number(row.cost, ",.2f"),
    }
    tables = []
    for title, columns in (("Paired differences", differences), ("Cost of resuming", costs)):
        filled = {name: cell for name, cell in columns.items() if any(cell(row) != EMPTY for row in pooled)}
        if filled:
            cells = [[row.memory, *(cell(row) for cell in filled.values())] for row in pooled]
            tables.append(Table(f"{title}: {describe(group)}", ["Format", *filled], cells, caveats=caveats(group)))
    return tables


def printable(text: str) -> str:
    """Control characters in a name would move the cursor or break a row, so they are spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def trailing_caveats(tables: Sequence[Table]) -> list[list[str]]:
    """For tables read together: each caveat once, under the last of a run of tables that it concerns."""
    following = [*(table.caveats for table in tables[1:]), []]
    return [[c for c in table.caveats if c not in after] for table, after in zip(tables, following, strict=False)]
