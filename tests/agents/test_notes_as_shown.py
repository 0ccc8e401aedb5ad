"""A model sees one scale everywhere, and the tables report the note that it was really shown."""

import json
import re

import pytest
from pydantic import BaseModel

import resume
from resume.backbone import Completion
from resume.core.screen import Screen
from resume.core.view import View
from resume.prompts import Decision

pytestmark = pytest.mark.slow

HERE = __file__


class Thousandths(resume.Backbone):
    """Clicks the same point on its own scale at every step."""

    def __init__(self, scale: int = 1000):
        self.scale = scale

    def frame(self, size):
        return self.scale, self.scale

    def complete(self, prompt, schema):
        click = {"thought": "", "action": {"type": "click", "x": 501, "y": 333}}
        return Completion(text=json.dumps(click if issubclass(schema, Decision) else {"lines": ["seen"]}))


class Lines(BaseModel):
    lines: list[str] = []


class Asking(resume.Memory[Lines]):
    note = Lines

    def update(self, note, step, scribe):
        scribe.ask("Write.", step.parts(), Lines)
        return Lines(lines=[*note.lines, step.action.describe(step.before)])


class Album(BaseModel):
    screens: list[Screen] = []


class EveryScreen(resume.Memory[Album]):
    note = Album

    def update(self, note, step, scribe):
        return Album(screens=[*note.screens, step.before])

    def render(self, note):
        return note.screens


class Numbered(resume.Memory[Lines]):
    note = Lines

    def update(self, note, step, scribe):
        return Lines(lines=[*note.lines, "x" * 17])


def prompts_of(result, arm):
    trace = result.run.trace(next(e.trace for e in result.episodes if e.arm == arm))
    return [(call.purpose, trace.prompt(call, result.run.screens).text) for call in trace.paid]


@pytest.mark.parametrize("scribe", [None, f"{HERE}:Thousandths:scale=50"])
def test_the_history_the_note_and_the_scribe_use_the_actors_own_scale(run, scribe):
    keys = {"backbone": f"{HERE}:Thousandths", "memory": f"{HERE}:Asking", "progress": "steps", "max_steps": 6}
    result = run(**keys, scribe=scribe, cuts=25, arms="sham")
    for arm in ("control", "sham"):
        for purpose in ("actor", "scribe"):
            text = "\n".join(text for kind, text in prompts_of(result, arm) if kind == purpose)
            assert set(re.findall(r"click at (\S+)", text)) == {"501,333"}
            assert set(re.findall(r"size=(\w+)", text)) == {"1000x1000"}


def test_a_successor_with_another_scale_is_given_the_history_in_its_own(run):
    keys = {"backbone": f"{HERE}:Thousandths", "successor": f"{HERE}:Thousandths:scale=2000", "memory": "none"}
    result = run(**keys, progress="steps", max_steps=6, cuts=25, arms="sham")
    assert set(re.findall(r"click at (\S+)", prompts_of(result, "sham")[0][1])) == {"1000,670"}


@pytest.mark.parametrize("scale", [999, 1000])
@pytest.mark.parametrize("size", [(1024, 768), (1000, 1000), (200, 2400)])
def test_all_of_a_models_scale_is_on_the_screen(scale, size):
    view, screen = View(frame=lambda size: (scale, scale)), Screen(size=size)
    for value in range(scale + 1):
        action = view.to_pixels(resume.Action(type="drag", x=value, y=value, to_x=value, to_y=value), screen)
        assert action.problem(screen) is None and action.to_x < size[0] and action.to_y < size[1]
    assert view.to_pixels(resume.Action(type="click", x=scale + 9, y=0), screen).problem(screen)


def test_a_note_of_screens_is_as_large_as_the_text_that_was_shown(run):
    result = run(memory=f"{HERE}:EveryScreen", cuts=50, arms="wipe", observation="elements")
    wipe = result.episodes[-1]
    shown = prompts_of(result, "wipe")[0][1].partition("# Your note\n")[2].partition("\n# Current screen")[0]
    assert wipe.note_chars == len(shown) - (wipe.note_screens - 1) > 1000  # less the line breaks between its parts
    assert (wipe.note_screens, wipe.written_chars, wipe.evicted_chars) == (wipe.cut_step, 0, 0)


def test_what_the_budget_evicted_is_recorded(run):
    result = run(memory=f"{HERE}:Numbered", note_budget=70, cuts=50, arms="wipe")
    wipe = result.episodes[-1]
    # The heading and three lines of 20 characters fit. From the fourth step on, each one evicts a line.
    assert (wipe.written_chars, wipe.evicted_chars) == (66, 20 * (wipe.cut_step - 3))
    assert result.leaderboard[-1].evicted_chars == wipe.evicted_chars
    trace = result.run.whole_trace(wipe.trace)
    before, at = trace.moments()[3:5]
    assert before.uncut_note is None and len(json.loads(trace.texts[at.uncut_note])["lines"]) == 4
