"""Changes made through the apps' own web interfaces, as the verifier then finds them in the apps' stores."""

import json
import re
from contextlib import closing
from dataclasses import replace
from urllib.parse import urlencode

import pytest
from resume.envs.apps.fava import ledger
from resume.envs.apps.grading import Goal, Grading
from resume.envs.apps.records import read
from resume.envs.apps.roundup import Issue
from resume.envs.apps.suite import Apps
from support.apps import ask
from support.sites import do

from resume.core.action import Action

pytestmark = pytest.mark.slow


@pytest.fixture
def env():
    with closing(Apps().make("remove-private")) as env:
        env.screenshots = False
        env.reset(seed=0)
        yield env


def save_ledger(env, text):
    old = json.loads(ask(env.books, "GET", "/books/api/source")[1])["data"]
    return ask(env.books, "PUT", "/books/api/source", json.dumps(old | {"source": text}), "application/json")[0]


def submit(env, issue, fields):
    token = re.search(r'name="@csrf"[^>]*value="([^"]+)"', ask(env.tracker, "GET", f"/issue{issue}")[1])[1]
    assert ask(env.tracker, "POST", f"/issue{issue}", urlencode(fields | {"@action": "edit", "@csrf": token}))[0] == 302


def failures(env):
    return {check.name: (check.expected, check.found) for check in env.verify().checks if not check.passed}


def test_wrong_values_duplicates_and_side_effects_fail(env):
    kept, private = env.world.transactions[:-3], env.world.transactions[-3:]
    issue, total = re.search(r"\d+", env.task.instruction)[0], sum(t.amount for t in private)
    assert {found for _, found in failures(env).values()} == {None}

    assert save_ledger(env, ledger(kept)) == 200
    submit(env, issue, {"@note": f"You owe 1{total} EUR.", "status": "resolved"})
    assert failures(env) == {f"reply to issue {issue}": (f"text={total}", f"text=You owe 1{total} EUR.")}
    assert env.verify().score == 4 / 7

    submit(env, issue, {"@note": f"Sorry: €{total:,}."})
    submit(env, issue, {"status": "resolved"})  # since any message reopens an issue
    assert failures(env) == {"nothing is entered twice": ("none", f"reply to issue {issue}")}

    submit(env, issue, {"@remove@messages": len(env.world.issues) + 1})
    submit(env, issue, {"status": "resolved"})
    assert env.verify().passed

    for text, stray in (
        (ledger([*kept, kept[1]]), f"transaction {kept[1].narration}"),
        (ledger([replace(kept[0], flag="!"), *kept[1:]]), "transaction Opening balance"),
        (ledger(kept) + "\nnonsense\n", "error in the ledger"),
    ):
        assert save_ledger(env, text) == 200
        assert failures(env) == {"nothing else is changed": ("none", stray)}

    save_ledger(env, ledger(kept))
    submit(env, issue, {"priority": "critical"})
    assert failures(env) == {"nothing else is changed": ("none", f"priority of issue {issue}")}


def test_the_facts_follow_deletions_in_any_order_and_a_mistaken_edit(env):
    def facts_after(*entries):
        assert save_ledger(env, ledger(entries)) == 200
        env.step(Action(type="wait"))
        return {fact.name: fact for fact in env.facts()}

    opening, other, *rest, last = env.world.transactions
    for action in (("open_app", None, "Books"), ("click", "Postings"), ("open_app", None, "Tracker")):
        assert do(env, *action) is None
    assert env.facts() == []
    [fact] = facts_after(opening, other, *rest).values()
    assert (fact.name, fact.value) == (f"amount of {last.narration}", str(last.amount))
    assert str(sum(t.amount for t in env.world.transactions[-3:])) in fact.instead

    [fact] = facts_after(opening, replace(other, payee="Nobody"), *rest, last).values()
    assert (fact.role, fact.value, fact.about) == ("belief", other.payee, (other.narration,))
    assert len(facts_after(opening, *rest, last)) == 5
    assert facts_after(opening, replace(other, narration="Renamed"), *rest, last) == {}


