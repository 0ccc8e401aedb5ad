import subprocess
import sys

import pytest
from resume.envs import installing
from resume.envs.browser import chromium, install

from resume.core.environment import Finding
from resume.errors import UsageError

pytestmark = pytest.mark.slow


def executable(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\nexit 1\n")
    path.chmod(0o755)
    return str(path)


def test_the_order_in_which_browsers_are_found(monkeypatch, tmp_path):
    monkeypatch.delenv(chromium.SETTING, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    with pytest.raises(UsageError, match="No Chromium"):
        chromium.find()
    for name in ("chromium_headless_shell-1/linux/chrome-headless-shell", "chromium", "chromium-headless-shell"):
        path = executable(tmp_path / name)
        assert chromium.find() == path
    monkeypatch.setenv(chromium.SETTING, executable(tmp_path / "mine"))
    assert chromium.find() == str(tmp_path / "mine")


def test_a_browser_that_does_not_start_exits_2(monkeypatch, tmp_path):
    monkeypatch.setenv(chromium.SETTING, executable(tmp_path / "mine"))
    result = subprocess.run([sys.executable, "-m", install.__name__], capture_output=True, text=True, timeout=120)
    assert result.returncode == 2
    assert "does not start" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("works_after", "expected", "status"),
    [
        (0, [], 0),
        (1, ["playwright"], 0),
        (3, ["playwright", "update", "-y"], 0),
        (9, ["playwright", "update", "-y"], 2),
    ],
)
def test_each_source_is_tried_only_while_no_browser_starts(monkeypatch, capsys, works_after, expected, status):
    commands = []
    monkeypatch.delenv(chromium.SETTING, raising=False)
    monkeypatch.setattr(installing.shutil, "which", lambda name: name)
    for module in (install, installing):
        monkeypatch.setattr(module, "run", lambda what, command, limit: commands.append(command) or True)
    monkeypatch.setattr(chromium, "doctor", lambda: [Finding("Chromium", len(commands) >= works_after, "")])
    assert install.main() == status
    assert all(word in command for word, command in zip(expected, commands, strict=True))
    assert ("apt-get install chromium-headless-shell" in capsys.readouterr().err) == (status == 2)


def test_a_download_that_stalls_is_stopped(capsys):
    assert not installing.run("Stalling", [sys.executable, "-c", "import time; time.sleep(60)"], 0.2)
    assert "not finished" in capsys.readouterr().err
