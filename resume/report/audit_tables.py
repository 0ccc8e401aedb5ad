"""What `resume audit` prints: how often each format's note kept a fact, by the fact's role and by its age."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from resume.auditing.rows import Row
from resume.core.task import ROLES
from resume.report.tables import Table, number

AGES = (0, 3, 10, 30, 100)
"""The age, in steps, at which each column begins."""
_AGE_NAMES = [*(f"{low}–{high - 1}" for low, high in pairwise(AGES)), f"{AGES[-1]}+"]
_SCRIPTED = (
    "The reference backbone is scripted. A note that it writes shows its format's ceiling, and says nothing about "
    "language models or the published methods."
)
_SHARES = (
    "A fact counts once at each step at which it is needed. The shares leave out what could not be judged, and are "
    "empty where that is half or more: try --reader."
)
_REWRITTEN = (
    "* Written by the audit, over one recorded control of each task. Starred rows share their steps. Each other row "
    "has the steps that were taken with its own note, so compare a new format with one named in the same --memory."
)

Fates = Mapping[str, Counter[str]]
"""One format's fates, counted for `all` facts, for each role and for each span of ages."""


def audit_tables(rows: Iterable[Row]) -> list[Table]:
    groups: defaultdict[tuple[str, ...], defaultdict[str, defaultdict[str, Counter[str]]]]
    groups = defaultdict(lambda: defaultdict(lambda: defaultdict(Counter)))
    for row in rows:
        fates = groups[row.env, row.backbone, row.condition][row.memory + " *" * bool(row.written_over)]
        for column in ("all", row.role, _AGE_NAMES[bisect(AGES, row.age) - 1]):
            fates[column]["evicted" if row.evicted and row.fate not in ("kept", "unjudged") else row.fate] += 1
    return [table for group, formats in sorted(groups.items()) for table in _tables(formats, *group)]


def _tables(formats: Mapping[str, Fates], env: str, backbone: str, condition: str) -> list[Table]:
    scope = ", ".join(filter(None, [f"{env} with {backbone}", condition]))
    names = sorted(formats, key=lambda name: (-(_kept(formats[name]["all"]) or 0), name))
    roles, ages = ([c for c in each if any(c in fates for fates in formats.values())] for each in (ROLES, _AGE_NAMES))
    scribe = next((word for word in condition.split() if word.startswith("scribe=")), f"scribe={backbone}")
    caveats = [_SCRIPTED] * (scribe.split(":")[0] == "scribe=reference")

    def shares(name: str, columns: Sequence[str]) -> list[str]:
        return [number(_kept(formats[name].get(column, Counter()))) for column in columns]

    def totals(fates: Counter[str]) -> list[str]:
        losses = [fate for fate, _ in fates.most_common() if fate not in ("kept", "unjudged")]
        return [f"{fates.total() - fates['unjudged']:,}", f"{fates['unjudged']:,}", *(losses[:1] or [number(None)])]

    headings = [role.replace("_", "\n").capitalize() for role in roles]
    by_role = Table(
        f"Facts kept, by role: {scope}",
        ["Format", "All", *headings, "Judged", "Unjudged", "Main\nloss"],
        [[name, *shares(name, ["all", *roles]), *totals(formats[name]["all"])] for name in names],
        [_SHARES],
        caveats,
    )
    by_age = Table(
        f"Facts kept, by steps since they were first needed: {scope}",
        ["Format", *ages],
        [[name, *shares(name, ages)] for name in names],
        [_REWRITTEN] * any(name.endswith(" *") for name in names),
        caveats,
    )
    return [by_role, by_age]


def _kept(fates: Counter[str]) -> float | None:
    """There is no share where most facts are unjudged, since the few that could be read are no fair sample."""
    judged = fates.total() - fates["unjudged"]
    return fates["kept"] / judged if judged > fates["unjudged"] else None
