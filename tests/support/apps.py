"""Two ways to use the real apps: the reference backbone with no study round it, and bare requests."""

import http.client
from contextlib import closing

from resume.envs.apps.roundup import HOST
from resume.envs.apps.suite import Apps

from resume import prompts
from resume.core.view import View
from resume.reference.backbone import Reference


def solve(env):
    """Yields each step's decision and `info`, until the episode ends."""
    reference, thoughts = Reference(Apps().solvers()), []
    while True:
        prompt = prompts.actor_prompt("", env.task.instruction, thoughts, [], env.screen, View("elements"))
        decision = prompts.Decision.model_validate_json(reference.complete(prompt, prompts.Decision).text)
        thoughts.append(decision.thought)
        *_, terminated, truncated, info = env.step(decision.action)
        yield decision, info
        if terminated or truncated:
            return


def ask(app, method, path, body=None, kind="application/x-www-form-urlencoded"):
    """The status and text of the reply, with the headers that a page of the tracker would send."""
    headers = {"Host": HOST, "Origin": f"http://{HOST}", "Referer": f"http://{HOST}/", "Content-Type": kind}
    with closing(http.client.HTTPConnection("127.0.0.1", app.port, timeout=60)) as connection:
        connection.request(method, path, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()
