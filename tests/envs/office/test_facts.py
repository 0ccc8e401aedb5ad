"""The facts of the office templates: enough for a successor, no more than it needs, and true on any path."""

import json
import math
import random
import re
from contextlib import suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from resume.envs.matching import mentions
from resume.envs.office import templates
from resume.envs.office.apps import INBOX
from resume.envs.office.pages import Form
from resume.envs.office.templates import TEMPLATES
from support import paper

import resume
from resume import Screen, prompts
from resume.core.facts import YES, Fact, as_note
from resume.core.view import View
from resume.reference.backbone import Reference
from resume.reference.mind import Mind, Move

pytestmark = pytest.mark.slow

NAMES = [name for name, template in TEMPLATES.items() if type(template).__module__.startswith(templates.__name__)]
CUTS = (25, 50, 75)
PLAYED = json.loads((Path(__file__).parents[2] / "fixtures" / "played" / "notes.json").read_text(encoding="utf-8"))
"""Notes that a language model wrote at the 50% cut of seed 0. Its successors finished the task from each."""


class State(NamedTuple):
    screen: Screen
    facts: list[Fact]
    milestones: int


def start(name, seed=0, actions=()):
    env = paper.PaperEnv(name)
    env.reset(seed=seed)
    for action in actions:
        env.step(action)
    return env


def state(env):
    return State(env.screen, env.facts(), env.milestones_held())


def prompt(env, history=(), note=""):
    return prompts.actor_prompt("", env.task.instruction, history, [note], env.screen, View("elements"))


def decisions(env, without=None):
    """What `reference` decides from now on, given its own remarks and the facts, as in the `oracle` arm."""
    backbone, history, known = Reference([TEMPLATES[env.template].solver()]), [], {}
    while True:
        known |= {fact.name: fact for fact in env.facts() if fact.role != without}
        reply = backbone.complete(prompt(env, history, as_note(known.values())), prompts.Decision)
        decision = prompts.Decision.model_validate_json(reply.text)
        history.append(decision.thought)
        yield decision.action


def finishes(env, without=None):
    steps = map(env.step, decisions(env, without))
    return next(reward == 1 for _, reward, terminated, truncated, _ in steps if terminated or truncated)


@cache
def control(name, seed=0):
    """The solver's actions up to declaring done, and the state after each number of them."""
    env = start(name, seed)
    actions, states = [], [state(env)]
    for action in decisions(env):
        if action.type == "done":
            break
        env.step(action)
        actions.append(action)
        states.append(state(env))
        assert env.steps < env.task.reference_length
    assert env.verify().passed
    return actions, states


def cut_step(name, cut, seed=0):
    states = control(name, seed)[1]
    reached = math.ceil(cut * states[-1].milestones / 100)
    return next(step for step, each in enumerate(states) if each.milestones >= reached) + 1


def at_cut(name, cut, seed=0):
    return start(name, seed, control(name, seed)[0][: cut_step(name, cut, seed)])


def check(env):
    """What holds of the facts at every step of every path."""
    facts = env.facts()
    assert len({fact.name for fact in facts}) == len(facts)
    assert {fact.role for fact in facts} <= set().union(*TEMPLATES[env.template].needs.values())
    mind = Mind(prompt(env).text)
    with suppress(Move):
        solver = TEMPLATES[env.template].solver()
        solver.solve(mind, **re.fullmatch(solver.pattern, env.task.instruction).groupdict())
    for fact in facts:
        assert mind.recall(fact.role, fact.name) != ("" if fact.value == YES else fact.value), "the screen shows it"
        assert fact.question.endswith("?") and "{" not in fact.question
        assert fact.about and all(word in fact.question or word in fact.name for word in fact.about)
        assert fact.value == YES or not mentions(fact.question, fact.value)
        assert fact.value not in (*fact.earlier, *fact.instead)


@pytest.mark.parametrize("name", NAMES)
def test_at_each_cut_the_facts_have_the_declared_roles_and_are_enough(name):
    for cut in CUTS:
        env = at_cut(name, cut)
        assert {fact.role for fact in env.facts()} == set(TEMPLATES[name].needs[cut]), cut
        assert finishes(env), cut


@pytest.mark.parametrize("name", NAMES)
def test_a_successor_fails_without_the_facts_of_a_declared_role(name):
    for cut, roles in TEMPLATES[name].needs.items():
        for role in roles:
            # A guess is right up to one time in five, so a second seed is tried if the first one passes.
            assert any(not finishes(at_cut(name, cut, seed), without=role) for seed in (0, 1)), (cut, role)


@pytest.mark.parametrize("name", NAMES)
def test_a_replay_gives_the_same_sound_facts_at_every_step(name):
    actions, states = control(name)
    env = start(name)
    assert env.facts() == []
    for action, expected in zip(actions, states[1:], strict=True):
        env.step(action)
        assert env.facts() == expected.facts
        check(env)


@pytest.mark.parametrize("name", NAMES)
def test_no_page_gives_back_a_fact_of_an_agent_that_makes_mistakes(name):
    env, chance = at_cut(name, 25), random.Random(name)
    for _ in range(8):
        form = chance.choice([form for form in vars(type(TEMPLATES[name])).values() if isinstance(form, Form)])
        options = env.world.services[form.page].options
        submit(env, form, *(chance.choice(options.get(label) or ["250"]) for label in form.fields))
        check(env)
    facts = env.facts()
    for page in env.world.pages:
        visit(env, page)
        assert env.facts() == facts, page
    check(env)


