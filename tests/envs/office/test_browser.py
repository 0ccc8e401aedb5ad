"""What only a real browser can show of the apps."""

import re

import pytest
from gymnasium.utils.env_checker import check_env
from resume.envs.office.suite import Office

from resume.core.action import Action

pytestmark = pytest.mark.slow


@pytest.fixture
def env():
    with Office().make("one-time-code") as env:
        env.screenshots = False
        yield env


def act(env, kind, name=None, text=""):
    names = [e.name for e in env.screen.elements]
    screen, *_, info = env.step(Action(type=kind, element=name and names.index(name), text=text))
    assert info["error"] is None
    return " ".join(f"{e.name} {e.value}" for e in screen.elements)


def test_it_is_a_gymnasium_environment(env):
    check_env(env, skip_render_check=True)


def test_neither_back_nor_an_address_brings_up_a_receipt_or_what_was_typed(env):
    env.reset(seed=0)
    act(env, "click", "Secure message")
    code = re.search(r"code is (\d+)", act(env, "click", "View once"))[1]
    act(env, "click", "Files")
    act(env, "click", "Unlock archives")
    act(env, "type", "Access code", code)
    assert "is unlocked" in act(env, "click", "Unlock")
    assert code not in act(env, "back")
    assert code not in act(env, "back")
    assert "shown only once" in act(env, "back")
    assert "shown only once" in act(env, "follow", text="http://mail.localhost/receipt")


def test_the_digest_tells_apart_states_that_look_alike(env):
    def home_after(*clicks):
        env.reset(seed=0)
        for name in (*clicks, "Inbox"):
            act(env, "click", name)
        return env.screen.structure(), env.digest()

    looked, opened = home_after("Secure message"), home_after("Secure message", "View once")
    assert looked[0] == opened[0] and looked[1] != opened[1]
