"""Ways to play a MiniWoB++ task. Run as a script, it checks every template: `python miniwob_play.py replay|solve`."""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from resume.envs.miniwob.catalogue import LENGTHS
from resume.envs.miniwob.env import MiniWobEnv
from resume.envs.miniwob.solvers import SOLUTIONS
from resume.envs.miniwob.suite import MiniWob

from resume.core.action import Action
from resume.core.view import View
from resume.prompts import Decision, actor_prompt
from resume.reference.backbone import Reference


def solve(env, seed):
    """The reference backbone's reward. It keeps its thoughts, as it would in a study."""
    backbone, thoughts = Reference(MiniWob().solvers()), []
    env.screenshots = False
    env.reset(seed=seed)
    while True:
        prompt = actor_prompt("", env.task.instruction, thoughts, [], env.screen, View("elements"))
        decision = Decision.model_validate_json(backbone.complete(prompt, Decision).text)
        thoughts.append(decision.thought)
        _, reward, terminated, truncated, _ = env.step(decision.action)
        if terminated or truncated:
            return reward


def replays(name, seed, steps=4, thinking=1.0):
    """Whether random actions, with pauses like a model's, give the same digests when replayed at full speed."""
    chance, actions = random.Random(seed), []
    with MiniWobEnv(name) as env:
        env.reset(seed=seed)
        digests = [env.digest()]
        for _ in range(steps):
            time.sleep(thinking)
            actions.append(_any_action(env.screen, chance))
            env.step(actions[-1])
            digests.append(env.digest())
        env.screenshots = False
        env.reset(seed=seed)
        again = [env.digest()]
        for action in actions:
            env.step(action)
            again.append(env.digest())
    return digests == again


def _any_action(screen, chance):
    controls = [i for i, e in enumerate(screen.elements) if e.role != "text" and e.name != "Submit"]
    x, y = chance.randrange(screen.size[0]), chance.randrange(150, screen.size[1])
    if not controls:
        return Action(type="drag", x=x, y=y, to_x=screen.size[0] // 2, to_y=screen.size[1] // 2)
    index = chance.choice(controls)
    typing = screen.elements[index].role == "textbox" and chance.random() < 0.7
    return Action(type="type", element=index, text="an") if typing else Action(type="click", element=index)


def _check_replay(name):
    print(f"{name}: {'replays' if replays(name, seed=0) else 'DIFFERS'}", flush=True)


def _check_solver(name):
    with MiniWobEnv(name) as env:
        runs = [(solve(env, seed), env.steps, env.task.reference_length) for seed in range(20)]
    wrong = [(seed, *run) for seed, run in enumerate(runs) if run[0] != 1 or run[1] != run[2]]
    print(f"{name}: {min(r[1] for r in runs)} to {max(r[1] for r in runs)} steps; wrong: {wrong}", flush=True)


if __name__ == "__main__":
    check, names = {"replay": (_check_replay, LENGTHS), "solve": (_check_solver, SOLUTIONS)}[sys.argv[1]]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, sys.argv[2:] or names))
