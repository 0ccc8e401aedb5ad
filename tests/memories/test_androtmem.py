from typing import get_args

from hypothesis import given, settings, strategies as st
from resume.memories.androtmem import AnchorType, AndroTMem, Relation, retrieve
from support.formats import INSTRUCTION, Canned, step, text

from resume.core.notes import written


def changes(added=(), links=(), **rest):
    return {
        "added": [dict(zip(("id", "type", "content", "open", "evidence"), new, strict=False)) for new in added],
        "links": [dict(zip(("source", "relation", "target"), link, strict=True)) for link in links],
        **rest,
    }


def play(*replies):
    note = AndroTMem().start(INSTRUCTION, Canned(replies[0]))
    for reply in replies[1:]:
        note = AndroTMem().update(note, step(), Canned(reply))
    return note


GOALS = changes([(1, "subgoal", "Sign in.", True), (2, "subgoal", "Pay.", True)])
LEARNED = changes(
    [
        (3, "context_info", "The PIN is 4."),
        (4, "context_info", "The mail is from Ada."),
        (5, "dependency", "The code is 71.", False, "Code: 71"),
        (6, "exception", "Card 4 was declined."),
        *((n, "state_change", f"Setting {n} is on.") for n in (7, 8, 9)),
    ],
    [(3, "enables", 1), (4, "enables", 1), (5, "result_of", 4), (5, "prerequisite", 2), (6, "blocks", 2)],
)


def hidden(note):
    return {anchor.id for anchor in note.anchors} - {anchor.id for anchor in retrieve(note.anchors)}


def test_retrieval_keeps_what_open_subgoals_depend_on_through_any_links():
    assert hidden(play(GOALS, LEARNED)) == set()
    assert hidden(play(GOALS, LEARNED, changes(completed=[1]))) == {3}
    assert hidden(play(GOALS, LEARNED, changes(completed=[1, 2]))) == {3, 4, 5, 6}


def test_an_anchor_that_was_put_away_comes_back_when_it_is_linked_again():
    note = play(GOALS, LEARNED, changes(completed=[1]))
    assert "PIN" not in text(AndroTMem().render(note))
    scribe = Canned(changes(links=[(3, "enables", 2)]))
    assert "#3 [context_info] The PIN is 4." in text(AndroTMem().render(AndroTMem().update(note, step(), scribe)))
    assert "PIN" in scribe.prompts[0].text


def test_an_anchor_shows_its_evidence_and_links():
    line = "#5 [dependency] The code is 71. (step 1: Code: 71; result of #4; prerequisite of #2)"
    assert line in text(AndroTMem().render(play(GOALS, LEARNED)))


def test_deleting_the_subgoals_hides_nothing_else_and_leaves_no_link_behind():
    note = play(GOALS, LEARNED, changes(completed=[1]))
    shown = text(AndroTMem().render(note.model_copy(update={"anchors": note.anchors[2:]})))
    assert shown.count("\n#") == 7
    assert "#1" not in shown
    assert "#2" not in shown


def test_a_reused_number_overwrites_nothing():
    note = play(GOALS, changes([(1, "exception", "Locked.")], [(1, "blocks", 2)]))
    assert [anchor.content for anchor in note.anchors] == ["Sign in.", "Pay.", "Locked."]
    assert (note.anchors[2].id, note.anchors[2].links[0].target) == (3, 2)


def test_what_open_subgoals_need_is_dropped_last():
    note, gone = play(GOALS, LEARNED, changes(completed=[1])), []
    while note.anchors:
        note = AndroTMem().shrink(note)
        gone += sorted(set(range(1, 10)) - {anchor.id for anchor in note.anchors} - set(gone))
    assert gone == [3, 1, 7, 8, 9, 4, 5, 6, 2]


numbers = st.integers(0, 5) | st.sampled_from([-1, 10**40])
senseless = st.builds(
    changes,
    st.lists(st.tuples(numbers, st.sampled_from(get_args(AnchorType)), st.text(max_size=3), st.booleans()), max_size=4),
    st.lists(st.tuples(numbers, st.sampled_from(get_args(Relation)), numbers), max_size=6),
    completed=st.lists(numbers, max_size=2),
    dropped=st.lists(numbers, max_size=2),
)


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(st.lists(senseless, min_size=1, max_size=4))
def test_any_reply_leaves_a_sound_graph(replies):
    note = play(*replies)
    ids = [anchor.id for anchor in note.anchors]
    assert ids == sorted(set(ids))
    assert all(link.target in ids and link.target != a.id for a in note.anchors for link in a.links)
    assert text(AndroTMem().render(note)).count("\n") == len(retrieve(note.anchors))
    assert not ids or written(AndroTMem().shrink(note)) < written(note)