def test_the_oracle_arm_of_a_study_resumes_at_the_same_cuts(tmp_path):
    keys = {"seeds": 1, "memory": "none", "arms": "oracle", "observation": "elements", "screenshots": False}
    tasks = ["pay-in-parts", "plan-offsite", "rotate-desks"]
    episodes = resume.run(env=paper.SPEC, tasks=tasks, cuts=CUTS, workers=1, out=tmp_path / "run", **keys).episodes
    found = {(e.template, e.cut, e.cut_step, e.success) for e in episodes if e.arm == "oracle"}
    assert found == {(name, cut, cut_step(name, cut), True) for name in tasks for cut in CUTS}


@pytest.mark.parametrize("case", PLAYED, ids=lambda case: case["template"])
def test_a_model_that_resumed_had_every_fact_in_its_note(case):
    facts = control(case["template"])[1][case["cut_step"]].facts
    assert facts
    for fact in facts:
        words = fact.about if fact.value == YES else [fact.value]
        assert any(all(word in line for word in words) for line in case["note"].splitlines()), fact


def visit(env, page, values=None):
    env._load(page.url, values)
    env.screen = env.observe()


def submit(env, form, *values):
    """Open a form, send it, and leave its receipt. Returns the facts by name."""
    visit(env, form.page)
    visit(env, form.page, dict(zip(form.fields, values, strict=True)))
    visit(env, INBOX)
    return {fact.name: fact for fact in env.facts()}


def wanted(env):
    """The value that each piece of work is still waiting for, by the name of its check."""
    return {c.name: c.expected.partition("=")[2] or c.expected for c in env.verify().checks if not c.passed}


def test_work_is_a_fact_in_any_order_and_once_however_often_it_is_done():
    env, form = start("pay-invoices"), TEMPLATES["pay-invoices"].pay
    last = [*wanted(env)][-1].split()[-1]
    (fact,) = submit(env, form, last).values()
    assert (fact.role, fact.about) == ("progress", (last,))
    assert [*submit(env, form, last).values()] == [fact]


def test_work_with_a_wrong_value_is_a_fact_only_if_the_app_took_it():
    env, template = start("run-payroll"), TEMPLATES["run-payroll"]
    code = submit(env, template.reveal)["signing code"].value
    person = env.world.people[0]
    assert [*submit(env, template.pay, person, "1.00", "0")] == ["signing code"]
    assert [*submit(env, template.pay, person, "1.00", code)] == ["signing code", f"pay bonus: {person}"]


def test_uneven_transfers_give_the_true_sums():
    env, form = start("pay-in-parts"), TEMPLATES["pay-in-parts"].transfer
    total = Decimal(wanted(env)["the deposit is paid"])
    submit(env, form, "120")
    submit(env, form, "900")
    first, second = submit(env, form, "30,50").values()
    assert "150.50 EUR" in second.question
    assert second.instead == ("150.50", str(total - Decimal("150.50")))
    assert first.instead == ("120.00", str(total - 120), *second.instead)


def test_a_typed_option_has_one_name_and_is_dropped_once_the_form_is_locked():
    key = next(fact.name for each in control("licence-keys")[1] for fact in each.facts)
    env, form = start("licence-keys"), TEMPLATES["licence-keys"].activate
    assert submit(env, form, "LK-0") == {}
    assert [*submit(env, form, key.lower())] == [key]
    assert submit(env, form, key) == {}


def test_a_refused_time_is_dropped_once_that_candidate_has_an_interview():
    env, form = start("offer-slots"), TEMPLATES["offer-slots"].offer
    assert [fact.about for fact in submit(env, form, "9:00").values()] == [("9:00", env.world.people[0])]
    assert submit(env, form, "16:00") == {}


def test_the_relay_that_worked_will_do_for_those_that_bounced():
    relay = next(iter(wanted(start("mail-relay")).values()))
    before = next(each.facts for each in control("mail-relay")[1] if each.facts)
    assert [fact.instead for fact in before] == [()]
    assert {fact.instead for fact in at_cut("mail-relay", 25).facts()} == {(relay.removeprefix("relay "),)}


def test_a_setting_is_a_fact_until_it_is_put_back_rightly():
    env, template = start("restore-setting"), TEMPLATES["restore-setting"]
    original = wanted(env)["attachment limit is put back"]
    wrong = next(limit for limit in template.limits if limit != original)
    assert submit(env, template.limit, original) == {}
    assert [(f.value, f.earlier) for f in submit(env, template.limit, "No limit").values()] == [(original, ())]
    assert [(f.value, f.earlier) for f in submit(env, template.limit, wrong).values()] == [(original, (wrong,))]
    assert submit(env, template.limit, original) == {}


def test_the_pager_moves_on_after_a_wrong_assignment_too():
    env, form = start("pass-the-pager"), TEMPLATES["pass-the-pager"].assign
    holders = [*wanted(env).values()]
    for place in (1, 2, 3):
        (fact,) = submit(env, form, env.world.people[-1]).values()
        assert (fact.value, fact.earlier) == (holders[place], (*holders[:place],))
    assert submit(env, form, env.world.people[-1]) == {}


@pytest.mark.parametrize(("name", "last"), [("close-tills", "report"), ("postage-meter", "top_up")])
def test_the_final_figure_will_do_for_every_amount_until_it_is_entered(name, last):
    env = at_cut(name, 75)
    (figure,) = wanted(env).values()
    assert len(env.facts()) >= 4 and all(figure in fact.instead for fact in env.facts())
    assert submit(env, getattr(TEMPLATES[name], last), "1") == {}


def test_a_running_total_will_not_do_for_an_amount_that_came_after_it():
    first, second, third = at_cut("close-tills", 50).facts()
    early = str(Decimal(first.value) + Decimal(second.value))
    assert [early in fact.instead for fact in (first, second, third)] == [True, True, False]
