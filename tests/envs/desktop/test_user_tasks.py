"""Tasks from a user's file, on a private session and on a desktop that is already running."""

import re
from contextlib import closing
from pathlib import Path

import pytest
from resume.envs.desktop.suite import Desktop
from support.command import command
from support.desktop import UNICODE, desktop, do, fields, needs_desktop

import resume
from resume.backbone import Backbone, Completion
from resume.core.action import Action
from resume.core.view import read_screens
from resume.errors import Broken, UsageError
from resume.prompts import Decision

pytestmark = pytest.mark.slow

TASK = f"""\
instruction: Sign letter.txt as {UNICODE}, seed {{seed}}.
reference_length: 3
files:
  letter.txt: Dear all,
apps: [mousepad letter.txt]
check: grep '{UNICODE}' letter.txt
"""
FACTS = """\
milestones: {signed: grep -q Zoë letter.txt}
facts: {signing: {role: progress, question: 'Is it signed?', from: signed}}
"""


class Signer(Backbone):
    def complete(self, prompt, schema):
        screen = read_screens(prompt.text)[-1]
        action = Action(type="press", text="Control+s") if screen.title.startswith("*") else Action(type="done")
        if UNICODE not in fields(screen)[0]:
            action = Action(type="type", text=f"{UNICODE}\n")
        return Completion(text=Decision(thought="", action=action).model_dump_json())


def task_file(folder, text=TASK, encoding="utf-8"):
    (folder / "sign.yaml").write_bytes(text.encode(encoding))
    return folder / "sign.yaml"


def study(folder, text=TASK, **keys):
    return resume.run(
        env="desktop", task_file=task_file(folder, text), backbone=f"{__file__}:Signer", memory="none", seeds=1,
        cuts=30, arms="wipe", out=folder / "run", **keys,
    )  # fmt: skip


def version(path):
    [template] = Desktop({"task_file": str(path)}).templates()
    return template.version


