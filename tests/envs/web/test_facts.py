"""The `facts` of a task file: how they are read, and when each is needed. No browser is needed for that."""

import os
import re

import pytest
from resume.envs.taskfile.commands import Commands
from resume.envs.taskfile.facts import shows
from resume.envs.taskfile.needed import NeededFacts
from resume.envs.taskfile.tasks import load
from resume.envs.web.tasks import WebTask
from support import manual

from resume.core.screen import Element, Screen
from resume.errors import UsageError

BARE = "url: http://localhost:8000/\ninstruction: Pay.\nreference_length: 5\nreset: 'true'\ncheck: 'false'\n"
TASK = BARE + next(block.text for block in manual.blocks("docs/web.md") if "\nfacts:" in block.text)
ONE = BARE + "facts: {code: {role: bindings, question: 'Which is it?', value: 12.50}}"


@pytest.fixture
def read(task_file):
    return lambda text: load(task_file(text), WebTask)["tasks"]


def follow(task, seed=0):
    """A function that shows a screen with some text, and returns the facts that are then needed."""
    needed = NeededFacts(Commands(task, seed, task.folder, {"PATH": os.environ["PATH"]}))

    def show(text):
        needed.see(Screen(elements=(Element(role="text", name=text),)))
        return needed.facts()

    return show


def test_the_manuals_facts_are_needed_from_a_screen_or_a_milestone_until_a_milestone(read, tmp_path):
    (tmp_path / "data").mkdir()
    show = follow(read(TASK))
    for orders, text, names in [
        ("open", "Voucher 4217 or 1004217", []),
        ("open", "Your voucher: 004217.", []),
        ("open", "CARD 4417  was declined", ["voucher code"]),
        ("open", "Use 004217", ["first card"]),
        ("paid", "Thank you", ["first card", "paying order 17"]),
        ("open", "Refunded", ["voucher code", "first card", "paying order 17"]),
    ]:
        (tmp_path / "data/orders.txt").write_text(f"17 {orders}\n")
        assert [fact.name for fact in show(text)] == names
    assert [(fact.value, fact.about) for fact in show("")] == [("004217", ()), ("yes", ("4417",)), ("yes", ("17",))]


@pytest.mark.parametrize(
    ("text", "sign", "found"),
    [(text, "17", False) for text in ("170", "A17", "17.50", "3,17")]
    + [("No. 17.", "17", True), ("$12.50", "12.50", True), ("住所は東京です", "東京", True), ("a\xa0B", "A b", True)],
)
def test_a_value_is_found_only_as_a_whole(text, sign, found):
    assert shows(text, sign) == found


def test_a_fact_takes_the_seed_and_hides_the_commands_secrets(read):
    task = ONE.replace("12.50", "'A-{seed}', earlier: hunter").replace("'true'", "DB_PASS=hunter true")
    show = follow(read(task), seed=7)
    show("A-7")
    assert [(fact.value, fact.earlier) for fact in show("")] == [("A-7", ("SECRET-1",))]
    assert read(task).template() == read(task.replace("hunter", "another")).template()


def test_the_version_follows_the_facts(read):
    texts = BARE, BARE + "facts: []", ONE, ONE.replace("12.50", "12.5"), ONE.replace("Which", "What")
    templates = [read(text).template() for text in texts]
    assert len({template.version for template in templates}) == len(texts)
    assert [template.has_facts for template in templates] == [False, True, True, True, True]
    assert read(BARE + "facts:").template() == templates[0]
    assert (follow(read(texts[0]))(""), follow(read(texts[1]))("")) == (None, [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("role: failed_attempts", "Role: Failed attempts"),
        ("from: paid", "FROM: paid\n    value: Yes"),
        ("about: 17", "about: [17]\n    earlier:"),
        ("value: 004217", "value: '004217 '"),
        ("question: Has order 17 been paid?", "question: |\n      Has order 17\n      been paid?"),
    ],
)
def test_other_spellings_give_the_same_task(read, old, new):
    assert old in TASK and read(TASK.replace(old, new)).template() == read(TASK).template()


def test_a_bare_question_between_braces_is_refused_with_the_remedy(read):
    with pytest.raises(UsageError, match=r"line 6 .* put text with a question mark in quotes"):
        read(ONE.replace("'Which is it?'", "Which is it?"))


def test_facts_may_be_a_list_with_names(read):
    assert read(re.sub(r"(?m)^  ([\w ]+):$", r"  - name: \1", TASK)).facts == read(TASK).facts


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("role: bindings", "role: binding", "fact 'voucher code': unknown role 'binding'. Did you mean 'bindings'?"),
        ("role: bindings", "", "fact 'voucher code': 'role' is missing"),
        ("question: Has order 17 been paid?", "", "fact 'paying order 17': 'question' is missing"),
        ("value: 004217", "value: #004217", "fact 'voucher code': 'value' is missing"),
        ("value: 004217", "value: [004217]", "fact 'voucher code': 'value' must be text"),
        ("value: 004217", "valeu: 004217", "fact 'voucher code': unknown key 'valeu'. Did you mean 'value'?"),
        ("value: 004217", "value: 1\n    Value: 2", "fact 'voucher code': a key is given twice"),
        ("value: 004217", f"value: {'004217' * 100}", "'value' may have 500 characters, and it has 600"),
        ("until: paid", "until: payed", "fact 'voucher code': unknown milestone 'payed'. Did you mean 'paid'?"),
        ("until: paid", "until: paid\n    from: paid", "fact 'voucher code': 'from' and 'until' name the same"),
        ("until: paid", "earlier: [1, 004217]", "fact 'voucher code': its value is also among"),
        ("until: paid", f"earlier: {[*range(21)]}", "'earlier' may list 20 items"),
        ("  paid: grep", "  # grep", "fact 'voucher code': 'until' must name a milestone, and the task has none"),
        ("Which voucher code", "Was it 004217 that", "fact 'voucher code': its question gives its value away"),
        ("from: paid", "", "fact 'paying order 17': it has no value for a screen to show"),
        ("  first card:", "  pin: 004217\n  first card:", "fact 'pin': it needs keys of its own"),
        ("  first card:", "  sum: {value: 1,004217}\n  first card:", "fact 'sum': it has an unknown key with no value"),
        ("  first card:", "  first card:\n    name: voucher code", "another fact has the same name"),
        ("facts:", "facts:" + "".join(f"\n  f{n}:" for n in range(98)), "may have 100 facts, and this one has 101"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_fact_is_refused_by_name_and_its_value_is_not_quoted(read, old, new, message):
    with pytest.raises(UsageError) as refusal:
        read(TASK.replace(old, new))
    assert "tasks.yaml, task tasks: 'facts' is not valid: " in str(refusal.value)
    assert message in str(refusal.value) and "004217" not in str(refusal.value)
