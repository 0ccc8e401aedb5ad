import io
import subprocess
import sys

import PIL.Image
import pytest
from gymnasium.utils.env_checker import check_env
from resume.envs.miniwob.catalogue import LEFT_OUT, LENGTHS
from resume.envs.miniwob.env import PAGES
from resume.envs.miniwob.solvers import SOLUTIONS, SUBMITTED
from resume.envs.miniwob.suite import MiniWob
from support.miniwob_play import replays, solve

import resume
from resume.core.action import Action
from resume.errors import UsageError

pytestmark = pytest.mark.slow

DONE = Action(type="done")


def names(env):
    return [element.name for element in env.screen.elements]


def click(env, name):
    assert env.step(Action(type="click", element=names(env).index(name)))[4]["error"] is None


@pytest.fixture
def boxes():
    with MiniWob().make("click-checkboxes-large") as env:
        env.screenshots = False
        env.reset(seed=1)
        env.wanted = env.task.instruction.removeprefix("Select ").removesuffix(" and click Submit.").split(", ")
        yield env


def test_every_page_is_a_template_or_is_left_out_for_a_reason():
    assert sorted([*LENGTHS, *LEFT_OUT]) == sorted(page.stem for page in PAGES.glob("miniwob/*.html"))
    assert set(MiniWob().default_tasks()) < set(SOLUTIONS) < set(LENGTHS)
    with pytest.raises(UsageError, match="'stock-market' is left out of miniwob, because the price"):
        resume.plan(env="miniwob", tasks="stock-market")


def test_listing_templates_imports_neither_miniwob_nor_playwright():
    code = """from resume.envs.miniwob.suite import *; import sys; MiniWob().templates()
assert not {'miniwob', 'playwright'} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


@pytest.mark.parametrize("template", SOLUTIONS)
def test_the_solver_succeeds_in_exactly_the_reference_length(template):
    with MiniWob().make(template) as env:
        assert solve(env, seed=13) == 1
        assert env.steps == env.task.reference_length


def test_a_partly_right_answer_is_not_a_success(boxes):
    for name in [*boxes.wanted[:-1], "Submit"]:
        click(boxes, name)
    _, reward, _, _, info = boxes.step(DONE)
    assert (reward, info["verdict"].passed) == (0, False)
    assert 0 < info["verdict"].score < 1


def test_success_needs_both_the_submission_and_done(boxes):
    for name in boxes.wanted:
        click(boxes, name)
    assert boxes.verify().checks[0].found is None
    click(boxes, "Submit")
    assert boxes.step(Action(type="give_up"))[1] == 0
    assert boxes.step(DONE)[1] == 1


def test_the_screen_after_submitting_hides_the_reward_and_offers_no_second_try(boxes):
    def submit(ticks):
        boxes.reset(seed=1)
        for name in ticks:
            click(boxes, name)
        boxes.screenshots = True
        click(boxes, "Submit")
        boxes.screenshots = False
        return boxes.screen

    assert submit(boxes.wanted) == submit([])
    reward = boxes.reward
    for action in (
        Action(type="click", x=240, y=300),
        Action(type="press", text="Enter"),
        Action(type="follow", text=f"{boxes.screen.location}?again"),
        Action(type="follow", text="/miniwob/click-test.html"),
        Action(type="back"),
    ):
        boxes.step(action)
        assert (names(boxes), boxes.reward) == ([SUBMITTED], reward)


def test_the_pages_time_limit_is_off(boxes):
    """Timers fire in order, so were the limit still set it would end the episode before the evaluation returns."""
    boxes.evaluate("core.EPISODE_MAX_TIME = 1; dispatchEvent(new Event('load')); new Promise(r => setTimeout(r, 50))")
    assert boxes.reward is None


def test_gymnasium_accepts_it_and_the_screenshot_is_enlarged():
    with MiniWob().make("click-test") as env:
        check_env(env, skip_render_check=True)
        screen, _ = env.reset(seed=3)
        picture = PIL.Image.open(io.BytesIO(screen.screenshot.png)).convert("RGB")
        assert picture.size == screen.size == (480, 630)
        assert picture.getpixel((470, 120)) == (255, 255, 0)
        x, y = screen.elements[1].centre
        env.step(Action(type="click", x=x, y=y))
        assert env.step(DONE)[1] == 1


@pytest.mark.parametrize("template", ["book-flight", "email-inbox"])
def test_random_actions_replay(template):
    assert replays(template, seed=2, thinking=0)
