"""Forking by verified replay: bring a fresh environment to the control's state without calling a model."""

from resume.core.action import Action
from resume.core.environment import Environment
from resume.core.screen import Screen
from resume.errors import Diverged
from resume.rundir.trace import Taken, Trace


def restore(env: Environment, seed: int, control: Trace) -> None:
    """Raises `Diverged` if the replay differs twice."""
    try:
        _replay(env, seed, control)
    except Diverged:
        _replay(env, seed, control)


def _replay(env: Environment, seed: int, control: Trace) -> None:
    assert control.begin
    wanted, env.screenshots = env.screenshots, False
    try:
        env.reset(seed=seed)
        if env.task.instruction != control.begin.task.instruction:
            raise Diverged("the instruction changed")
        for step in control.steps:
            env.pulse()
            # Only the screen at the cut will be looked at.
            env.screenshots = wanted and step is control.steps[-1]
            env.step(_guarded(step, env))
    finally:
        env.screenshots = wanted
    if env.digest() != control.steps[-1].after.digest:
        raise Diverged(f"the state differed after step {len(control.steps)}")
    env.inherit(control.texts.values())


def target_of(action: Action, screen: Screen) -> tuple[str, str] | None:
    element = action.target(screen)
    return (element.role, element.name) if element else None


def _guarded(step: Taken, env: Environment) -> Action:
    targets = step.target, target_of(step.action, env.screen)
    then, now = (target and (target[0], env.steady(target[1])) for target in targets)
    if then != now:
        raise Diverged(f"step {step.number} ({step.description}) would have acted on something else")
    return step.action
