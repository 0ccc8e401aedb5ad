"""An environment can be used without a study, by itself or through Gymnasium."""

import gymnasium
import pytest
from support import toy

import resume
from resume.plugins import registry

pytestmark = pytest.mark.slow


def test_make_env_gives_a_working_environment():
    with resume.make_env(toy.SPEC, "parcels") as env:
        screen, info = env.reset(seed=3)
        assert info["instruction"].endswith("Order 3.") and screen.title == "Desk"
        _, reward, terminated, _, info = env.step(resume.Action(type="done"))
        assert (reward, terminated, info["verdict"].passed) == (0, True, False)


@pytest.mark.parametrize(
    ("env", "template", "hint"), [("ofice", "one-time-code", "office"), ("office", "one-time-cod", "one-time-code")]
)
def test_a_misspelt_name_gets_the_right_one(env, template, hint):
    with pytest.raises(resume.UsageError, match=f"'{hint}'"):
        resume.make_env(env, template)


def test_gymnasium_makes_a_bundled_environment():
    with gymnasium.make("resume.gym:resume/office-v0", template="one-time-code") as env:
        screen, _ = env.reset(seed=0)
        secure = [element.name for element in screen.elements].index("Secure message")
        assert env.step(resume.Action(type="click", element=secure))[0].title == "Secure message"
    assert {f"resume/{name}-v0" for name in registry.SUITES.bundled} <= set(gymnasium.registry)
