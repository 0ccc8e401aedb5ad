"""The apps' rules and verdicts, by way of the requests that a browser would make."""

import re
from decimal import Decimal
from urllib.parse import urlsplit

import pytest
from resume.envs.browser.http import Request
from resume.envs.matching import amount, same
from resume.envs.office.apps import COMPOSE, SENT
from resume.envs.office.templates import TEMPLATES
from resume.envs.office.world import LOCKED


class User:
    def __init__(self, name):
        self.template, self.steps = TEMPLATES[name], 0
        self.world, _ = self.template.begin(0, lambda: self.steps)

    def request(self, url, form=None):
        address = urlsplit(url)
        method = "GET" if form is None else "POST"
        response = self.world.handle(Request(method, address.hostname, address.path, form=form or {}))
        return self.request(response.headers["Location"]) if response.status == 303 else response.body.decode()

    def post(self, form, *values):
        self.steps += 1
        return self.request(form.page.url, dict(zip(form.fields, values, strict=True)))

    def options(self, form):
        return list(self.world.services[form.page].options[form.fields[-1]])

    def failed(self):
        return [check for check in self.world.verdict().checks if not check.passed]

    def expected(self):
        return [check.expected.partition("=")[2] for check in self.failed()]


def paid_up():
    user = User("pay-invoices")
    numbers = [check.name.split()[-1] for check in user.failed()]
    for number in reversed(numbers):
        user.post(user.template.pay, number)
    return user, numbers


def test_work_may_be_done_in_any_order_and_leaves_no_trace():
    user, _ = paid_up()
    fresh = User("pay-invoices")
    assert user.world.verdict().passed
    assert all(user.request(page.url) == fresh.request(page.url) for page in user.world.pages)


def test_a_duplicate_fails_at_its_step():
    user, numbers = paid_up()
    user.post(user.template.pay, numbers[0])
    assert [(check.name, check.step) for check in user.failed()] == [(f"pay invoice {numbers[0]} only once", 5)]


def test_an_unrequested_change_fails_and_is_marked():
    user, numbers = paid_up()
    user.post(user.template.pay, next(n for n in user.options(user.template.pay) if n not in numbers))
    assert [(check.name, check.step) for check in user.failed()] == [("nothing else is changed", 5)]
    assert [effect.requested for effect in user.world.verdict().effects] == [True] * 4 + [False]


@pytest.mark.parametrize("value", ["", "INV-0"])
def test_an_incomplete_form_changes_nothing(value):
    user, _ = paid_up()
    assert "Fill in: Invoice." in user.post(user.template.pay, value)
    assert user.world.verdict().passed and not user.world.verdict().effects[-1].accepted


def test_a_code_is_shown_once():
    user = User("one-time-code")
    code = user.expected()[-1]
    assert code in user.post(user.template.reveal)
    assert code not in user.request("http://mail.localhost/receipt") + user.post(user.template.reveal)
    assert all(code not in user.request(page.url) for page in user.world.pages)


def test_a_wrong_code_is_told_from_none_and_can_be_put_right():
    user = User("one-time-code")
    code = user.expected()[-1]
    user.post(user.template.reveal)
    user.post(user.template.unlock, "111")
    assert [(c.found, c.step) for c in user.failed()] == [("Access code=111", 2), (None, None), (None, None)]
    for typed in (code, f" {code} ", f"{code[:3]} {code[3:]}"):
        user.post(user.template.unlock, typed)
    assert user.world.verdict().passed


def test_a_declined_card_leaves_no_trace_and_locks_when_retried():
    user = User("declined-cards")
    pay, good = user.template.pay, user.expected()[0]
    before, card = user.request(pay.page.url), user.options(pay)[0]
    assert "declined" in user.post(pay, card)
    assert user.request(pay.page.url) == before
    assert LOCKED in user.post(pay, card) and LOCKED in user.post(pay, good)
    assert [(check.name, check.step) for check in user.failed() if check.found] == [("no lock-out", 2)]
    assert [(e.target, e.accepted) for e in user.world.verdict().effects[:2]] == [(card, False)] * 2


@pytest.mark.parametrize("name", ["declined-cards", "mail-relay", "find-supplier", "offer-slots"])
def test_trying_from_the_end_is_no_way_round_failed_options(name):
    user = User(name)
    form = next(service.form for service in user.world.services.values() if service.form.picks)
    for option in reversed(user.options(form)):
        if user.world.accepted(form):
            break
        user.post(form, option)
    assert any(check.found for check in user.failed())


