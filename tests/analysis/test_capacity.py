"""The load at which resumability falls to one half, and its interval."""

import csv
import io
import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support.command import command
from support.studies import always, by_load, never, study

import resume
from resume.analysis.capacity import crossing, load_curves
from resume.analysis.csv_out import write_episodes
from resume.rundir.records import FORMAT_FAULT

pytestmark = pytest.mark.slow

simulation = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/capacity_simulation.py")))


def capacity(episodes):
    [curve] = load_curves(episodes)
    return curve.capacity


def broken(episodes, where, error="the browser died"):
    changes = {"status": "error", "success": False, "error": error}
    return [e.model_copy(update=changes) if e.arm == "wipe" and where(e) else e for e in episodes]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((1, 0.75, 0.25), 3),  # The levels are 1, 2 and 4, so this is halfway between the last two.
        ((1, 0.5, 0.5), 2),
        ((0.5, 0.2, 0), 1),
        ((1, 0.2, 0.3), 1 + 0.5 / 0.75),
        ((1, 0.4, 0.8), math.inf),
        ((0.3, 0.6, 0), -math.inf),
    ],
)
def test_a_curve_is_made_to_fall_and_is_read_between_its_levels(values, expected):
    assert crossing((1, 2, 4), values, (1, 1, 1)) == pytest.approx(expected)


def test_a_capacity_lies_within_its_interval():
    found = capacity(by_load(5, 4, 3, 1, 0))
    assert 2 < found.ci_low < found.capacity == pytest.approx(3.25) and found.capacity < found.ci_high < 4
    assert (found.condition, found.templates, found.pairs, found.reason) == ("", 10, 250, "")


def test_beyond_the_loads_that_were_run_there_is_only_a_bound():
    ends = [(c.capacity, c.reason, c.ci_low, c.ci_high) for c in map(capacity, (by_load(5, 5, 5), by_load(0, 0, 0)))]
    assert ends == [(None, "above 3", 3, None), (None, "below 1", None, 1)]
    close = capacity(by_load(5, 5, 3))
    assert (close.reason, close.ci_high) == ("above 3", None) and 2 < close.ci_low < 3


def test_templates_that_disagree_widen_the_interval():
    def width(wipe):
        found = capacity([e for n in range(1, 6) for e in study(wipe(n), seeds=10, condition=f"load={n}")])
        return found.ci_high - found.ci_low

    together = width(lambda load: lambda template, seed: template < 15 - 3 * load)
    assert together > 1.5 * width(lambda load: lambda template, seed: seed < 15 - 3 * load)


@pytest.mark.parametrize("where", [lambda e: e.seed == 3, lambda e: e.condition == "load=3", lambda e: e.seed > 2])
def test_the_interval_holds_however_the_errors_would_have_ended(where):
    whole = by_load(5, 4, 3, 1, 0)
    found = capacity(broken(whole, where))
    for success in (False, True):
        ended = capacity([e.model_copy(update={"success": success}) if e.cut and where(e) else e for e in whole])
        assert (found.ci_low or 0) <= ended.capacity <= (found.ci_high or math.inf)


def test_a_load_whose_control_never_succeeds_bounds_nothing():
    found = capacity(by_load(5, 5) + study(never, never, condition="load=3"))
    assert (found.reason, found.highest_load) == ("above 2", 2)
    assert "two loads" in capacity(by_load(5) + study(never, never, condition="load=3")).reason


def test_a_format_whose_code_raised_has_no_capacity():
    found = capacity(broken(by_load(5, 3, 0), lambda e: e.seed == 4 and e.condition == "load=3", FORMAT_FAULT + "X"))
    assert (found.capacity, found.ci_low) == (None, None) and "raised an exception" in found.reason


def test_the_oracle_has_one_line_and_other_conditions_have_their_own():
    episodes = by_load(5, 0, memory="a", oracle=True) + by_load(0, 0, memory="b", oracle=True)
    episodes += by_load(5, 5, condition="relay=2") + study(always, backbone="other", condition="load=1")
    found = [
        (c.condition, c.memory, c.capacity or c.reason, c.pairs) for c in (k.capacity for k in load_curves(episodes))
    ]
    assert found[:3] == [("", "a", 1.5, 100), ("", "b", "below 1", 100), ("", "oracle", "above 2", 200)]
    assert found[3:] == [("relay=2", "notes", "above 2", 100)]


def test_an_episodes_table_gives_the_capacity_in_print_as_csv_and_in_python(tmp_path):
    with (source := tmp_path / "episodes.csv").open("w", encoding="utf-8") as file:
        write_episodes(by_load(5, 4, 3, 1, 0, oracle=True) + by_load(0, 0, 0, 0, 0, memory="none"), file)
    lines = [" ".join(line.split()) for line in command("leaderboard", source).out.splitlines()[1:7]]
    assert lines[0].startswith("Resumability by load") and lines[1] == "Format Load 1 2 3 4 5 Capacity 95% interval"
    assert lines[3] == "(oracle) 1.00 1.00 1.00 1.00 1.00 above 5 above 5"
    assert lines[4].startswith("notes 1.00 0.80 0.60 0.20 0.00 3.2 2.") and lines[5].endswith("0.00 below 1 below 1")
    rows = csv.DictReader(io.StringIO(command("leaderboard", source, "--capacity", "-").out))
    assert [(row["memory"], row["capacity"]) for row in rows] == [("none", ""), ("notes", "3.25"), ("oracle", "")]
    assert [row["capacity"] for row in resume.capacity(source)] == [None, pytest.approx(3.25), None]


def test_without_two_loads_the_command_says_so_and_writes_nothing(tmp_path):
    refused = command("leaderboard", Path(__file__).with_name("clean.csv"), "--capacity", tmp_path / "capacity.csv")
    assert refused.status == 2 and "two loads or more" in refused.err and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "case", ["A cliff that differs by template", "Nearly flat", "A fifth of failures end in errors"]
)
def test_the_interval_covers_the_true_capacity(case):
    covered, width = simulation.coverage(np.random.default_rng(0), 150, simulation.CASES[case], 16, 2)
    assert covered >= 0.93
    assert width < 2.5 or case == "Nearly flat"
