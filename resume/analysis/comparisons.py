"""Two comparisons beside the leaderboard: a format against its variant, and our controls against published rates."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from resume.analysis.intervals import rate_interval, ratio_difference
from resume.analysis.pairs import Arms, Group, Place, arrange, pair, paired_difference, sample, shared
from resume.analysis.tables import EMPTY, Table, caveats, describe, estimate, number
from resume.records import Episode
from resume.study import Published

Bounded = tuple[float | None, float | None, float | None]
"""A value and its 95% interval."""
UNKNOWN: Bounded = (None, None, None)


class Variant(NamedTuple):
    """Paired differences, on the tasks that both formats ran, over all cuts."""

    name: str
    base: str
    resumability: Bounded
    wipe: Bounded
    control: Bounded


def variants(formats: Mapping[str, Arms]) -> Iterator[Variant]:
    """`agentprog+history` against `agentprog`, and the like."""
    for name, arms in formats.items():
        base = re.sub(r"\+[^+:]*(?=:|$)", "", name, count=1)
        if base == name or base not in formats:
            continue
        one, other = shared(arms.against_control("wipe"), formats[base].against_control("wipe"))
        ratio = UNKNOWN
        if one and math.isfinite((gap := ratio_difference(sample(one), sample(other))).value):
            low, high = gap.interval()
            ratio = float(gap.value), float(low), float(high)
        wipes = pair(*({place: wipe for place, (wipe, _) in side.items()} for side in (one, other)))
        unwiped = pair(controls(arms), controls(formats[base]))
        yield Variant(name, base, ratio, paired_difference(wipes), paired_difference(unwiped))


def controls(arms: Arms) -> dict[Place, Episode]:
    return {Place(template, seed, 0): episode for (template, seed), episode in arms.controls.items()}


def control_success(arms: Arms) -> Bounded:
    """Over every control that ran without error, whether or not it has a wipe."""
    if not (pairs := pair(controls(arms), controls(arms))):
        return UNKNOWN
    data = sample(pairs)
    low, high = rate_interval(data, data.base)
    return float(data.base.sum()) / len(pairs), float(low), float(high)


def variant_tables(episodes: Iterable[Episode]) -> list[Table]:
    tables = []
    for group, formats in arrange(episodes).items():
        rows = [
            [f"{v.name} − {v.base}", *(estimate(*each, "+z.2f") for each in (v.resumability, v.control))]
            for v in variants(formats)
        ]
        header, notes = ["Formats", "Resumability", "Control"], ["Paired differences over all cuts [95%]."]
        tables += [Table(f"What each variant adds: {describe(group)}", header, rows, notes, caveats(group))] * bool(
            rows
        )
    return tables


def control_tables(episodes: Iterable[Episode], published: Sequence[Published] = ()) -> list[Table]:
    """Where nothing was wiped, or there are papers' rates to set beside ours."""
    return [
        control_table(group, formats, published)
        for group, formats in arrange(episodes).items()
        if published or not any(arms.forks for arms in formats.values())
    ]


def control_table(group: Group, formats: Mapping[str, Arms], published: Sequence[Published]) -> Table:
    header, rows = ["Format", "Success", "Tasks", "Errors"], []
    for memory, arms in formats.items():
        errors = sum(episode.status == "error" for episode in arms.controls.values())
        rows.append([memory, estimate(*control_success(arms)), str(len(arms.controls) - errors), str(errors)])
    note = "Resumability takes a control and a wipe of the same task. Running with --arms wipe reuses the controls."
    if published:
        header.append("Published")
        for row in rows:
            theirs = (f"{number(p.success, '.3f')} {p.model}".strip() for p in published if p.memory == row[0])
            row.append(",\n".join(theirs) or EMPTY)
        sources = ", ".join(dict.fromkeys(p.source for p in published if p.source)) or "the study file"
        note = f"Published rates are from {sources}. They compare only with the same model and tasks."
    return Table(f"Control success: {describe(group)}", header, rows, [note], caveats(group))
