"""Ablations, the curve of extra steps and the verdicts, as tables of plain text."""

from collections.abc import Iterable, Sequence

from resume.analysis.ablation import MODES, Ablated, Effect, Excess, effects, fingerprints
from resume.analysis.comparisons import control_tables, variant_tables
from resume.analysis.leaderboard import Row
from resume.analysis.overhead import Allowance, allowances
from resume.analysis.tables import (
    EMPTY,
    Table,
    by_group,
    caveats,
    describe,
    estimate,
    interval,
    leaderboard_tables,
    number,
)
from resume.analysis.verdicts import Verdict, verdicts
from resume.records import Episode
from resume.study import Published

ALLOWED = (0, 1, 2, 5, 10, 20)
ACROSS = 4
"""Modes run down a table and fields across, as many as fit in 80 columns."""


def headline_tables(rows: Sequence[Row], episodes: Sequence[Episode], published: Sequence[Published]) -> list[Table]:
    """What a run prints. Where only controls ran, their success stands in for a leaderboard."""
    wiped = {row.group for row in rows if row.cut != "all"}
    ranked = leaderboard_tables(row for row in rows if row.group in wiped)
    return [*ranked, *variant_tables(episodes), *control_tables(episodes, published)]


def finding_tables(episodes: Sequence[Episode]) -> list[Table]:
    """Everything beyond the leaderboard that these episodes show."""
    return [*allowance_tables(allowances(episodes)), *ablation_tables(episodes), *verdict_tables(verdicts(episodes))]


def ablation_tables(episodes: Sequence[Episode]) -> list[Table]:
    return [*effect_tables(effects(episodes)), *fingerprint_tables(fingerprints(episodes))]


def _row_name(result: Ablated) -> str:
    return result.field + (" (placebo)" if result.arm == "placebo" else "")


def effect_tables(results: Iterable[Effect]) -> list[Table]:
    """One for each format."""
    tables = []
    for group, members in by_group(results).items():
        for memory in dict.fromkeys(e.memory for e in members):
            own = [e for e in members if e.memory == memory]
            rows = [
                [
                    _row_name(e),
                    "all" if e.cut == "all" else f"{e.cut}%",
                    number(e.wipe_sr),
                    number(e.ablated_sr),
                    e.reason or estimate(e.effect, e.ci_low, e.ci_high, "+z.2f"),
                    number(e.residue, ".0%"),
                ]
                for e in own
            ]
            notes = [
                "Effect = success without the field − success after the unablated wipe.",
                "Residue = the removed entries whose content is still elsewhere in the note.",
                *_errors(e for e in own if e.cut == "all"),
            ]
            header = ["Field", "Cut", "Wipe", "Ablated", "Effect [95%]", "Residue"]
            tables.append(Table(f"Fields of {memory}: {describe(group)}", header, rows, notes, caveats(group)))
    return tables


def fingerprint_tables(matrix: Iterable[Excess]) -> list[Table]:
    """One for each format and arm, over all cuts, in points. Each interval is on the line below its excess."""
    tables = []
    for group, members in by_group(cell for cell in matrix if cell.cut == "all").items():
        subjects: dict[str, dict[str, list[Excess]]] = {}
        for cell in members:
            subject = f"{'Placebo fingerprints' if cell.arm == 'placebo' else 'Fingerprints'} of {cell.memory}"
            subjects.setdefault(subject, {}).setdefault(cell.field, []).append(cell)
        for subject, fields in sorted(subjects.items()):
            notes = ["Points by which a primary cause of failure exceeds the unablated wipe's [95%]."]
            notes += _gaps(fields) + _errors(cells[0] for cells in fields.values())
            names = [name for name, cells in fields.items() if any(cell.excess is not None for cell in cells)]
            parts = [names[start : start + ACROSS] for start in range(0, len(names), ACROSS)] or [[]]
            for part in parts:
                rows = [[mode, *(_points(fields[name][i]) for name in part)] for i, mode in enumerate(MODES) if part]
                title, said = f"{subject}: {describe(group)}", notes if part is parts[-1] else []
                tables.append(Table(title, ["Failure mode", *part], rows, said, caveats(group)))
    return tables


def allowance_tables(points: Iterable[Allowance]) -> list[Table]:
    tables = []
    for group, members in by_group(point for point in points if point.cut == "all").items():
        rows = []
        for memory in dict.fromkeys(point.memory for point in members):
            curve = [point for point in members if point.memory == memory]
            shares = [max(point.success for point in curve if point.extra_steps <= allowed) for allowed in ALLOWED]
            rows.append([memory, *map(number, shares), number(curve[-1].success)])
        header = ["Format", *(f"+{allowed}" for allowed in ALLOWED), "Any"]
        notes = ["Of the wipes whose control succeeded, those that did within so many more steps."]
        tables.append(Table(f"Success by extra steps allowed: {describe(group)}", header, rows, notes, caveats(group)))
    return tables


def verdict_tables(results: Iterable[Verdict]) -> list[Table]:
    """Sentences, not a grid."""
    tables = []
    for group, members in by_group(results).items():
        notes = [f"{n}. {v.statement}: {v.wording}. {v.evidence}" for n, v in enumerate(members, 1)]
        if group.scripted:
            notes = ["Runs on the reference backbone get no verdict."]
        tables.append(Table(f"Claims: {describe(group)}", [], [], notes, caveats(group)))
    return tables


def _points(cell: Excess) -> str:
    if cell.excess is None or cell.ci_low is None or cell.ci_high is None:
        return EMPTY
    return f"{100 * cell.excess:+z.0f}\n{interval(100 * cell.ci_low, 100 * cell.ci_high, '+z.0f')}"


def _gaps(fields: dict[str, list[Excess]]) -> list[str]:
    notes = []
    for name, cells in fields.items():
        if all(cell.reason for cell in cells):
            notes.append(f"{name}: {cells[0].reason}.")
        else:
            notes += [f"{cell.mode}: {cell.reason}." for cell in cells if cell.reason]
    return list(dict.fromkeys(notes))


def _errors(results: Iterable[Ablated]) -> list[str]:
    counts = ", ".join(f"{_row_name(result)} {result.errors}" for result in results if result.errors)
    return [f"Error episodes, left out with their pairs: {counts}."] if counts else []
