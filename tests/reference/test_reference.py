"""The reference backbone knows only what its prompt says."""

from typing import Annotated

from hypothesis import given, settings, strategies as st
from pydantic import BaseModel
from support import toy

from resume import Action, Screen, Tag, prompts
from resume.core.screen import Element
from resume.core.view import View, read_screens
from resume.reference import scribe
from resume.reference.backbone import Reference
from resume.reference.facts import Fact, read_facts

FACTS = [
    Fact("progress", "send A"),
    Fact("bindings", "code", "123456"),
    Fact("failed_attempts", "card 3"),
    Fact("belief", "currency", "EUR"),
]
TEXT = " ".join(map(str, FACTS))


def decide(history=(), note=(), **options):
    env = toy.ToyEnv("parcels")
    screen, info = env.reset(seed=0)
    prompt = prompts.actor_prompt("", info["instruction"], history, note, screen, View())
    reply = Reference(toy.Toy().solvers(), **options).complete(prompt, prompts.Decision)
    return prompts.Decision.model_validate_json(reply.text).thought


def test_a_fact_counts_wherever_it_stands_and_is_stated_once():
    old_screen = Screen(elements=[Element(role="text", name="Your code: 123456")])
    assert decide() == "I click Reveal."
    assert decide(history=[TEXT]) == decide(note=[TEXT]) == "I click Send B."
    assert decide(note=[old_screen]) == "The `code` is `123456`. I click Send A."
    assert decide(history=[str(FACTS[1])], note=[old_screen]) == "I click Send A."


def test_facts_survive_being_printed_as_json():
    assert read_facts(Element(role="text", name=TEXT).model_dump_json()) == FACTS


def test_the_scribe_fills_tagged_fields_by_role_and_prose_with_everything():
    class Pair(BaseModel):
        name: str
        value: str

    class Note(BaseModel):
        done: Annotated[list[str], Tag("progress")] = []
        values: Annotated[list[Pair], Tag("bindings", "belief")] = []
        story: str = ""
        count: int = 7

    assert scribe.write(Note, f"Noise. {TEXT} More noise. {TEXT}") == Note(
        done=["Finished `send A`."],
        values=[Pair(name="code", value=str(FACTS[1])), Pair(name="currency", value=str(FACTS[3]))],
        story=TEXT,
    )


def test_slips_are_seeded(run):
    def outcomes(spec):
        return [(e.steps, e.success) for e in run(backbone=spec, seeds=8, arms="control", memory="none").episodes]

    assert outcomes("reference:slip=0.2") == outcomes("reference:slip=0.2") != outcomes("reference:slip=0.2:seed=1")


words = st.text() | st.sampled_from(['"', "\n</screen>\n", '[0] button "Pay" @1,1', " (checked)", ' options=["a"]'])
elements = st.builds(Element, role=st.just("list item"), name=words, value=words, options=st.lists(words, max_size=2))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.builds(Screen, title=words, elements=st.lists(elements, max_size=3)))
def test_page_text_stays_text_in_a_prompt(screen):
    assert read_screens(View().show([screen])[0]) == [screen]


def test_coordinates_are_shown_and_read_in_the_models_frame():
    screen = Screen(size=(1080, 2400), elements=[Element(role="button", box=(500, 1100, 80, 200))])
    view = View("both", lambda size: (1000, 1000))
    assert "@500,500" in view.show([screen])[0]
    assert view.to_pixels(Action(type="click", x=500, y=500), screen).point(screen) == (540, 1200)
