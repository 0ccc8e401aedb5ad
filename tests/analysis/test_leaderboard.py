import random
from itertools import product

import numpy as np
import pytest
from scipy import stats
from support.studies import always, episode, never, study

from resume.analysis.intervals import Sample, holm, rate_interval, ratio_difference
from resume.analysis.leaderboard import leaderboard
from resume.analysis.overhead import allowances
from resume.errors import UsageError


def pooled(episodes, **options):
    return {row.memory: row for row in leaderboard(episodes, **options) if row.cut == "all"}


def test_resumability_is_an_unclipped_ratio_of_sums():
    row = pooled(study(lambda t, s: s < 3, control=lambda t, s: s >= 3))["notes"]
    assert (row.control_sr, row.wipe_sr, row.resumability) == (0.4, 0.6, 1.5)
    assert row.difference == pytest.approx(0.2)


def test_an_error_on_either_side_removes_the_pair_and_is_counted():
    episodes = [
        *(episode(seed=seed, status="error" if seed == 0 else "ok") for seed in range(3)),
        *(episode("wipe", 25, seed == 2, seed=seed, status="error" if seed == 1 else "ok") for seed in range(3)),
        *(episode("wipe", 50, False, seed=seed) for seed in range(3)),
    ]
    found = [(row.cut, row.tasks, row.pairs, row.errors, row.resumability) for row in leaderboard(episodes)]
    assert found == [(25, 1, 1, 2, 1.0), (50, 2, 2, 1, 0.0), ("all", 2, 3, 2, 1 / 3)]


def test_a_format_whose_every_episode_broke_keeps_its_row():
    row = pooled([episode(status="error")])["notes"]
    assert (row.errors, row.resumability, row.rank) == (1, None, None)
    assert "error" in row.reason


def test_no_ratio_when_the_control_never_succeeds():
    row = pooled(study(always, control=never))["notes"]
    assert (row.resumability, row.ci_low, row.ci_high, row.rank, row.wipe_sr) == (None, None, None, None, 1)
    assert row.reason == "the control never succeeds"


@pytest.mark.parametrize(("templates", "seeds", "wipe"), list(product((1, 2, 4, 24), (1, 5), (always, never))))
def test_equal_outcomes_keep_a_width(templates, seeds, wipe):
    row = pooled(study(wipe, templates=templates, seeds=seeds))["notes"]
    assert 0 <= row.ci_low <= row.resumability <= row.ci_high < np.inf
    assert row.ci_high - row.ci_low > 2 / (templates * seeds)
    assert row.difference_low < row.difference_high


@pytest.mark.filterwarnings("error")
def test_every_tiny_study_has_a_finite_interval_round_its_estimate():
    rng = random.Random(0)
    for templates, seeds, _ in product((1, 2, 3), (1, 2), range(12)):
        episodes = [
            e for memory in "ab" for e in study(*[lambda t, s: rng.random() < 0.5] * 2, templates, seeds, memory=memory)
        ]
        for row in pooled(episodes).values():
            assert row.reason or 0 <= row.ci_low <= row.resumability <= row.ci_high < np.inf
            assert row.rank in (1, None)


def test_outcomes_that_follow_the_template_widen_the_interval():
    by_template = pooled(study(lambda t, s: t < 5, seeds=10))["notes"]
    by_seed = pooled(study(lambda t, s: s < 5, seeds=10))["notes"]
    assert by_template.resumability == by_seed.resumability
    assert by_template.ci_high - by_template.ci_low > 2.5 * (by_seed.ci_high - by_seed.ci_low)


def test_repeating_an_outcome_at_three_cuts_is_not_three_times_the_evidence():
    one, three = (pooled(study(lambda t, s: s < 3, cuts=cuts))["notes"] for cuts in ((50,), (25, 50, 75)))
    assert (three.ci_low, three.ci_high) == pytest.approx((one.ci_low, one.ci_high))


def test_one_template_gives_wilsons_interval_for_a_rate():
    values = np.array([1.0] * 7 + [0.0] * 13)
    expected = stats.binomtest(7, 20).proportion_ci(method="wilson")
    assert rate_interval(Sample(values, values, np.ones(20), np.array([0])), values) == pytest.approx(expected)


def test_holm_steps_down_and_stops_at_the_first_that_fails():
    assert holm(np.array([0.04, 0.01, 0.02])).tolist() == [True, True, True]
    assert holm(np.array([0.04, 0.01, 0.03])).tolist() == [False, True, False]


