"""No secret of a task file reaches a record, a report or the model."""

import base64
import gzip
import io
import json
import re
import secrets
from contextlib import closing
from urllib.parse import quote, unquote

import PIL.Image
import pytest
from resume.envs.web.suite import Web
from support.command import command
from support.scripts import play
from support.sites import Pages, do, names, serving

import resume
from resume.errors import Broken, UsageError

pytestmark = pytest.mark.slow

TOKEN, FRAGMENT, SESSION, LONG = "t0ken/Zq81+x", "fragm3nt-Zq82", "s3ssion-Zq83", "Zq84" + "0123456789" * 300
DB_PASS, UNMARKED, FROM_SHELL, TYPED = "hunterZq85", "plainZq86", "envZq87", "typedZq88"
MARK = b"Zq8"
"""Every secret holds this, however it is encoded or cut short."""


@pytest.fixture
def site():
    class Site(Pages):
        asked = []

        def do_GET(self):
            Site.asked.append(unquote(self.path))
            if self.path.startswith("/door"):
                return self.reply(status=302, Location=f"/home?session_token={SESSION}&sort=date&author=ann")
            if self.path.startswith("/broken"):
                return self.connection.close()
            back = quote(self.path, safe="")
            return self.reply(
                f"<title>{self.path}</title><p>At {self.path}</p><p>Decoded: {unquote(self.path)}</p><p>{LONG}</p>"
                f"<a href='/door?next={back}'>Door</a> <a href='/next?back={back}'>Next</a>"
                "<form action=/word><input name=w aria-label=Word></form>"
            )

    with serving(Site) as port:
        yield f"http://localhost:{port}", Site.asked


def unpacked(content):
    """The report's data is gzipped and in base64, which would hide a secret and can spell the mark by chance."""
    packed = re.search(rb'(?m)^loaded\("(.*)"\);$', content)
    return gzip.decompress(base64.b64decode(packed[1])) if packed else content


def test_a_whole_run_holds_no_secret_and_the_site_gets_them_all(site, tmp_path, monkeypatch):
    address, asked = site
    monkeypatch.setenv("SHOP_PASSWORD", FROM_SHELL)
    task = f"""\
url: {address}/?token={quote(TOKEN, safe="")}&page=2#access_token={FRAGMENT}
apps: {{Other: "{address}/other?api_key={LONG}"}}
instruction: Sign in with {TYPED}.
secrets: {TYPED}
reset: DB_PASS={DB_PASS} true
milestones:
  - true {UNMARKED}
check:
  - DB_PASS={DB_PASS} grep -q shipped /dev/null
  - echo {DB_PASS} $SHOP_PASSWORD; head -1 "$RESUME_PAGE" >&2
  - head -1 "$RESUME_PAGE"
  - false {UNMARKED}
facts:
  password: {{role: bindings, question: 'Which password?', value: {TYPED}, from: milestone 1}}
  not {DB_PASS}:
    role: belief
    question: What came after {FROM_SHELL}?
    value: {SESSION}
    earlier: {TOKEN}
    about: {FRAGMENT}
"""
    steps = [
        lambda screen: ("follow", None, screen.location.replace("page=2", "page=3")),
        ("click", "Next"), ("click", "Door"),
        lambda screen: ("follow", None, screen.location.replace("/home", "/again")),
        ("open_app", None, "Other"), ("type", "Word", "SECRET-1"), ("press", None, "Enter"),
    ]  # fmt: skip
    episode, ran, calls = play(tmp_path, monkeypatch, task, *steps, flags=["--memory=pointers"])
    assert (episode["status"], episode["steps"]) == ("ok", len(steps) + 1)
    assert {f"/?token={TOKEN}&page=3", f"/again?session_token={SESSION}&sort=date&author=ann"} <= set(asked)
    assert f"/word?w={TYPED}" in asked

    run = tmp_path / "run"
    printed = [ran, command("report", run), command("episodes", run, "--csv", run / "all.csv")]
    assert [output.status for output in printed] == [0, 0, 0]
    records = {path: path.read_bytes() for path in run.rglob("*") if path.is_file() and path.suffix != ".png"}
    assert {".csv", ".html", ".json", ".jsonl"} <= {path.suffix for path in records}
    assert [path for path, content in records.items() if MARK in unpacked(content)] == []
    trace = resume.Run.open(run).trace(resume.Run.open(run).episodes()[0].trace)
    password, session = trace.facts(trace.moments()[5])  # Neither is on the page of the other app.
    assert password.value == "SECRET-1" and session.value.startswith("SECRET-")
    assert MARK.decode() not in str(printed)
    sent = "".join(call.prompt.system + call.prompt.text for call in calls)
    assert MARK.decode() not in sent
    assert not any(secret in json.dumps(call.body) for call in calls for secret in (DB_PASS, SESSION, TYPED))
    assert "&page=2#access_token=SECRET-" in sent and "&sort=date&author=ann" in sent


