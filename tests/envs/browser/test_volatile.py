import itertools

import pytest
from resume.envs.browser.volatile import COMMON, Volatile

from resume.core.action import Action
from resume.episode.fork import restore, target_of
from resume.errors import Diverged
from resume.rundir.trace import Begin, Moment, Taken, Trace

pytestmark = pytest.mark.slow

PATTERNS = (*COMMON, r"Code: \w+")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Saved at 9:59 AM", "Saved at 10:00 AM"),
        ("2024-03-31.23:59:58 by ann", "2024-04-01.00:00:03 by ann"),
        ("2024-03-31T23:59:58.123Z", "2024-04-01T00:00:03.9+01:00"),
        ("Edited just now", "Edited 3 seconds ago"),
        ("Edited less than a minute ago", "Edited 1 hour, 2 mins ago"),
        ("5s ago", "a moment ago"),
        ("/a?csrf=9f86d081884c7d659a2f&id=1", "/a?csrf=Zm9v-YmFyYmF6cXV4_12345&id=1"),
        ("/d/123e4567-e89b-12d3-a456-426614174000/edit", "/d/00000000-aaaa-4bbb-8ccc-0123456789ab/edit"),
    ],
)
def test_the_common_patterns_mask_times_and_tokens(one, other):
    assert Volatile(COMMON).steady(one) == Volatile(COMMON).steady(other)


@pytest.mark.parametrize(
    "text",
    ["Due 2024-03-31", "Total 12.50", "3 days", "Scale 1:100", "/issue?id=12", "/blog/top-10-ways-to-file-a-claim"],
)
def test_the_common_patterns_leave_data_alone(text):
    assert Volatile(COMMON).steady(text) == text


def changing(more=lambda visit: ""):
    """A page that is never the same twice."""
    visits = itertools.count(1)

    def page(request):
        n = next(visits)
        return (
            f"<title>At 10:0{n}</title><p>Code: k{n}x{n}z</p><p>Opens at 08:15</p><input aria-label=Field>"
            f"<a href='#9f86d081884c7d659a2{n}'>Edited {n} seconds ago</a>{more(n)}"
        )

    return {"/": page}


def played(env, *moves, note=""):
    """The trace of a control that made these moves."""

    def moment():
        return Moment(screen="", note="note", digest=env.digest(), milestones=0)

    trace = Trace(texts={"note": note}, begin=Begin(task=env.task, start=moment()))
    for kind, name, text in moves:
        action = Action(type=kind, element=env.names.index(name), text=text)
        target = target_of(action, env.screen)
        env.step(action)
        trace.add(
            Taken(
                number=env.steps, thought="", action=action, description=kind, target=target, error=None,
                after=moment(), calls=(),
            )
        )  # fmt: skip
    return trace


CLICK = ("click", "Edited 1 seconds ago", "")


def test_a_replay_passes_over_volatile_text_but_no_stored_reply_does(site):
    env = site(changing(), volatile=PATTERNS)
    control = played(env, CLICK, ("type", "Field", "08:15"))
    exact = env.exact_digest()
    restore(env, 0, control)
    assert (env.screen.title, env.names[0]) == ("At 10:02", "Code: k2x2z")
    assert env.exact_digest() != exact


def test_without_patterns_nothing_is_masked(site):
    env = site(changing())
    assert env.digest() == env.exact_digest()
    with pytest.raises(Diverged, match="something else"):
        restore(env, 0, played(env, CLICK))


def test_a_real_difference_still_diverges(site):
    env = site(changing(lambda visit: f"<p>{visit} items at 10:30</p>"), volatile=PATTERNS)
    with pytest.raises(Diverged, match="state differed"):
        restore(env, 0, played(env, CLICK))


def test_a_control_that_typed_a_token_is_not_replayed(site):
    env = site(changing(), volatile=PATTERNS)
    with pytest.raises(Diverged, match="state differed"):
        restore(env, 0, played(env, ("type", "Field", "k1x1z"), ("type", "Field", "")))


def test_a_successor_is_not_failed_for_the_controls_token(site):
    env = site(changing(), volatile=PATTERNS)
    restore(env, 0, played(env, CLICK, note="The code is k1x1z. Opens at 08:15."))
    for harmless in ("Opens 08:15", "k2x2z", "invented"):
        assert env.do("type", "Field", harmless) is None
    with pytest.raises(Diverged, match="k1x1z"):
        env.do("type", "Field", "k1x1z")