def test_only_a_shown_difference_changes_the_rank():
    episodes = [
        *study(always, memory="best"),
        *study(lambda t, s: (t, s) != (0, 0), memory="close"),
        *study(lambda t, s: s == 0, memory="poor"),
    ]
    assert {memory: row.rank for memory, row in pooled(episodes).items()} == {"best": 1, "close": 1, "poor": 3}


def test_formats_on_different_tasks_are_not_compared():
    apart = [e.model_copy(update={"seed": e.seed + 100}) for e in study(never, memory="poor")]
    assert {row.rank for row in leaderboard(study(always) + apart)} == {1}


@pytest.mark.parametrize("other", [{"progress": "steps"}, {"condition": "relay=2"}, {"backbone": "b"}, {"env": "e"}])
def test_groups_are_never_pooled_or_ranked_together(other):
    episodes = study(always, progress="milestones") + study(never, **{"progress": "milestones"} | other)
    assert sorted((row.resumability, row.rank) for row in leaderboard(episodes) if row.cut == "all") == [(0, 1), (1, 1)]


def test_a_control_need_not_name_a_mode_of_progress():
    wipes = [episode("wipe", 50, mode == "steps", progress=mode) for mode in ("milestones", "steps")]
    rows = [row for row in leaderboard([episode(), *wipes]) if row.cut == "all"]
    assert [(row.progress, row.resumability) for row in rows] == [("milestones", 0), ("steps", 1)]


def test_task_versions_are_never_pooled():
    with pytest.raises(UsageError, match="versions 1 and 2"):
        leaderboard([episode(task_version="1"), episode(seed=1, task_version="2")])


def test_the_order_of_episodes_does_not_matter():
    rng = random.Random(1)
    episodes = [
        e.model_copy(update={"score": rng.random(), "cost": rng.random(), "note_chars": rng.randrange(99)})
        for memory in "ba"
        for e in study(always, cuts=(75, 25), memory=memory)
    ]
    rows = leaderboard(episodes, "score")
    assert [(row.memory, row.cut) for row in rows] == list(product("ab", (25, 75, "all")))
    assert leaderboard(rng.sample(episodes, len(episodes)), "score") == rows


def test_partial_scores_stand_in_for_success():
    episodes = [episode(score=0.8, success=False), episode("wipe", 50, False, score=0.2)]
    assert pooled(episodes, outcome="score")["notes"].resumability == 0.25
    with pytest.raises(UsageError, match="no partial score"):
        leaderboard(study(always), "score")


@pytest.mark.parametrize("score", [float("nan"), -1, 43.9])
def test_a_score_outside_0_to_1_is_refused(score):
    with pytest.raises(UsageError, match="no partial score from 0 to 1"):
        leaderboard([episode(score=1), episode("wipe", 50, score=score)], "score")


def test_rounding_cannot_make_one_template_pass_for_several():
    """Only the first template scores at all, so nothing is known of the spread between templates."""
    rng, starts = np.random.default_rng(0), np.arange(3) * 20
    base, one, other = np.concatenate([rng.random((3, 200, 20)), np.zeros((3, 200, 40))], axis=-1)
    gap = ratio_difference(Sample(one, base, np.ones(60), starts), Sample(other / 10, base, np.ones(60), starts))
    assert (gap.p_value() == 1).all()


def test_blank_sham_and_cost():
    arms = [episode(cost=1), *(episode(arm, 50, arm != "blank", cost=0.25) for arm in ("wipe", "blank", "sham"))]
    row = pooled([*arms, episode("ablate", 50, field="belief", cost=9)])["notes"]
    assert (row.blank_sr, row.note_lift, row.sham_sr, row.cost) == (0, 1, 1, 1.75)
    assert pooled([*arms, episode("wipe", 75)])["notes"].cost is None


def test_the_cost_of_resuming_counts_only_resumptions_that_happened():
    wipes = [(True, 10, True), (True, 14, True), (False, 30, True), (True, 10, False)]
    episodes = [episode(seed=seed, steps=10, path_tokens=1000) for seed in range(4)] + [
        episode("wipe", 50, success, seed=seed, steps=steps, path_tokens=100 * steps, reached=reached)
        for seed, (success, steps, reached) in enumerate(wipes)
    ]
    row = pooled(episodes)["notes"]
    assert (row.resumability, row.reached, row.extra_steps, row.extra_tokens) == (2 / 3, 3, 2, 200)
    assert [(p.extra_steps, p.success) for p in allowances(episodes) if p.cut == "all"] == [(0, 1 / 3), (4, 2 / 3)]