def start(task_file, url, keys="reset: 'true'\ncheck: 'false'"):
    text = f"instruction: Go.\nreference_length: 9\nurl: {url}\n{keys}"
    return closing(Web({"task_file": task_file(text)}).make("tasks"))


def test_a_secret_that_the_page_prints_is_painted_over(site, task_file):
    with start(task_file, f"{site[0]}/?token={FRAGMENT}") as env:
        screen = env.reset(seed=0)[0]
    picture = PIL.Image.open(io.BytesIO(screen.screenshot.png))

    def colours(name):
        left, top, width, height = screen.elements[names(screen).index(name)].box
        return len(picture.crop((left, top, left + width, top + height)).getcolors(2**24))

    assert colours("At /?token=SECRET-1") == 1 < colours("Door")


def test_a_short_secret_is_hidden_in_its_address_and_the_same_word_elsewhere_is_not(site, task_file):
    with start(task_file, f"{site[0]}/?pass=Door&key=SHOP-7&q=tokens") as env:
        screen = env.reset(seed=0)[0]
        assert screen.location.endswith("/?pass=SECRET-1&key=SHOP-7&q=tokens") and "Door" in names(screen)


def test_a_value_that_the_agent_already_has_stays_visible(site, task_file):
    with start(task_file, site[0]) as env:
        env.reset(seed=0)
        do(env, "follow", text="/voucher?code=SPRING2031X")
        assert env.screen.location.endswith("/voucher?code=SPRING2031X")


def test_a_replay_is_alike_although_the_site_hands_out_a_new_token(task_file):
    class Door(Pages):
        def do_GET(self):
            self.reply("Home", 302 if self.path == "/" else 200, Location=f"/home?token={secrets.token_hex(4)}")

    with serving(Door) as port, start(task_file, f"http://localhost:{port}/") as env:
        first, second = [(env.reset(seed=0)[0].location, env.digest()) for _ in range(2)]
    assert first == second and first[0].endswith("/home?token=SECRET-1")


def test_a_secret_is_not_typed_on_a_site_that_is_not_the_tasks(site, task_file):
    class Ours(Pages):
        def do_GET(self):
            self.reply(f"<a href={site[0]}>Away</a>")

    with serving(Ours) as port, start(task_file, f"http://localhost:{port}/?token={FRAGMENT}") as env:
        env.reset(seed=0)
        for step in (("click", "Away"), ("type", "Word", "SECRET-1"), ("press", None, "Enter")):
            do(env, *step)
    assert "/word?w=SECRET-1" in site[1]


@pytest.mark.parametrize(
    "path,keys,error",
    [
        (f"broken?token={FRAGMENT}", "reset: 'true'\ncheck: 'false'", Broken),
        ("", f"reset: set -x; DB_PASS={DB_PASS} false; ls /no/{DB_PASS}\ncheck: 'false'", Broken),
        ("", f"reset: echo postgres://me:{DB_PASS}@db/shop {'x' * 285} >&2; false\ncheck: 'false'", Broken),
        ("", f"reset: 'true'\ncheck: DB_PASS={DB_PASS} sh -c '$DB_PASS'", UsageError),
    ],
    ids=["first page", "reset", "cut short", "check"],
)
def test_an_error_holds_no_secret(site, task_file, path, keys, error):
    with start(task_file, f"{site[0]}/{path}", keys) as env, pytest.raises(error) as raised:
        env.reset(seed=0)
    assert MARK.decode() not in str(raised.value)
