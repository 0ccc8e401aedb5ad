"""What never reached its cut, or ended in an error, must not flatter a format."""

import itertools
import random

import pytest
from support.studies import ablated, always, episode, never, study

from resume.analysis.ablation import effects, fingerprints
from resume.analysis.leaderboard import leaderboard
from resume.analysis.verdicts import verdicts

pytestmark = pytest.mark.slow


def pooled(episodes, outcome="success"):
    return {row.memory: row for row in leaderboard(episodes, outcome) if row.cut == "all"}


def as_error(e):
    return e.model_copy(update={"status": "error", "success": False, "score": None})


def losing_failures(episodes):
    return [e if e.success or e.arm == "control" else as_error(e) for e in episodes]


@pytest.mark.parametrize("outcome", ["success", "score"])
def test_a_wipe_that_never_happened_did_not_survive(outcome):
    episodes = study(never, cuts=(25,), reached=True) + study(always, cuts=(50, 75), reached=False)
    episodes = [e.model_copy(update={"score": float(e.success)}) for e in episodes]
    early, middle, late, every = leaderboard(episodes, outcome)
    assert (early.resumability, every.resumability, every.reached, every.pairs) == (0, 0, 50, 150)
    for row in (middle, late):
        assert (row.resumability, row.wipe_sr, row.rank, row.control_all) == (None, None, None, 1)
        assert row.reason == "no episode reached the cut, so nothing was wiped"


def test_early_failures_leave_the_ratio_and_stay_in_the_controls_success():
    episodes = study(lambda t, seed: seed == 4, lambda t, seed: seed > 2)
    episodes = [e.model_copy(update={"reached": e.seed > 2}) if e.cut else e for e in episodes]
    row = pooled(episodes)["notes"]
    assert (row.control_all, row.control_sr, row.wipe_sr, row.resumability, row.tasks) == (0.4, 1, 0.5, 0.5, 20)


def test_a_rerun_whose_control_ended_before_the_cut_is_no_pair():
    rerun = {"fork": "rerun", "progress": "steps", "reached": True, "cut_step": 4}
    episodes = [episode(success=bool(seed), steps=8 if seed else 3, seed=seed) for seed in (0, 1)]
    assert pooled(episodes + [episode("wipe", 50, seed=seed, **rerun) for seed in (0, 1)])["notes"].resumability == 1


def test_errors_on_just_the_lost_successors_widen_the_interval_to_the_truth():
    row = pooled(losing_failures(study(lambda t, seed: seed == 0, seeds=4)))["notes"]
    assert row.ci_low < 0.25 and row.wipe_low < 0.25 and row.difference_low < -0.75
    assert (row.resumability, row.worst_case, row.best_case, row.errors) == (1, 0.25, 1, 30)


def test_errors_cannot_buy_a_rank_or_a_verdict():
    design = {"templates": 30, "seeds": 40}
    honest = study(lambda t, seed: (t + seed) % 4 == 0, memory="honest", **design)
    lucky = study(lambda t, seed: (t + seed) % 4 == 1, memory="lucky", **design)
    # Its failures become errors only where the other format fails too, so that the pairs that are left favour it.
    lucky = [as_error(e) if e.cut and (int(e.template[1:]) + e.seed) % 4 in (0, 2) else e for e in lucky]
    assert {row.rank for row in pooled(honest + lucky).values()} == {1}
    assert verdicts(honest + lucky)[0].verdict == "undecided"


def test_a_few_errors_do_not_hide_a_large_difference():
    design = {"templates": 30, "seeds": 40}
    good, poor = study(always, memory="good", **design), study(never, memory="poor", **design)
    episodes = [as_error(e) if n % 97 == 0 else e for n, e in enumerate(good + poor)]
    assert {memory: row.rank for memory, row in pooled(episodes).items()} == {"good": 1, "poor": 2}
    assert verdicts(episodes)[0].verdict == "supported"


def test_errors_cannot_reverse_the_verdict_on_rankings():
    def formats(wipes):
        return [
            e
            for n, rate in enumerate(wipes)
            for e in study(
                lambda t, seed, rate=rate: seed < rate, lambda t, seed, n=n: seed < 10 + 5 * n, 12, 20, memory=f"f{n}"
            )
        ]

    agreeing = formats([2, 8, 16])
    assert verdicts(agreeing)[1].verdict == "refuted"
    hidden = [
        e if e.memory == "f2" else flattered for e, flattered in zip(agreeing, losing_failures(agreeing), strict=True)
    ]
    assert verdicts(hidden)[1].verdict == "undecided"


def test_an_ablations_intervals_allow_for_its_errors():
    base = study(always, seeds=4)
    episodes = base + losing_failures(ablated(base, "bindings", lambda t, seed: "wrong_parameter" if seed else None))
    effect = effects(episodes)[-1]
    cell = next(cell for cell in fingerprints(episodes) if (cell.cut, cell.mode) == ("all", "wrong_parameter"))
    assert effect.ci_low < -0.75 and cell.ci_high > 0.75


@pytest.mark.parametrize("seed", range(10))
def test_the_interval_and_the_rank_hold_for_every_way_the_errors_could_have_ended(seed):
    rng = random.Random(seed)
    episodes = [
        e
        for memory, chance in (("a", 0.9), ("b", 0.3))
        for e in study(lambda t, s, p=chance: rng.random() < p, lambda t, s: rng.random() < 0.9, 8, 3, memory=memory)
    ]
    missing = rng.sample(range(len(episodes)), 5)
    reported = pooled([as_error(e) if n in missing else e for n, e in enumerate(episodes)])
    for endings in itertools.product((False, True), repeat=len(missing)):
        for n, success in zip(missing, endings, strict=True):
            episodes[n] = episodes[n].model_copy(update={"success": success})
        for memory, true in pooled(episodes).items():
            row = reported[memory]
            assert row.ci_low <= row.worst_case <= true.resumability <= row.best_case <= row.ci_high
            assert row.rank <= true.rank


def test_a_stored_format_whose_replies_were_mostly_unusable_has_no_score():
    dead = study(never, memory="dead", model_calls=30, malformed=0, refusals=20, truncated=0)
    rows = pooled(dead + study(always, model_calls=20, malformed=1, refusals=0, truncated=0))
    assert (rows["dead"].resumability, rows["dead"].reason) == (None, "most of the backbone's replies were unusable")
    assert (rows["notes"].resumability, rows["notes"].unusable) == (1, 0.05)


def test_a_format_that_errors_leave_without_a_result_holds_back_a_verdict_on_all():
    design = {"templates": 30, "seeds": 20}
    two = study(always, memory="a", **design) + study(always, memory="b", **design)
    assert verdicts(two)[0].verdict == "refuted"
    gap = verdicts(two + losing_failures(study(never, memory="c", **design)))[0]
    assert (gap.verdict, gap.evidence) == ("undecided", "Errors leave c without a result.")


def test_so_does_a_field():
    base = study(always, templates=20, seeds=10)
    both = ablated(base, "bindings", lambda t, s: "wrong_parameter") + ablated(
        base, "progress", lambda t, s: "goal_drift"
    )
    assert verdicts(base + both)[2].verdict == "supported"
    lost = losing_failures(ablated(base, "belief", lambda t, s: "wrong_parameter"))
    assert verdicts(base + both + lost)[2].verdict == "undecided"
