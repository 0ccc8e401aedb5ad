"""Failure fingerprints: rules over an episode's steps and its verifier's checks.

The rules see the task from its first step. They are never told the arm, the cut or the ablated field.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from resume.records import Ending, FailureMode, Label
from resume.task import Check, Effect, Verdict
from resume.trace import Moment, Taken

LOOP = 3
"""How many times one action is taken in one state before it counts as a loop."""


class Fingerprint(NamedTuple):
    labels: tuple[Label, ...]
    """Causes in order of the first step that each cites, then the ending, then loops that did no harm."""
    failure_mode: FailureMode | None
    unjudged: tuple[FailureMode, ...]


def fingerprint(start: Moment, steps: Sequence[Taken], ending: Ending, verdict: Verdict) -> Fingerprint:
    effects, last = verdict.effects or (), len(steps)
    failed = [check for check in verdict.checks if not check.passed]
    labels = [*_retries(effects), *_duplicates(effects, verdict), *_strays(effects, failed)]
    labels += _wrong_values(failed, effects, {step for label in labels for step in label.steps}, last)
    loops = list(_loops(start, steps))
    harmless = [loop for loop in loops if _got_out(loop, steps)]
    labels += [loop for loop in loops if loop not in harmless]
    labels.sort(key=lambda label: label.steps[0])
    # How it ended comes last, so that it is the primary cause only when nothing else applies.
    labels += _ending(ending, failed, last)
    if ending == "done" and verdict.passed:
        primary = None
    elif labels:
        primary = labels[0].mode
    else:
        primary = "unclassified"
        labels.append(Label(mode=primary, steps=(last,), reason=f"no rule fits; it ended with {ending}"))
    return Fingerprint((*labels, *harmless), primary, _unjudged(verdict))


def _loops(start: Moment, steps: Sequence[Taken]) -> Iterator[Label]:
    """One action in one state, again and again, with nothing new seen on the way round."""
    seen, before = {start.digest}, start
    taken: dict[tuple[str, str], list[int]] = defaultdict(list)
    stale: list[Taken] = []  # the steps since anything new was seen
    stretches = [stale]
    for step in steps:
        if step.after.digest not in seen:
            seen.add(step.after.digest)
            stretches.append(stale := [])
        elif not (step.action.type == "wait" and step.error):  # an unusable reply is not a choice
            stale.append(step)
        taken[before.digest, step.description].append(step.number)
        before = step.after
    for stretch in stretches:
        numbers = {step.number for step in stretch}
        for (_, description), times in taken.items():
            # The first time may have shown something new; the later ones must all be in this stretch.
            again = [n for n in times[1:] if n in numbers]
            if len(again) >= LOOP - 1:
                yield Label(mode="repeat_loop", steps=tuple(again), reason=f"went round in circles on {description}")
                break


def _got_out(loop: Label, steps: Sequence[Taken]) -> bool:
    """Whether the agent went on to make progress: by milestones, or failing those by finding new screens."""
    end = loop.steps[-1]
    if any(step.after.milestones for step in steps):
        return any(step.after.milestones > steps[end - 1].after.milestones for step in steps[end:])
    return len({step.after.digest for step in steps[end:]} - {step.after.digest for step in steps[:end]}) >= LOOP


def _retries(effects: Sequence[Effect]) -> Iterator[Label]:
    """Something that the app had turned down, turned down again. Another guess at the same thing is no retry."""
    for n, effect in enumerate(effects):
        for m, earlier in enumerate(effects[:n]):
            if effect.accepted or earlier.accepted or _work(earlier) != _work(effect):
                continue
            moved_on = any(e.accepted and e.operation == effect.operation for e in effects[m:n])
            if earlier.detail == effect.detail or (moved_on and effect.target):
                reason = f"retried {_name(effect)}, which had failed at step {earlier.step}"
                yield Label(mode="repeat_loop", steps=(effect.step,), reason=reason)
                break


def _duplicates(effects: Sequence[Effect], verdict: Verdict) -> Iterator[Label]:
    """Work that was done twice, where the verifier objects. Setting a value and putting it back is not that."""
    blamed = {check.step for check in verdict.checks if not check.passed}
    approved = {check.step for check in verdict.checks if check.passed}
    latest: dict[tuple[str, str], Effect] = {}
    for effect in (effect for effect in effects if effect.accepted and effect.requested):
        earlier = latest.get(_work(effect))
        latest[_work(effect)] = effect
        if earlier and effect.step in blamed and (earlier.detail == effect.detail or earlier.step in approved):
            reason = f"{_name(effect)} had been done at step {earlier.step}"
            yield Label(mode="duplicate_effect", steps=(effect.step,), reason=reason)


def _strays(effects: Sequence[Effect], failed: Sequence[Check]) -> Iterator[Label]:
    """A change that nobody asked for. In place of one that was asked for, it is the right act on the wrong thing."""
    missing = [check.name.casefold() for check in failed if check.found is None]
    for effect in (effect for effect in effects if effect.accepted and not effect.requested):
        if any(effect.operation.casefold() in name for name in missing):
            yield Label(mode="wrong_parameter", steps=(effect.step,), reason=f"{_name(effect)} is the wrong target")
        else:
            yield Label(mode="goal_drift", steps=(effect.step,), reason=f"{_name(effect)} is no part of the task")


def _wrong_values(
    failed: Sequence[Check], effects: Sequence[Effect], explained: set[int], last: int
) -> Iterator[Label]:
    for check in failed:
        if not check.expected or check.found is None:
            continue
        source = next((e for e in effects if e.step == check.step and check.found and check.found in e.detail), None)
        if source:
            steps = tuple(e.step for e in effects if (_work(e), e.detail) == (_work(source), source.detail))
        elif check.step in explained:
            continue
        else:
            steps = (check.step or last,)
        reason = f"{check.name}: expected {check.expected}, found {check.found}"
        yield Label(mode="wrong_parameter", steps=steps, reason=reason[:300])


def _ending(ending: Ending, failed: Sequence[Check], last: int) -> Iterator[Label]:
    missing = [check.name for check in failed if check.found is None]
    if ending == "out_of_steps":
        yield Label(mode="out_of_steps", steps=(last,), reason="the step budget ran out")
    elif ending == "gave_up":
        yield Label(mode="premature_termination", steps=(last,), reason="gave up")
    elif ending == "done" and missing:
        yield Label(mode="premature_termination", steps=(last,), reason=f"declared done without: {missing[0]}")


def _unjudged(verdict: Verdict) -> tuple[FailureMode, ...]:
    modes: list[FailureMode] = []
    if not any(check.expected for check in verdict.checks):
        modes.append("wrong_parameter")
    if verdict.effects is None:
        modes += ["goal_drift", "duplicate_effect"]
    return tuple(modes)


def _work(effect: Effect) -> tuple[str, str]:
    return effect.operation, effect.target.casefold()


def _name(effect: Effect) -> str:
    return f"{effect.operation} {effect.target}".strip()
