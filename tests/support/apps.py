"""The reference backbone on the real apps, with its whole history and no study round it."""

from resume.envs.apps.suite import Apps

from resume import prompts
from resume.reference.backbone import Reference
from resume.view import View


def solve(env, tamper=lambda action: action):
    """Yields each step's decision and `info`, until the episode ends. `tamper` may change an action."""
    reference, thoughts = Reference(Apps().solvers()), []
    while True:
        prompt = prompts.actor_prompt("", env.task.instruction, thoughts, [], env.screen, View("elements"))
        decision = prompts.Decision.model_validate_json(reference.complete(prompt, prompts.Decision).text)
        thoughts.append(decision.thought)
        *_, terminated, truncated, info = env.step(tamper(decision.action))
        yield decision, info
        if terminated or truncated:
            return
