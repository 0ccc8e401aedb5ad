"""A study of one web task, in which a loopback model takes the steps that a test lists."""

import json
import re

import resume
from resume.core.view import read_screens

from .command import command
from .model_server import KEY, ModelServer
from .sites import on


def following(*steps):
    """An `answer` that takes these steps and then declares done. Each is what `on` takes, or a function of the screen.

    It finds its place by counting the steps in the history.
    """

    def answer(call):
        screen, taken = read_screens(call.prompt.text)[-1], len(re.findall(r"(?m)^  Action: ", call.prompt.text))
        step = steps[taken] if taken < len(steps) else ("done",)
        action = on(screen, *(step(screen) if callable(step) else step)).model_dump(exclude_none=True)
        return json.dumps({next(iter(call.schema["properties"])): "", "action": action})

    return answer


def play(folder, monkeypatch, task, *steps, flags=("--memory=none", "--no-screenshots", "--observation=elements")):
    """The control's row, what the command printed, and the requests to the model. The run is in `folder / "run"`."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    (folder / "tasks.yaml").write_text(f"reference_length: 9\n{task}")
    with ModelServer(following(*steps)) as server:
        output = command(
            "run", "--env=web", f"--task-file={folder}/tasks.yaml", "--backbone=anthropic:claude-sonnet-4-6",
            f"--base-url={server.url}", "--seeds=1", "--arms=control", f"--out={folder}/run", *flags,
        )  # fmt: skip
    [episode] = resume.episodes(folder / "run")
    return episode, output, server.calls
