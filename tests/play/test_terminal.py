"""The installed command on a real pseudo-terminal, played from nothing but what it shows."""

import os
import pty
import re
import select
import subprocess
import sys
from pathlib import Path

from support import toy

from resume.rundir.store import Run


def until_asked(terminal):
    """What is printed up to the next input prompt, or the end."""
    shown = b""
    while not shown.endswith(b"\n> "):
        assert select.select([terminal], [], [], 300)[0], shown
        try:
            shown += (chunk := os.read(terminal, 65536))
        except OSError:  # how Linux says that the other side has closed
            break
        if not chunk:
            break
    return shown.decode()


def move(shown):
    current = shown.rpartition("== Current screen ==")[2]
    numbers = {name: number for number, name in re.findall(r'\[(\d+)\] \w+ "(.*?)"', current)}
    if "Code submitted." in numbers:
        return "done"
    if "OK" in numbers:
        return f"click {numbers['OK']}"
    for parcel in "ABCD":
        if f"`send {parcel}`" not in shown and f'click button "Send {parcel}"' not in shown:
            return f"click {numbers[f'Send {parcel}']}"
    code = re.search(r"`code` is `(\d+)`", shown)[1]
    return f"click {numbers['Submit']}" if code in current else f"type {numbers['Code']} {code}"


def test_a_person_finishes_a_task(tmp_path):
    terminal, other_end = pty.openpty()
    # No reply is ever as quick as this watchdog.
    arguments = [sys.executable, "-m", "resume", "play", "--env", toy.SPEC, "--watchdog", "0.000001"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    with subprocess.Popen(arguments, cwd=tmp_path, env=os.environ | {"TERM": "dumb"}, **streams) as process:
        os.close(other_end)
        try:
            shown, moves = until_asked(terminal), 0
            assert Path(re.search(r"Picture: (.*\.png)", shown)[1]).read_bytes().startswith(b"\x89PNG")
            os.write(terminal, b"clik 1\n")
            assert "No step was spent" in until_asked(terminal)
            while "== Task ==" in shown:
                assert not re.search(r"Success|Failure|checkpoint|50%|[Ss]tep \d", shown)
                os.write(terminal, f"{move(shown)}\n".encode())
                shown, moves = until_asked(terminal), moves + 1
            assert "Success." in shown
            assert process.wait(300) == 0
        finally:
            process.kill()
            os.close(terminal)
    (wipe,) = [e for e in Run.open(tmp_path / "runs/play").episodes() if e.arm == "wipe"]
    assert (wipe.backbone, wipe.success, wipe.steps) == ("human", True, wipe.cut_step + moves)