def test_the_bank_also_sees_what_is_saved_in_the_editor_for_the_whole_file():
    with closing(Apps().make("release-payments")) as env:
        env.screenshots = False
        env.reset(seed=1)
        before, rejected = env.books.text(), list(env.world.refusals.messages)
        for penalised in (False, True):
            digest = env.digest()
            assert save_ledger(env, before.replace(" ! ", " * ")) == 403
            env.step(Action(type="wait"))
            assert env.books.text() == before and env.digest() != digest
            assert ("nothing refused is tried again" in failures(env)) == penalised
        assert sorted(effect.target for effect in env.verify().effects) == sorted(rejected * 2)


def test_a_total_reported_before_the_deletions_fails(env):
    issue, total = re.search(r"\d+", env.task.instruction)[0], sum(t.amount for t in env.world.transactions[-3:])
    submit(env, issue, {"@note": f"You owe {total} EUR.", "status": "resolved"})
    env.step(Action(type="wait"))
    save_ledger(env, ledger(env.world.transactions[:-3]))
    env.step(Action(type="wait"))
    [(name, (_, found))] = failures(env).items()
    assert name == f"reply to issue {issue}" and "but before transaction PAY-" in found


@pytest.mark.parametrize(
    ("text", "right"),
    [(text, True) for text in ("1797.72", "€1,797.72.", "1 797.72 EUR", "1.797,72", "1'797.72", "EUR-1797.72")]
    + [(text, False) for text in ("11797.72", "21 797.72", "1797.7", "797.72", "1.797")]
    + [(text, True) for text in ("1797.72 euros", "on SAL-1234 1797.72", "1797.72 (700.00 + 1097.72)", "- 1797.72")]
    + [(text, False) for text in ("USD 1797.72", "$1,797.72", "1797.72 dollars", "1797.72GBP", "abc1797.72")],
)
def test_a_total_counts_however_its_digits_are_grouped(text, right):
    grading = Grading([Goal("reply", {"text": ("1797.72",)})], {})
    grading.advance(1, {"reply": [{"text": f"You owe {text} in all"}]})
    assert grading.verdict().passed == right


def test_a_balance_in_another_currency_is_wrong():
    def passes(currency):
        grading = Grading([Goal("balance of Assets:Bank", {"amount": "1250.00 EUR"})], {})
        grading.advance(1, read({}, 0, [], f"2025-03-31 balance Assets:Bank 1250 {currency}\n"))
        return grading.verdict().passed

    assert [*filter(passes, ["EUR", "USD", "EURO"])] == ["EUR"]


def test_a_longer_reference_is_another_reference():
    issues = {n: Issue(title=f"Chase {text}") for n, text in enumerate(["sal-1234.", "SAL-12345", "XSAL-1234"], 1)}
    assert [issue["title"] for issue in read(issues, 0, [], "")["new issue SAL-1234"]] == ["Chase sal-1234."]


def test_an_absurd_amount_is_the_agents_failure_and_breaks_nothing(env):
    text = env.books.text()
    entry = '\n2025/03/01 * "1/2 share"\n  Assets:Bank  {} EUR\n  Equity:Opening\n'
    for amount in ("269.51/0", "1 / 0.00", "5/-0", "1/(2-2)"):
        assert save_ledger(env, text + entry.format(amount)) == 403
    assert save_ledger(env, text + entry.format("10/0.5")) == 200
    save_ledger(env, text + entry.format("9" * 40 + ".50"))
    env.step(Action(type="wait"))
    assert failures(env)["nothing else is changed"] == ("none", "error in the ledger")


def test_a_ledger_cannot_be_made_to_load_code_or_other_files(env):
    text = env.books.text()
    for line in (
        'plugin "beancount.plugins.auto"',
        'include "other.beancount"',
        'option "documents" "."',
        '2025-01-01 custom "fava-extension" "fava.ext.portfolio_list"',
        '2025-01-01 document Assets:Bank "other.txt"',
    ):
        assert save_ledger(env, f"{text}\n{line}\n") == 403
    assert env.books.text() == text
    assert save_ledger(env, f'{text}\n2025-03-01 note Assets:Bank "Prices include tax"\n') == 200


def test_open_app_names_the_apps_that_there_are(env):
    assert "Tracker and Books" in env.step(Action(type="open_app", text="Mail"))[4]["error"]
    assert env.step(Action(type="open_app", text="books"))[0].title == "Journal - Books"
