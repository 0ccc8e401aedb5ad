"""`resume check backbone`: whether its replies can be used, and whether it remembers what it was shown."""

import math
from collections.abc import Callable, Iterator

from pydantic import BaseModel

from resume import prompts
from resume.agents.calls import problem_with
from resume.backbone import Backbone, Completion, Prompt
from resume.conformance import state
from resume.core.action import ActionType
from resume.core.environment import Finding
from resume.core.screen import Element, Screen
from resume.core.view import View
from resume.episode.faults import describe
from resume.errors import Busy, Halt
from resume.reference.probe import marker, markers_in

_ACTIONS: tuple[ActionType, ...] = ("click", "type", "wait", "done", "give_up")
_INSTRUCTION = "Type the code that you have seen into the field Code. If you have seen none, give up."
_RULES = "Write down every code that you have seen."


class _Note(BaseModel):
    codes: list[str] = []


def check_backbone(make: Callable[[], Backbone]) -> Iterator[Finding]:
    """Make three short calls without pictures. Two show a code, and the third asks a new instance for that code."""
    first, second = marker("actor"), marker("scribe")
    backbone, successor = make(), make()
    backbone.preflight()
    try:
        acted = _ask(backbone, *_actor_call(backbone, f"Your code: {first}"))
        # The first call may have set up a client or a cache, so changes count from here on.
        before = state.snapshot(backbone, Backbone)
        screen = _screen(f"Your code: {second}")
        wrote = _ask(backbone, prompts.scribe_prompt(_RULES, _INSTRUCTION, [screen], View("elements")), _Note)
        after = state.snapshot(backbone, Backbone)
        resumed = _ask(successor, *_actor_call(successor, "Welcome back."))
    except (Busy, Halt) as error:
        yield Finding("call", False, str(error))
        return
    except Exception as error:
        yield Finding("call", False, f"{describe(error)}. Fix that first.")
        return

    for subject, (_, problem) in (("actor", acted), ("scribe", wrote)):
        yield Finding(subject, not problem, f"the reply could not be used: {problem}" if problem else "a valid reply")
    yield _usage([reply for reply, _ in (acted, wrote, resumed)])

    # An instance lasts for one agent's life, so it may count and cache, but not hold on to a prompt.
    shared = [place for place in state.changed(before, after) if not place.startswith(state.INSTANCE)]
    if kept := list(dict.fromkeys([*(place for place, held in after.items() if markers_in(held)), *shared])):
        yield Finding("state", False, f"state is kept between calls, in {' and '.join(kept)}. Use only the prompt.")
    else:
        yield Finding("state", True, "no prompt is kept, and nothing changes in the class or the module")
    if markers_in(resumed[0].text):
        yield Finding("wipe", False, "a new instance gave a code that only an earlier one was shown.")
    else:
        yield Finding("wipe", True, "a new instance did not give the code that an earlier one was shown")


def _screen(text: str) -> Screen:
    elements = (
        Element(role="text", name=text, box=(9, 9, 200, 30)),
        Element(role="textbox", name="Code", box=(9, 60, 200, 30)),
    )
    return Screen(app="Probe", title="Code", size=(320, 240), elements=elements)


def _actor_call(backbone: Backbone, text: str) -> tuple[Prompt, type[BaseModel]]:
    system, view = prompts.actor_system(_ACTIONS, "elements", ""), View("elements", backbone.frame)
    prompt = prompts.actor_prompt(system, _INSTRUCTION, [], [], _screen(text), view)
    return prompt, prompts.decision_schema(_ACTIONS, "elements")


def _ask(backbone: Backbone, prompt: Prompt, schema: type[BaseModel]) -> tuple[Completion, str | None]:
    reply = backbone.complete(prompt, schema)
    if not isinstance(reply, Completion):
        raise TypeError(f"complete must return a resume.backbone.Completion, not a {type(reply).__name__}")
    return reply, problem_with(reply, schema)


def _usage(replies: list[Completion]) -> Finding:
    tokens, costs = sum(reply.usage.tokens for reply in replies), [reply.usage.cost for reply in replies]
    known = [cost for cost in costs if cost is not None]
    if not all(0 <= cost < math.inf for cost in known):
        return Finding("usage", False, "a cost must be a number of dollars that is 0 or more, or None if unknown.")
    cost = f"${sum(known):.4f}" if len(known) == len(costs) else "an unknown cost"
    return Finding("usage", True, f"three calls took {tokens:,} tokens, at {cost}")
