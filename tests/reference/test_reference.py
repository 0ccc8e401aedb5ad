"""The reference backbone knows only what its prompt says."""

from hypothesis import given, settings, strategies as st
from resume.memories.agentprog import tree
from support import toy

from resume import Action, Screen, prompts
from resume.core.screen import Element
from resume.core.view import View, read_screens
from resume.reference.backbone import Reference
from resume.reference.facts import Statement, read_facts
from resume.reference.mind import Mind

FACTS = [
    Statement("progress", "send A"),
    Statement("bindings", "code", "123456"),
    Statement("failed_attempts", "card 3"),
    Statement("belief", "currency", "EUR"),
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


def code_in(history, note):
    prompt = prompts.actor_prompt("", "Do it.", history, note, Screen(), View())
    return Mind(prompt.text).recall("bindings", "code")


def test_the_latest_value_counts_wherever_it_stands():
    one, two, three = (str(Statement("bindings", "code", value)) for value in "123")
    assert code_in([], [one, two]) == code_in([one, two], []) == code_in([one], [two]) == "2"
    assert code_in([one, two], [one]) == "2"  # The note lags behind the history.
    assert code_in([one, two, one], [one, two]) == "1"
    assert code_in([one, two], [three]) == "3"


def test_agentprogs_previous_iteration_is_older_than_the_steps_above_it():
    places = [tree.Place(line=2, scopes=((1, iteration),)) for iteration in (1, 2)]
    nodes = [tree.Node(place=place, summary=f"The `code` is `{n}`.") for n, place in enumerate(places, 1)]
    history = tree.show(nodes, places[1])
    assert code_in(history, []) == code_in(history, ["The `code` is `2`."]) == "2"


def test_earlier_screens_are_parsed_only_for_a_solver_that_asks():
    past = [Screen(title=str(n)) for n in range(3)]
    mind = Mind(prompts.actor_prompt("", "Do it.", past, [], Screen(title="<screen app=\n"), View()).text)
    assert "screens" not in vars(mind)
    assert mind.screens == [*past, mind.screen]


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
