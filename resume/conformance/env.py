"""`resume check env`: try a suite's templates without a model, and say what to fix."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial

from gymnasium.utils.env_checker import check_env as check_gymnasium

from resume import prompts
from resume.core.action import ENDING, Action
from resume.core.environment import Environment, Finding, Suite
from resume.core.memory import SCREENS_IN_HISTORY, Step
from resume.core.screen import Part
from resume.core.task import Template
from resume.core.view import View
from resume.episode.faults import describe
from resume.reference.backbone import Reference


def check_env(suite: Suite, templates: Sequence[Template]) -> Iterator[Finding]:
    if (own := suite.acceptance()) is not None:
        yield from own
        return
    # Gymnasium's checker resets often and acts at random, so it is run only where a task can be started over.
    if suite.replays:
        yield _attempt("Gymnasium", suite, templates[0], _gymnasium)
    for template in templates:
        yield _attempt(template.name, suite, template, partial(_template, suite=suite, template=template))


def _attempt(subject: str, suite: Suite, template: Template, check: Callable[[Environment], str]) -> Finding:
    try:
        with closing(suite.make(template.name, next(iter(suite.devices() or ()), None))) as env:
            return Finding(subject, True, check(env))
    except _Fault as fault:
        return Finding(subject, False, str(fault))
    except Exception as error:
        return Finding(subject, False, describe(error))


class _Fault(Exception):
    pass


def _gymnasium(env: Environment) -> str:
    if missing := {"wait", *ENDING} - set(env.actions):
        raise _Fault(f"add {', '.join(sorted(missing))} to the environment's `actions`.")
    check_gymnasium(env, skip_render_check=True, skip_close_check=True)
    return "passes check_env"


def _template(env: Environment, suite: Suite, template: Template) -> str:
    env.reset(seed=0)
    if env.step(Action(type="done"))[1]:
        raise _Fault("it passes when the agent does nothing. Start from a state that fails a check.")
    if not suite.replays:
        return "starts, and fails when nothing is done"
    env.reset(seed=0)
    if template.has_solver:
        actions = _solve(env, suite)
    else:
        actions = [Action(type="wait")]
        env.step(actions[0])
    digest = env.digest()
    env.reset(seed=0)
    for action in actions:
        env.step(action)
    if env.digest() != digest:
        raise _Fault("the same seed and actions give another digest. Keep times, ports and random ids out of it.")
    solved = f"reference solves it in {len(actions)} steps, and it replays" if template.has_solver else "resets alike"
    return f"fails when nothing is done; {solved}"


def _solve(env: Environment, suite: Suite) -> list[Action]:
    reference, instruction, steps = Reference(suite.solvers()), env.task.instruction, list[Step]()
    while True:
        before = env.screen
        history: list[Part] = [
            *(step.summary() for step in steps),
            *(step.before for step in steps[-SCREENS_IN_HISTORY:]),
        ]
        prompt = prompts.actor_prompt("", instruction, history, [], before, View("elements"))
        decision = prompts.Decision.model_validate_json(reference.complete(prompt, prompts.Decision).text)
        after, reward, terminated, truncated, info = env.step(decision.action)
        steps.append(Step(instruction=instruction, before=before, after=after, error=info["error"], **dict(decision)))
        if reward:
            return [step.action for step in steps]
        if terminated or truncated:
            failed = ", ".join(check.name for check in info["verdict"].checks if not check.passed)
            raise _Fault(f"its solver ends after {len(steps)} steps without success ({failed or decision.thought}).")
