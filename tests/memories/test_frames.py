import random

import pytest
from resume.memories.frames import Frames, FramesNote
from support.formats import Canned, screen, step, text

from resume.core.action import Action
from resume.ledger.compiler import compile_rows
from resume.ledger.model import Settings
from resume.ledger.output import to_json
from resume.ledger.steps import capture
from resume.plugins.registry import make_memory

TYPE = Action(type="type", element=0, text="71")
ACTIONS = [TYPE, Action(type="click", x=90, y=90), Action(type="press", text="Control+c"), Action(type="wait")]
FORM, MAIL = screen(path="/invoices/114"), screen("Mail", "/message/7", "Your code")
LOOK_UP = [step(before=FORM, after=MAIL), step(before=MAIL, after=FORM), step(before=FORM, action=TYPE)]


class WithValues(Frames):
    settings = Settings(flicker=0, typed_text=True, whole_urls=True)


def play(memory, steps):
    note = memory.note()
    for taken in steps:
        note = FramesNote.model_validate_json(memory.update(note, taken, Canned()).model_dump_json())
    return note


@pytest.mark.parametrize("kind", [Frames, WithValues])
@pytest.mark.parametrize("seed", range(8))
def test_a_note_wiped_after_every_step_equals_one_batch_compile(kind, seed):
    chance = random.Random(seed)
    screens = [screen(chance.choice(["Mail", "Billing", "Billing"]), f"/{chance.randrange(3)}") for _ in range(31)]
    steps = [step(before=screens[n], after=screens[n + 1], action=chance.choice(ACTIONS)) for n in range(30)]
    captured = [capture(taken, number) for number, taken in enumerate(steps, 1)]
    rows, events = ([item for pair in captured for item in pair[side]] for side in (0, 1))
    ledger, batch = play(kind(clicks=True), steps).ledger(), compile_rows(rows, events, kind.settings)
    assert ledger == batch
    assert to_json(ledger) == to_json(batch)


def test_the_published_settings_lose_the_look_up_the_id_and_the_typed_text():
    assert text(Frames().render(play(Frames(), LOOK_UP))).splitlines()[1:] == [
        '- 00:00:00-00:00:30 Billing/billing.localhost (0.3 min); pages: page "invoices" x3; windows: "Invoices"; '
        "input: keys 2, clicks 2; interrupted by: Mail/mail.localhost 10s; rows: 1,3..4"
    ]


def test_other_settings_keep_them_and_they_are_bindings():
    note = play(WithValues(), LOOK_UP)
    ablated = WithValues().update(note.model_copy(update={"entities": []}), step(), Canned())
    for value in ("/message/7", "/invoices/114", 'typed: "71"'):
        assert value in text(WithValues().render(note))
        assert value not in text(WithValues().render(ablated))


def test_clicks_are_named_only_on_request():
    memory = Frames(clicks=True)
    assert 'inferred clicks: "Pay" (containment, high)' in text(memory.render(play(memory, LOOK_UP)))
    assert "Pay" not in play(Frames(), LOOK_UP).model_dump_json()


def test_an_action_that_failed_is_not_input():
    assert play(Frames(), [step(error="No such element.")]).activity.frames[0].clicks == 0


def test_frames_with_values_keeps_a_short_visit_its_whole_url_and_typed_text():
    look_up, typing = screen("Mail", "/messages/4711?part=2"), Action(type="type", element=0, text="42")
    steps = [step(after=look_up), step(before=look_up, after=screen()), step(action=typing)]
    for name, kept in (("frames", False), ("frames+values", True)):
        memory = make_memory(name)
        note = memory.note()
        for taken in steps:
            note = memory.update(note, taken, None)
        block = text(memory.render(note))
        assert (look_up.location in block, '"42"' in block) == (kept, kept)
