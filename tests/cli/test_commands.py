import csv
import io
import json
import subprocess
import sys

import pytest
from support import toy
from support.command import command

from resume.plugins import registry

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --memory checkpiont", "Did you mean 'checkpoint'?"),
        ("run --env ofice", "Did you mean 'office'?"),
        ("run quik", "Did you mean 'quick'?"),
        ("run --tasks pay-invoice", "Did you mean 'pay-invoices'?"),
        ("run --arms wpie", "Did you mean 'wipe'?"),
        ("run --backbone antropic:claude", "Did you mean 'anthropic'?"),
        ("run --backbone anthropic", "needs a model"),
        ("run --backbone anthropic:claude-sonnet-4-6", "ANTHROPIC_API_KEY"),
        ("run --backbone openai:gpt-5", "OPENAI_API_KEY"),
        ("run --backbone reference:slip=2", "slip=2 is not valid"),
        ("run --memory last-n:m=2", "Choose from: n"),
        ("run --memory ./nowhere.py", "does not exist"),
        ("run --backbone gpt-5.5", "openai:gpt-5.5"),
        ("run --backbone claude-sonnet-4-6", "anthropic:claude-sonnet-4-6"),
        ("run --memory frames:seconds=5,clicks=true", "Join options with colons"),
        ("run --overflow 500 --context note-only", "would never wipe"),
        ("run --out " + "x" * 300, "Cannot use"),
        ("run --cuts 0", "from 1 to 99"),
        ("run --cuts 25,100", "from 1 to 99"),
        ("run --cuts -5", "from 1 to 99"),
        ("run --env miniwob --tasks login-user --max-steps 2", "50% of login-user comes after step 2"),
        ("run --max-steps 0", "--max-steps"),
        ("run --seeds 0", "--seeds"),
        ("run --max-cost nan", "--max-cost"),
        ("run missing.yaml", "missing.yaml does not exist"),
        ("run --env miniwob --progress milestones", "has no milestones"),
        ("run --env miniwob --tasks book-flight*,drag-box", "The reference backbone cannot do"),
        ("run --observation screenshot", "reads element lists"),
        ("run --backbone openai:m --base-url http://me:hunter2@127.0.0.1/v1", "may hold no password"),
        ("ablate --field beleif", "Did you mean 'belief'?"),
        ("ablate nowhere --field belief", "nowhere does not exist"),
        ("list memorys", "Did you mean 'memories'?"),
        ("doctor --env ofice", "Did you mean 'office'?"),
    ],
)
def test_bad_input_exits_2_with_one_message_before_anything_is_run(tmp_path, arguments, message):
    status, out, err = command(*arguments.split())
    assert (status, out) == (2, "")
    assert message in err
    assert err.count("\n") == 1
    assert "hunter2" not in err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["run", "doctor"])
def test_a_missing_browser_exits_2(tmp_path, monkeypatch, name):
    monkeypatch.setenv("RESUME_CHROMIUM", str(tmp_path / "no-browser"))
    done = subprocess.run([sys.executable, "-m", "resume", name], capture_output=True, text=True)
    assert done.returncode == 2
    assert "RESUME_CHROMIUM" in done.stdout + done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_run_prints_its_leaderboard_and_its_tables_keep_the_contract():
    status, out, err = command("run", "--env", toy.SPEC, "--memory", "checkpoint", "--memory", "none", "--out", "here")
    assert status == 0
    assert "calibrate the instrument" in " ".join(out.split())
    assert "Episodes 32/32" in err
    assert "Episodes" not in out

    episodes = command("episodes", "here", "--csv", "-").out
    assert episodes.startswith("env,backbone,memory,template,seed,arm,cut,field,status,success,")
    board = command("leaderboard", "here", "--csv", "-").out
    assert board.startswith("env,backbone,memory,cut,tasks,control_sr,wipe_sr,resumability,ci_low,ci_high,")
    pooled = {
        row["memory"]: float(row["resumability"]) for row in csv.DictReader(io.StringIO(board)) if row["cut"] == "all"
    }
    assert pooled == {"checkpoint": 1.0, "none": 0.0}


def test_error_episodes_exit_1_and_say_why():
    status, _, err = command("run", "--env", toy.SPEC, "--memory", "none", "--tasks", "broken")
    assert status == 1
    assert "the toy fell over" in err


@pytest.mark.parametrize(
    ("arguments", "some"),
    [
        ("memories", set(registry.MEMORIES.bundled)),
        ("envs", {"office", "miniwob"}),
        ("tasks", {"pay-invoices"}),
        ("tasks --env miniwob", {"click-checkboxes-large"}),
        ("protocols", {"quick", "standard"}),
    ],
)
def test_list(arguments, some):
    assert some <= {entry["name"] for entry in json.loads(command("list", *arguments.split(), "--json").out)}
    assert some <= set(command("list", *arguments.split()).out.split())


def test_help_loads_no_heavy_library():
    heavy = {"scipy", "matplotlib", "playwright", "anthropic", "openai", "ray"}
    code = f"import sys, resume.cli; print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
