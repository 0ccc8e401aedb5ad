"""How failures on a user's site are labelled, where checks only pass or fail."""

import secrets
import time
from urllib.parse import parse_qs

import pytest
from support.scripts import play
from support.sites import Pages, serving

pytestmark = pytest.mark.slow

PAY_A, PAY_B, DOWN, UP = ("click", "Pay A"), ("click", "Pay B"), ("scroll", None, "down"), ("scroll", None, "up")
ONCE = "check: test $(grep -c A paid) = 1"


@pytest.fixture
def bank(tmp_path):
    paid = tmp_path / "paid"

    class Bank(Pages):
        def do_GET(self):
            if self.path == "/long":
                rows = "".join(f"<p style='height:100px'>Row {n}" for n in range(30))
                return self.reply(f"<p>It is {time.strftime('%H:%M:%S')}</p>{rows}")
            if self.path == "/canvas":
                return self.reply(
                    "<div role=button aria-label=Map style='height:700px;overflow:auto'>"
                    "<div style='height:9000px;background:linear-gradient(red,blue)'></div></div>"
                )
            token = f"<input type=hidden name=csrf_token value={secrets.token_hex(4)}>"
            buttons = "".join(f"<button name=bill value={bill}>Pay {bill}</button>" for bill in "AB")
            return self.reply(f"<p>{len(paid.read_text().split())} payments</p><form method=post>{token}{buttons}")

        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            paid.write_text(f"{paid.read_text()}{form['bill'][0]}\n")
            self.reply(status=303, Location="/")

    with serving(Bank) as port:
        yield f"instruction: Pay A once.\nreset: ': > paid'\nurl: http://localhost:{port}/"


@pytest.mark.parametrize(
    "keys,steps,mode",
    [
        (ONCE, [PAY_A, PAY_B, PAY_A], "duplicate_effect"),
        ("check: test $(cat paid | xargs | tr -d ' ') = AB\nmilestones: test $(grep -c A paid) = 1",
         [PAY_A, PAY_A, PAY_B], "duplicate_effect"),
        (ONCE, [PAY_B], "unclassified"),
        (ONCE, [PAY_B, PAY_B], "unclassified"),
        ("check: [grep -q A paid, '! grep -q B paid']", [PAY_A, PAY_A, PAY_B], "unclassified"),
        (ONCE, [], "premature_termination"),
    ],
    ids=["twice", "twice, by a milestone", "wrong", "wrong twice", "harmlessly twice", "nothing"],
)  # fmt: skip
def test_a_failure_gets_only_a_label_that_can_be_shown(bank, tmp_path, monkeypatch, keys, steps, mode):
    episode, _, _ = play(tmp_path, monkeypatch, f"{bank}\n{keys}", *steps)
    assert (episode["success"], episode["failure_mode"]) == (False, mode)
    assert ("premature_termination" in episode["unjudged"]) == bool(steps)


@pytest.mark.parametrize(
    "page,steps,looped",
    [
        ("long", [DOWN] * 3 + [UP] * 3, False),
        ("long", [DOWN] * 8, True),
        ("long", [DOWN, UP] * 3, True),
        ("canvas", [("scroll", "Map", "down")] * 4, False),
        ("canvas", [("scroll", "Map", "up")] * 4, True),
    ],
    ids=["there and back", "past the end", "in circles", "within a picture", "stuck in a picture"],
)
def test_scrolling_is_a_loop_only_once_it_shows_nothing_new(bank, tmp_path, monkeypatch, page, steps, looped):
    episode, _, _ = play(tmp_path, monkeypatch, f"{bank}{page}\n{ONCE}", *steps, flags=["--memory=none"])
    assert episode["steps"] == len(steps) + 1
    assert ("repeat_loop" in str(episode["labels"])) == looped
