"""Ablations, the curve of extra steps and the verdicts, as tables of plain text."""

from collections.abc import Iterable

from resume.analysis.ablation import MODES, Ablated, Effect, Excess, effects, fingerprints
from resume.analysis.dataset import Dataset
from resume.analysis.overhead import Allowance, allowances
from resume.analysis.verdicts import Verdict, verdicts
from resume.report.tables import Table, by_group, estimate, in_points, number, table_of

RESIDUE = "Residue = the removed entries whose content is still elsewhere in the note."
ALLOWED = (0, 1, 2, 5, 10, 20)
ACROSS = 4
"""The most fields that one fingerprint table shows side by side, so that it fits in 80 columns."""


def finding_tables(data: Dataset) -> list[Table]:
    """Everything beyond the leaderboard that these episodes show."""
    curves, claims = allowance_tables(allowances(data.episodes)), verdict_tables(verdicts(data.episodes, data.outcome))
    return [table.warning(data.caveats) for table in (*curves, *_ablations(data), *claims)]


def ablation_tables(data: Dataset) -> list[Table]:
    """Each field's effect, then the field × failure-mode matrix. Nothing if nothing was ablated."""
    return [table.warning(data.caveats) for table in _ablations(data)]


def _ablations(data: Dataset) -> list[Table]:
    return [*effect_tables(effects(data.episodes, data.outcome)), *fingerprint_tables(fingerprints(data.episodes))]


def effect_tables(results: Iterable[Effect]) -> list[Table]:
    """One table for each format, with the effect of deleting each field at each cut."""
    tables = []
    for group, members in by_group(results).items():
        for memory in dict.fromkeys(e.memory for e in members):
            own = [e for e in members if e.memory == memory]
            rows = [
                [
                    e.name,
                    "all" if e.cut == "all" else f"{e.cut}%",
                    number(e.wipe_sr),
                    number(e.ablated_sr),
                    e.reason or estimate(e.effect, e.ci_low, e.ci_high, "+z.2f"),
                    number(e.residue, ".0%"),
                ]
                for e in own
            ]
            outcome = own[0].outcome
            notes = [
                f"Effect = {outcome} without the field − {outcome} after the unablated wipe.",
                RESIDUE,
                *_errors(e for e in own if e.cut == "all"),
            ]
            header = ["Field", "Cut", "Wipe", "Ablated", "Effect [95%]", "Residue"]
            tables.append(table_of(group, outcome, f"Fields of {memory}", header, rows, notes))
    return tables


def fingerprint_tables(matrix: Iterable[Excess]) -> list[Table]:
    """One table for each format and arm, over all cuts, in points. Each interval is on the line below its excess."""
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
                columns = [[in_points(c.excess, c.ci_low, c.ci_high) for c in fields[name]] for name in part]
                rows = [list(row) for row in zip(MODES, *columns, strict=True) if part]
                said = notes if part is parts[-1] else []
                tables.append(table_of(group, "success", subject, ["Failure mode", *part], rows, said))
    return tables


def allowance_tables(curves: Iterable[Allowance]) -> list[Table]:
    tables = []
    for group, members in by_group(point for point in curves if point.cut == "all").items():
        rows = []
        for memory in dict.fromkeys(point.memory for point in members):
            curve = [point for point in members if point.memory == memory]
            shares = [max(point.success for point in curve if point.extra_steps <= allowed) for allowed in ALLOWED]
            rows.append([memory, *map(number, shares), number(curve[-1].success), str(curve[0].pairs)])
        header = ["Format", *(f"+{allowed}" for allowed in ALLOWED), "Any", "Wipes"]
        notes = ["Of the wipes whose control succeeded, those that did within so many more steps."]
        tables.append(table_of(group, "success", "Success by extra steps allowed", header, rows, notes))
    return tables


def verdict_tables(results: Iterable[Verdict]) -> list[Table]:
    """One table for each group. It has no rows, as the verdicts are sentences and go in its notes."""
    tables: list[Table] = []
    for group, members in by_group(results).items():
        notes = [f"{n}. {v.statement}: {v.wording}. {v.evidence}" for n, v in enumerate(members, 1)]
        if group.scripted:
            notes = ["Runs on the reference backbone get no verdict."]
        tables.append(table_of(group, members[0].outcome, "Claims", [], [], notes))
    return tables


def _gaps(fields: dict[str, list[Excess]]) -> list[str]:
    notes = []
    for name, cells in fields.items():
        if all(cell.reason for cell in cells):
            notes.append(f"{name}: {cells[0].reason}.")
        else:
            notes += [f"{cell.mode}: {cell.reason}." for cell in cells if cell.reason]
    return list(dict.fromkeys(notes))


def _errors(results: Iterable[Ablated]) -> list[str]:
    counts = ", ".join(f"{result.name} {result.errors}" for result in results if result.errors)
    return [f"Error episodes, which the intervals allow for: {counts}."] if counts else []