@needs_desktop
def test_a_private_session_forks_by_replay_and_ignores_the_ambient_display(tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", "not a display")
    result = study(tmp_path, TASK + FACTS)
    assert [(e.arm, e.fork, e.success) for e in result.episodes] == [("control", None, True), ("wipe", "replay", True)]
    trace = result.run.trace(result.episodes[0].trace)
    assert trace.begin.task.instruction.endswith("seed 0.")
    assert [[fact.name for fact in trace.facts(moment)] for moment in trace.moments()[:3]] == [[], [], ["signing"]]
    assert (trace.end.verdict.checks[0].found, trace.end.verdict.effects) == (UNICODE, None)


@needs_desktop
def test_a_running_desktop_is_wiped_in_place_and_its_own_windows_stay(tmp_path, monkeypatch):
    with desktop(["galculator"]) as theirs:
        do(theirs, "type", text="42")
        session = theirs.seat.session
        for name in ("XAUTHORITY", "HOME", "XDG_CONFIG_HOME", "GSETTINGS_BACKEND", "DBUS_SESSION_BUS_ADDRESS"):
            monkeypatch.setenv(name, session.variables[name])
        result = study(tmp_path, display=session.display, workers=4)
        assert [(e.fork, e.wipes, e.success) for e in result.episodes] == [(None, 0, True), ("rerun", 1, True)]
        assert any("galculator" in text for text in result.run.trace(result.episodes[0].trace).texts.values())
        assert fields(do(theirs, "wait")) == ["42"]
        assert [window.app for window in theirs.seat.server.windows()] == ["Galculator"]


@needs_desktop
def test_reset_milestones_and_checks(tmp_path):
    (tmp_path / "logo.bin").write_bytes(b"\xff\0")
    (tmp_path / "check.sh").write_text('test "$(cat ~/seed)" = 7')
    text = """\
instruction: Nothing.
reference_length: 1
files: {art/logo.bin: {from: logo.bin}}
reset: echo $RESUME_SEED > seed
milestones: [test -f seed, test -f later]
tasks:
  - name: checked
    check: {seed: sh $RESUME_TASK_DIR/check.sh, logo: cmp art/logo.bin $RESUME_TASK_DIR/logo.bin, no: grep x absent}
  - {name: mistyped, check: gerp x seed}
"""
    suite = Desktop({"task_file": str(task_file(tmp_path, text))})
    with closing(suite.make("checked")) as env:
        env.reset(seed=7)
        assert env.milestones_held() == 1
        assert {c.name: c.passed for c in env.verify().checks} == {"seed": True, "logo": True, "no": False}
        assert env.verify().score == 0  # those two passed before the agent began
    with closing(suite.make("mistyped")) as env, pytest.raises(UsageError, match="gerp"):
        env.reset(seed=0)
        env.verify()


@needs_desktop
def test_no_password_of_a_command_or_an_app_is_recorded(tmp_path):
    text = "instruction: Go.\nreference_length: 1\ncheck: DB_PASS=hunter2 sh -c 'echo as $DB_PASS; false'\n"
    with closing(Desktop({"task_file": str(task_file(tmp_path, text))}).make("sign")) as env:
        env.reset(seed=0)
        assert [(check.name, check.found) for check in env.verify().checks] == [("check 1", "as SECRET-1")]
    text += "apps: env API_TOKEN=opensesame sh -c 'echo bad $API_TOKEN >&2; false'"
    suite = Desktop({"task_file": str(task_file(tmp_path, text))})
    with closing(suite.make("sign")) as env, pytest.raises(Broken, match="did not start: bad SECRET-2"):
        env.reset(seed=0)


@needs_desktop
def test_a_server_that_the_agent_was_to_start_is_its_own_failure(tmp_path):
    text = "instruction: Start it.\nreference_length: 1\ncheck: echo Connection refused >&2; false"
    with closing(Desktop({"task_file": str(task_file(tmp_path, text))}).make("sign")) as env:
        env.reset(seed=0)
        assert [check.passed for check in env.verify().checks] == [False]


def test_the_version_follows_the_content_and_not_the_way_it_is_saved(tmp_path):
    first = version(task_file(tmp_path))
    assert version(task_file(tmp_path, "# mine\n" + TASK.replace("\n", "\r\n"), "utf-16")) == first
    assert version(task_file(tmp_path, TASK.replace("reference_length", "Reference-Length"), "utf-8-sig")) == first
    assert version(task_file(tmp_path, TASK.replace("Dear", "Hello"))) != first
    path, versions = task_file(tmp_path, TASK + 'reset: sh "$RESUME_TASK_DIR"/reset.sh'), set()
    for script in ("true", "false"):
        (tmp_path / "reset.sh").write_text(script)
        versions.add(version(path))
    assert len(versions) == 2


def test_the_example_in_the_manual_loads(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/desktop.md").read_text(encoding="utf-8")
    example = re.search(r"```yaml\n(.*?)```", manual, re.S)[1]
    assert [t.milestones for t in Desktop({"task_file": str(task_file(tmp_path, example))}).templates()] == [2]


@pytest.mark.parametrize(
    "old,new,message",
    [
        ("check:", "chek:", "Did you mean 'check'"),
        ("reference_length: 3", "", "'reference_length' is missing"),
        ("length: 3", "length: many", "'reference_length' is not valid"),
        ("length: 3", "length: 3\nstep_budget: 2", "less than"),
        ("length: 3", "length: 3\nname: a,b", "only letters"),
        ("length: 3", "length: 3\ntasks: []", "must be a list of tasks"),
        ("length: 3", "length: 3\ntasks: [{name: a}, {name: a}]", "two tasks are named 'a'"),
        ("  letter.txt:", "  ../letter.txt:", "within the task's folder"),
        ("  letter.txt:", "  /letter.txt:", "within the task's folder"),
        ("Dear all,", "{from: absent.txt}", "cannot read"),
        ("Dear all,", "[a]", "must be text"),
        ("Dear all,", "a\n  letter.txt/b: c", "listed as a file"),
        ("[mousepad letter.txt]", '[mousepad "a]', "closing quotation"),
        ("[mousepad letter.txt]", "['']", "each app is a command"),
        ("check: grep", "check: ' ' #", "not blank"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, old, new, message):
    status, _, error = command(
        "list", "tasks", "--env=desktop", "--task-file", task_file(tmp_path, TASK.replace(old, new))
    )
    assert status == 2
    assert message in error and "sign.yaml" in error


@needs_desktop
def test_doctor_names_what_is_missing(tmp_path):
    path = task_file(tmp_path, TASK.replace("[mousepad", "[no-such-editor"))
    status, out, _ = command("doctor", "--env=desktop", "--task-file", path)
    assert status == 2
    assert "a private session starts" in out and "no-such-editor" in out


def test_a_running_desktop_needs_a_name_and_the_users_own_tasks():
    with pytest.raises(UsageError, match="such as :0"):
        Desktop({"display": ""})
    with pytest.raises(UsageError, match="--task-file"):
        Desktop({"display": ":0"}).make("shred-codes")
