"""Nothing that a backbone keeps may cross a wipe, and `resume check backbone` finds what could."""

from pathlib import Path

import pytest
from support import toy
from support.command import command
from support.model_server import ModelServer

import resume

REMEMBERING = """
from support import toy

from resume.backbone import Completion
from resume.reference.backbone import Reference

GLOBAL = []


class Remembering(Reference):
    shared = []

    def __init__(self):
        super().__init__(toy.Toy().solvers())
        self.own, self.calls = [], 0

    def complete(self, prompt, schema):
        self.calls += 1
        earlier = {place}
        history = [part for part in earlier if part.startswith("- ")]
        earlier += [part for part in prompt.parts if isinstance(part, str)]
        parts = (*prompt.parts[:2], *history, *prompt.parts[2:])
        return super().complete(prompt.model_copy(update={{"parts": parts}}), schema)
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plug_in(place):
    Path("mine.py").write_text(REMEMBERING.format(place=place))
    return "./mine.py"


@pytest.mark.parametrize("fork", ["replay", "rerun"])
def test_an_attribute_of_the_backbone_does_not_survive_the_wipe(fork):
    keys = {"env": toy.SPEC, "tasks": "parcels", "seeds": 1, "memory": "none", "cuts": 50, "arms": "wipe"}
    control, wipe = resume.run(**keys, backbone=plug_in("self.own"), fork=fork, workers=1).episodes
    assert (control.success, wipe.reached, wipe.success) == (True, True, False)


@pytest.mark.parametrize(
    ("place", "named"),
    [("self.own", "attribute self.own"), ("self.shared", "attribute Remembering.shared"), ("GLOBAL", "global GLOBAL")],
)
def test_the_check_names_where_prompts_are_kept(place, named):
    done = command("check", "backbone", plug_in(place))
    assert done.status == 1 and named in done.out and "self.calls" not in done.out


def test_the_check_passes_one_that_only_counts_its_calls():
    assert command("check", "backbone", plug_in("[]")).status == command("check", "backbone", "reference").status == 0


@pytest.mark.parametrize(("answer", "failed"), [("earlier", "wipe"), ("prose", "actor"), ("valid", None)])
def test_the_check_on_a_server(answer, failed):
    def reply(call):
        if answer == "prose":
            return "I would click it."
        told = server.calls[0].prompt.text.partition("Your code: ")[2][:10] if answer == "earlier" else ""
        return f'{{"codes": [], "remarks": "", "action": {{"type": "type", "text": "{told}"}}}}'

    with ModelServer(reply) as server:
        done = command("check", "backbone", "openai:m", "--base-url", server.url)
    assert (done.status, server.received) == (bool(failed), 3)
    assert f"FAILED  {failed}" in done.out or not failed


def test_the_check_names_a_reply_of_the_wrong_type():
    Path("mine.py").write_text("import resume\nclass Mine(resume.Backbone):\n    def complete(self, *_): return '{}'")
    done = command("check", "backbone", "./mine.py")
    assert done.status == 1 and "must return a resume.backbone.Completion" in done.out
