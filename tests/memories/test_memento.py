import io

import pytest
from PIL import Image as Picture
from support.formats import Canned, screen, step, text

from resume.core.deletion import ablate
from resume.core.screen import Image
from resume.errors import Unusable, UsageError
from resume.plugins.registry import make_memory

MEMORY = make_memory("memento:capacity=3")


def photographed(colour):
    """The Pay button, at 100,100 and 80 by 30, is drawn in `colour`."""
    picture, png = Picture.new("RGB", (400, 300), "white"), io.BytesIO()
    picture.paste(colour, (100, 100, 180, 130))
    picture.save(png, "PNG")
    return screen().model_copy(update={"size": (400, 300), "screenshot": Image(png=png.getvalue())})


STEP = step(before=photographed((255, 0, 0)), after=photographed((0, 0, 255)))


def judged(salience=1, event="Paid.", values="", **region):
    return {"salience": salience, "event": event, "values": values, "region": region or {"elements": [0]}}


def after(*replies, steps=1, taken=STEP, budget=4000):
    note, scribe = MEMORY.note(), Canned(*replies)
    scribe.budget = budget
    for _ in range(steps):
        note = MEMORY.update(note, taken, scribe)
    assert not scribe.replies
    return note


@pytest.mark.parametrize(("salience", "kept"), [(0.49, 0), (0.5, 1), (float("nan"), 0), (float("inf"), 1), (-3, 0)])
def test_only_salient_steps_are_stored(salience, kept):
    note = after(judged(salience))
    assert len(note.entries) == kept
    assert MEMORY.note.model_validate_json(note.model_dump_json()) == note


@pytest.mark.parametrize(("side", "colour"), [("before", (255, 0, 0)), ("after", (0, 0, 255))])
def test_the_crop_is_the_chosen_region_of_the_chosen_screen(side, colour):
    note = after(judged(screen=side, elements=[0, 7, -1]))
    crop = MEMORY.render(note)[-1]
    assert crop.size == (104, 54)
    assert Picture.open(io.BytesIO(crop.png)).getpixel((52, 27)) == colour
    assert sum(isinstance(part, Image) for part in MEMORY.render(note)) == 1


def test_a_box_is_on_the_models_own_scale_and_is_held_to_the_screen():
    assert after(judged(box=[500, 500, 10**40, 1000])).entries[0].crop.size == (212, 162)


@pytest.mark.parametrize("region", [{"elements": [9]}, {"box": [1, 2]}, {"box": [900, 0, 100, 9]}, {"box": [-9] * 4}])
def test_a_senseless_region_leaves_the_summary_without_a_crop(region):
    assert MEMORY.render(after(judged(**region))) == ["Salient steps, oldest first:", "- Step 1: Paid."]


def test_without_screenshots_the_text_is_the_same():
    assert MEMORY.render(after(judged(), taken=step())) == MEMORY.render(after(judged()))[:-1]


def test_on_overflow_the_older_half_is_merged_and_keeps_its_most_salient_crop():
    replies = [judged(0.9, screen="before", elements=[0]), judged(0.6), judged(event="C."), judged(event="D.")]
    note = after(*replies, {"event": "A and B.", "values": "Code 7."}, steps=4)
    assert text(MEMORY.render(note)).endswith("- Steps 1-2: A and B. Code 7.\n- Step 3: C.\n- Step 4: D.")
    assert note.entries[0].crop == after(replies[0]).entries[0].crop != note.entries[1].crop


def test_text_past_the_budget_is_an_overflow_too():
    note = after(judged(event="A" * 60), judged(event="B" * 60), {"event": "Short."}, steps=2, budget=120)
    assert [entry.event for entry in note.entries] == ["Short."]


@pytest.mark.parametrize("reply", [Unusable("no"), {"event": " "}])
def test_a_failed_compression_loses_no_text(reply):
    note = after(*(judged(event=f"{letter}.") for letter in "ABCD"), reply, steps=4)
    assert [entry.event for entry in note.entries] == ["A. B.", "C.", "D."]


def test_the_least_salient_entry_is_dropped_first():
    note = after(judged(0.9, "A"), judged(0.6, "B"), judged(0.9, "C"), steps=3)
    assert [entry.event for entry in MEMORY.shrink(note).entries] == ["A", "C"]


def test_deleting_bindings_deletes_the_crops():
    note, _ = ablate(after(judged(values="Code 7.")), "bindings")
    assert MEMORY.render(note) == ["Salient steps, oldest first:", "- Step 1: Paid."]


def test_options_are_checked():
    with pytest.raises(UsageError, match="threshold=2"):
        make_memory("memento:threshold=2")
