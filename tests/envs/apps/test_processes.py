"""The apps' processes and folders: fresh for each episode, on loopback, and gone afterwards."""

import os
import signal
import sys
from contextlib import closing
from pathlib import Path

import pytest
from resume.envs.apps import process, suite
from resume.envs.apps.roundup import Issue, Message, Tracker
from support.apps import ask
from support.processes import descendants, started, wait_until

from resume.core.action import Action
from resume.errors import Broken

pytestmark = pytest.mark.slow

BOTH = """
from resume.envs.apps.fava import Books, ledger
from resume.envs.apps.roundup import Issue, Tracker
tracker, books = Tracker([Issue(title="One")]), Books(ledger([]))
"""


def folders(app):
    return sorted(path for path in process.preload(app).group.folder.glob("tmp*"))


def test_a_tracker_reads_back_what_it_was_seeded_with_and_shares_nothing():
    issues = [
        Issue(title="Café ✓", messages=(Message(author="ada", text="Line one\nline two"),), files={"a.txt": "Sum"}),
        Issue(title="Again", status="resolved", priority="wish", assignee="ben", keywords=("x",), superseders=(1,)),
    ]
    with closing(Tracker(issues)) as first, closing(Tracker()) as second:
        assert first.issues() == dict(enumerate(issues, 1))
        assert second.issues() == {}
        assert "Café ✓" in ask(first, "GET", "/issue1")[1]
    for tracker in (first, second):
        assert not tracker.folder.exists()
        wait_until(lambda: not Path(f"/proc/{tracker.pid}").exists())  # noqa: B023


def test_a_failed_start_says_why_and_leaves_nothing():
    before = folders("roundup")
    with pytest.raises(Broken, match=r"Roundup did not start: .*no-such-status"):
        Tracker([Issue(title="One", status="no-such-status")])
    with pytest.raises(Broken, match=r"Absent did not start: .*No module named"):
        process.App("absent", {})
    assert folders("roundup") == before and folders("absent") == []


@pytest.mark.parametrize("app", ["tracker", "books"])
def test_a_dead_app_is_broken_and_the_next_episode_starts_afresh(app):
    before = folders("roundup"), folders("fava")
    with closing(suite.Apps().make("apply-credits")) as env:
        env.screenshots = False
        env.reset(seed=0)
        digest, pid = env.digest(), getattr(env, app).pid
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not Path(f"/proc/{pid}").exists())
        with pytest.raises(Broken, match="has stopped running"):
            env.step(Action(type="wait"))
        env.reset(seed=0)
        assert env.digest() == digest
    assert (folders("roundup"), folders("fava")) == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_our_process(tmp_path, ending):
    # A shell's background job, such as a whole test run, inherits an order to ignore SIGINT.
    hear = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script = f"{hear}{BOTH}import time; print('ready', flush=True); time.sleep(600)"
    with started([sys.executable, "-c", script], {"TMPDIR": str(tmp_path)}) as ours:
        assert ours.stdout.readline() == "ready\n"
        family = descendants(ours.pid)
        assert len(family) >= 4 and any(tmp_path.iterdir())
        ours.send_signal(ending)
        wait_until(lambda: not any(member.alive for member in family), 60)
    assert list(tmp_path.iterdir()) == []


def test_the_apps_listen_on_loopback_and_neither_send_mail_nor_look_up_a_host(tmp_path):
    log = tmp_path / "log"
    (tmp_path / "sitecustomize.py").write_text(f"""
import sys
def watch(event, arguments):
    if event.startswith(("socket.get", "socket.connect", "socket.bind", "socket.send", "smtplib")) or (
        event == "open" and arguments[:2] == ({os.devnull!r}, "a")
    ):
        with open({str(log)!r}, "a") as log:
            print(event, *arguments[1:2] and arguments[1][:1], file=log)
        if event not in ("open", "socket.bind"):
            raise OSError("refused by the test")
if "-P" in sys.orig_argv:
    sys.addaudithook(watch)
""")
    script = f"""{BOTH}
import re
from support.apps import ask
def post(path, form):
    token = re.search('name="@csrf"[^>]*value="([^"]+)"', ask(tracker, "GET", "/issue1")[1])[1]
    ask(tracker, "POST", path, form + "&@csrf=" + token)
post("/user3", "@action=edit&address=sam@tracker.localhost")
post("/user", "@action=passrst&@template=forgotten&username=sam")
assert ask(books, "GET", "/books/journal/")[0] == 200
"""
    paths = os.pathsep.join([str(tmp_path), str(Path(__file__).parents[2])])
    with started([sys.executable, "-c", script], {"PYTHONPATH": paths}) as ours:
        assert ours.wait() == 0, ours.stdout.read()
    # The mail with the reset link was appended to the null device. urllib3 binds ::1 to see if there is IPv6.
    assert set(log.read_text().splitlines()) - {"socket.bind ::1"} == {"socket.bind 127.0.0.1", "open a"}


def test_without_the_extra_templates_are_listed_and_a_run_says_what_to_install(tmp_path):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["roundup", "fava", "beancount", "time_machine"]))
from resume.cli import main
for sys.argv[1:] in (["list", "tasks", "--env", "apps"], ["run", "--env", "apps", "--out", {str(tmp_path / "run")!r}]):
    try:
        main()
    except SystemExit as end:
        print("status", end.code or 0)
"""
    with started([sys.executable, "-c", script], {"COLUMNS": "300"}) as ours:
        listing, _, refusal = ours.stdout.read().partition("status 0")
    assert "apply-credits" in listing
    assert "missing: roundup, fava, time-machine" in refusal and "'.[apps]'" in refusal and "status 2" in refusal