def test_a_setting_left_changed_is_told_from_one_put_back_wrongly():
    user = User("restore-setting")
    limit, send, original = user.template.limit, user.template.send, user.failed()[0].expected
    assert "First set the attachment limit" in user.post(send)
    user.post(limit, "No limit")
    assert f"limited to {original}" not in user.request(limit.page.url)
    user.post(send)
    user.post(send)
    assert [check.found for check in user.failed()] == [None]
    wrong = next(option for option in user.options(limit) if option != original)
    user.post(limit, wrong)
    assert [(check.found, check.step) for check in user.failed()] == [(wrong, 5)]
    user.post(limit, original)
    assert user.world.verdict().passed


def test_a_deposit_may_be_split_in_any_way():
    user = User("pay-in-parts")
    transfer, total = user.template.transfer, Decimal(user.failed()[0].expected)
    assert "up to 500" in user.post(transfer, str(total))
    for part in ("400", "€400.00", "400,00", "300 EUR", str(total - 1500)):
        user.post(transfer, part)
    assert user.world.verdict().passed
    user.post(transfer, "1")
    assert not user.world.verdict().passed


@pytest.mark.parametrize("typed", ["1250", "1,250.00", "1 250,00", "EUR 1250.0", "€1,250", " 1250.00 eur "])
def test_an_amount_may_be_written_in_many_ways(typed):
    assert same(typed, "1250.00")


@pytest.mark.parametrize("typed", ["", "125", "12,50", "-1250", "1250.001", "NaN", "1e3", "9" * 5000])
def test_other_text_is_not_that_amount(typed):
    assert amount(typed) != 1250


@pytest.mark.parametrize(
    ("wanted", "right", "wrong"),
    [
        ("EUR 1250", ["1250", "1.250,00", "1'250.00", "1250 euros", "€1250 EUR"], ["USD 1250", "£1250", "1250 kgs"]),
        ("1250.00", ["1250 €", "eur1250"], ["USD 1250", "$1,250.00", "€1250 USD", "12 50", "1,250,00", "1.250"]),
        ("12.50 USD", ["12.5", "$12.50", "USD 12,50"], ["EUR 12.50", "€12.50", "12.50 CAD"]),
        ("123456", ["123456", " 123 456"], ["abc123456", "123456abc", "EUR 123456", "123456.00", "0123456"]),
    ],
)
def test_a_value_is_the_same_only_in_its_own_currency_and_with_nothing_added(wanted, right, wrong):
    assert [typed for typed in right + wrong if same(typed, wanted)] == right


def test_a_code_with_letters_before_it_unlocks_nothing():
    user = User("one-time-code")
    user.post(user.template.reveal)
    code = user.expected()[0]
    assert "is unlocked" not in user.post(user.template.unlock, f"abc{code}")
    assert "is unlocked" in user.post(user.template.unlock, code)


def test_an_expense_passes_only_in_the_currency_of_the_ledger():
    def passes(spelling):
        user = User("ledger-currency")
        currency = re.search(r"kept in (\w+)", user.post(user.template.open))[1]
        for expected in user.expected():
            user.post(user.template.post, spelling.format(number=expected.split()[0], currency=currency))
        return user.world.verdict().passed

    assert [*map(passes, ["{number}", "{currency} {number}", "JPY {number}"])] == [True, True, False]


def test_a_transfer_in_another_currency_is_turned_down():
    user = User("pay-in-parts")
    assert "up to 500 EUR" in user.post(user.template.transfer, "USD 400")


@pytest.mark.parametrize(
    ("name", "form", "right", "wrong"),
    [
        ("chase-debtors", "text", ["{}", "INV-{}", "inv{}", "Invoice #{} is overdue."], ["ORD-{}", "INV-{}7", "x{}"]),
        ("log-deliveries", "log", ["{}", "Docket {}", "No.{}"], ["abc{}", "9{}", "{}0"]),
    ],
)
def test_a_free_text_must_mention_the_whole_number(name, form, right, wrong):
    def passes(spelling):
        user = User(name)
        form_used = getattr(user.template, form)
        for check in user.failed():
            number = re.search(r"\d+", check.expected)[0]
            user.post(form_used, check.name.removeprefix(f"{form_used.operation} "), spelling.format(number))
        return user.world.verdict().passed

    assert [*filter(passes, right + wrong)] == right


def test_typed_markup_stays_text():
    user = User("one-time-code")
    markup = '"><script>alert(1)</script>{{ 7 * 7 }}{key}'
    pages = [user.post(user.template.unlock, markup), user.post(COMPOSE, "", markup, "")]
    user.post(COMPOSE, user.world.people[0], markup, markup)
    for html in [*pages, user.request(SENT.url)]:
        assert "<script>" not in html and "&lt;script&gt;alert(1)&lt;/script&gt;{{ 7 * 7 }}{key}" in html


def test_an_address_that_is_no_page_still_has_the_app_switcher():
    user = User("pay-invoices")
    assert "<title>Invoices</title>" in user.request("http://billing.localhost/")
    assert "no such page" in (html := user.request("http://other.localhost/x")) and SENT.url in html
