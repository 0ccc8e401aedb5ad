"""What the suite promises of its templates, checked without a browser."""

import re
from collections import Counter
from pathlib import Path

import pytest
from resume.envs.office.suite import Office
from resume.envs.office.templates import TEMPLATES
from scipy.stats import chisquare

from resume.core.task import ROLES

pytestmark = pytest.mark.slow

DESCRIBED = [template for template in Office().templates() if not template.lengths]
HIDDEN = [template for template in DESCRIBED if "visible" not in template.tags]


def lengths(name):
    return [TEMPLATES[name].begin(seed)[1].reference_length for seed in range(40)]


def test_there_are_enough_templates_of_each_kind():
    assert len(HIDDEN) >= 24 and len(DESCRIBED) - len(HIDDEN) == 3
    assert all(min(lengths(template.name)) >= 12 for template in DESCRIBED)
    long = {template.name for template in HIDDEN if min(lengths(template.name)) > 30}
    assert len(long) >= 6 and long == {template.name for template in DESCRIBED if "long" in template.tags}
    assert all(template.milestones >= 4 and set(template.needs) == {25, 50, 75} for template in DESCRIBED)
    assert all(all(template.needs.values()) for template in HIDDEN)


@pytest.mark.parametrize("role", ROLES)
def test_every_role_is_needed_by_six_templates_at_every_cut(role):
    assert sum(all(role in roles for roles in template.needs.values()) for template in HIDDEN) >= 6


def test_the_defaults_are_short_and_each_needs_one_role():
    for role, name in zip(ROLES, Office().default_tasks(), strict=True):
        assert set(TEMPLATES[name].needs.values()) == {(role,)}
        assert max(lengths(name)) <= 21


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_seed_decides_the_task_and_one_solver_takes_it(name):
    def drawn(seed):
        w, task = TEMPLATES[name].begin(seed)
        return task, w.verdict(), [blocks() for blocks in w.pages.values()]

    patterns = [solver.pattern for solver in Office().solvers()]
    assert drawn(1) == drawn(1)
    assert drawn(1)[:2] != drawn(2)[:2]
    for task, verdict, _ in map(drawn, range(10)):
        assert [p for p in patterns if re.fullmatch(p, task.instruction, re.S)] == [TEMPLATES[name].solver().pattern]
        assert len(task.milestones) == len(drawn(0)[0].milestones)
        assert not verdict.passed and verdict.score == 0


def wanted(w, label=""):
    """The value that the last check with this label expects."""
    return [c.expected for c in w.verdict().checks if c.expected != "none" and label in c.expected][-1].split("=")[-1]


def place(w, label):
    """Where the wanted option stands among those offered."""
    options = next(s.options[label] for s in w.services.values() if label in s.options)
    return list(options).index(wanted(w, label))


@pytest.mark.parametrize(
    ("name", "choice"),
    [
        ("restore-setting", lambda w: w.verdict().checks[0].expected),
        ("pause-backups", lambda w: w.verdict().checks[0].expected),
        ("borrow-access", lambda w: w.verdict().checks[0].expected),
        ("rotate-desks", lambda w: wanted(w, "Desk")),
        ("pass-the-pager", lambda w: place(w, "Assignee")),
        ("ledger-currency", lambda w: w.services[TEMPLATES["ledger-currency"].open.page].rule({})),
        ("take-case", lambda w: w.verdict().checks[-2].name),
        ("one-time-code", lambda w: wanted(w, "Access code")[-1]),
        ("mail-relay", lambda w: place(w, "Relay")),
        ("find-supplier", lambda w: place(w, "Supplier")),
        ("offer-slots", lambda w: place(w, "Time")),
        ("declined-cards", lambda w: place(w, "Card")),
        ("plan-offsite", lambda w: place(w, "Voucher")),
        ("licence-keys", lambda w: w.extra_steps),
        ("cover-shifts", lambda w: w.extra_steps),
    ],
)
def test_a_hidden_choice_has_five_or_more_equally_likely_values(name, choice):
    counts = Counter(choice(TEMPLATES[name].begin(seed)[0]) for seed in range(400))
    assert len(counts) >= 5
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_the_manual_lists_every_template_with_its_steps():
    manual = (Path(__file__).parents[3] / "docs" / "office.md").read_text(encoding="utf-8")
    for name in (template.name for template in DESCRIBED):
        steps = "–".join(map(str, sorted({min(lengths(name)), max(lengths(name))})))
        assert f"| `{name}` | {steps} |" in manual
