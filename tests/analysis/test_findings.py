import random

import pytest
from support.studies import ablated, always, never, study

from resume.analysis.ablation import effects, fingerprints
from resume.analysis.verdicts import verdicts
from resume.rundir.records import Label

WIPES = study(always)


def matrix(episodes):
    return {cell.mode: cell for cell in fingerprints(episodes) if cell.cut == "all"}


def verdict(episodes, claim):
    return next(found for found in verdicts(episodes) if found.claim == claim)


def fails(mode, seeds=range(5)):
    return lambda template, seed: mode if seed in seeds else None


def test_excess_is_over_the_unablated_wipe_and_adds_up_to_the_effect():
    wipes = [
        e.model_copy(update={"failure_mode": None if e.success else "goal_drift"}) for e in study(lambda t, s: s > 0)
    ]
    episodes = wipes + ablated(
        wipes, "belief", lambda t, s: ["goal_drift", "repeat_loop", "repeat_loop", None, None][s]
    )
    cells = matrix(episodes)
    assert (cells["goal_drift"].ablated_rate, cells["goal_drift"].excess) == (0.2, 0)
    assert 0 < cells["repeat_loop"].ci_low < cells["repeat_loop"].excess == 0.4 < cells["repeat_loop"].ci_high
    assert effects(episodes)[-1].effect == pytest.approx(-sum(cell.excess for cell in cells.values()))


def test_a_secondary_label_counts_only_in_its_own_column():
    labels = (Label(mode="out_of_steps", steps=(9,), reason=""),)
    cell = matrix(WIPES + ablated(WIPES, "belief", fails("repeat_loop"), labels=labels))["out_of_steps"]
    assert (cell.excess, cell.label_excess) == (0, 1)


def test_an_unjudged_mode_is_empty_even_if_only_failures_say_so():
    twins = ablated(WIPES, "belief", fails("repeat_loop", [0]))
    twins = [e if e.success else e.model_copy(update={"unjudged": ("duplicate_effect",)}) for e in twins]
    cells = matrix(WIPES + twins)
    assert (cells["duplicate_effect"].excess, cells["goal_drift"].excess) == (None, 0)
    assert "not judged" in cells["duplicate_effect"].reason


def test_unlabelled_failures_give_an_effect_but_no_fingerprint():
    episodes = WIPES + ablated(WIPES, "belief", fails("goal_drift"), failure_mode=None)
    assert effects(episodes)[-1].effect == -1
    assert {(cell.excess, cell.reason) for cell in fingerprints(episodes)} == {(None, "failures are not labelled")}


def test_nothing_to_remove_is_not_no_effect():
    wipes = study(always, cuts=(25, 75))
    twins = ablated(wipes, "bindings", fails(None), residue=0.5)
    twins = [e.model_copy(update={"removed_chars": 0, "residue": None}) if e.cut == 25 else e for e in twins]
    found = [(e.cut, e.effect, e.residue, e.reason) for e in effects(wipes + twins)]
    assert found == [(25, None, None, "nothing to remove"), (75, 0, 0.5, ""), ("all", 0, 0.5, "")]
    assert {cell.excess for cell in fingerprints(wipes + twins) if cell.cut == 25} == {None}


def test_placebos_and_errors_have_rows_and_counts_of_their_own():
    twins = ablated(WIPES, "belief", fails(None), "placebo") + ablated(WIPES, "belief", fails("goal_drift"))
    twins[0] = twins[0].model_copy(update={"status": "error", "success": False})
    found = [(e.arm, e.effect, e.pairs, e.errors) for e in effects(WIPES + twins) if e.cut == "all"]
    assert found == [("ablate", -1, 50, 0), ("placebo", 0, 49, 1)]


@pytest.mark.parametrize(
    ("other", "seeds", "expected"), [(never, 20, "supported"), (always, 20, "refuted"), (never, 1, "undecided")]
)
def test_the_claim_of_a_gap(other, seeds, expected):
    episodes = study(always, seeds=seeds, memory="a") + study(other, seeds=seeds, memory="b")
    assert verdict(episodes, "gap").verdict == expected


def test_the_floor_is_no_rival_and_unlike_formats_do_not_refute():
    assert verdict(study(always, seeds=20) + study(never, seeds=20, memory="none"), "gap").verdict is None
    unlike = study(never, control=lambda t, s: s < 5, seeds=20, memory="b")
    assert verdict(study(always, seeds=20) + unlike, "gap").evidence == "No two formats have similar success."


@pytest.mark.parametrize(
    ("ratios", "expected", "rho"), [((1, 0.6, 0.2), "supported", -1), ((0.2, 0.6, 1), "refuted", 1)]
)
def test_the_claim_about_rankings(ratios, expected, rho):
    rng = random.Random(0)
    episodes = [
        e
        for control, ratio in zip((0.4, 0.7, 1.0), ratios, strict=True)
        for e in study(
            lambda t, s, p=control * ratio: rng.random() < p,
            lambda t, s, p=control: rng.random() < p,
            seeds=40,
            memory=str(control),
        )
    ]
    found = verdict(episodes, "ranking")
    assert (found.verdict, found.rho) == (expected, rho)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (fails("wrong_parameter"), "supported"),
        (fails("repeat_loop"), "refuted"),
        (fails("repeat_loop", [0]), "refuted"),
    ],
)
def test_the_claim_about_fingerprints(second, expected):
    wipes = study(always, seeds=12)
    episodes = wipes + ablated(wipes, "progress", fails("repeat_loop")) + ablated(wipes, "bindings", second)
    assert verdict(episodes, "fingerprints").verdict == expected


@pytest.mark.parametrize(
    "group",
    [{"backbone": "reference:slip=0.1"}, {"condition": "scribe=reference"}, {"condition": "context=note-only"}],
)
def test_no_verdict_where_the_numbers_say_nothing(group):
    episodes = study(always, seeds=20, memory="a", **group) + study(never, seeds=20, memory="b", **group)
    assert [found.verdict for found in verdicts(episodes)] == [None] * 3
