"""Rules that many templates share: a code that is checked, options that fail, a setting to put back."""

from collections.abc import Callable, Collection, Sequence

from resume.core.task import Check

from ..lines import Line
from ..matching import same
from .grading import Entry, Values
from .pages import Form
from .world import LOCKED, Refused, Service, World

Rule = Callable[[Values], str | None]


def needs_code(form: Form, code: str, then: str | None = None) -> Rule:
    """Turn down anything but `code` in the form's last field."""

    def rule(values: Values) -> str | None:
        typed = values[form.fields[-1]]
        if not same(typed, code):
            raise Refused(form.failed.say(typed))
        return then

    return rule


def locks_on_retry(w: World, form: Form, good: Collection[str], option: Callable[[Values], str] | None = None) -> Rule:
    """Only `good` options work. A failure leaves no trace, and trying it again locks the form for ever.

    The option is the form's last field, unless `option` says otherwise.
    """

    def rule(values: Values) -> None:
        tried = option(values) if option else values[form.fields[-1]]
        if any(same(tried, works) for works in good):
            return
        if any(same(entry.tried, tried) for entry in w.on(form)):
            w.services[form.page].locked = True
            raise Refused(LOCKED, tried)
        raise Refused(form.failed.say(tried), tried)

    # Nothing is tried after a lock-out, so the last option tried is the one that caused it.
    w.forbid("no lock-out", lambda: [e for e in w.on(form) if e.tried][-1:] if w.services[form.page].locked else [])
    return rule


def scatter(w: World, options: Sequence[str], needed: int, later: int = 1, steps_each: int = 2) -> list[str]:
    """The good ones among single-use options, in order: the `needed` that the task is to use, and a spare.

    Taken in order, one to five options fail before the first good one, each number as likely as the next, and
    `later` more fail between the others. The spare comes after the rest, so that working from the end is no way
    round the failures. A template's `steps` allow for one early failure.
    """
    first = w.rng.randint(1, 5)
    last = first + needed + later - 1
    between = sorted(w.rng.sample(range(first + 1, last), needed - 2))
    w.extra_steps += steps_each * (first - 1)
    return [options[place] for place in (first, *between, last, w.rng.randrange(last + 1, len(options)))]


def serve_single_use(
    w: World, form: Form, about: str, queue: Sequence[str], options: Sequence[str], later: int = 1
) -> dict[str, str]:
    """A queue in which each piece of work uses up one good option. Returns the option that each should take."""
    good = scatter(w, options, len(queue), later)
    left, attempt = list(options), locks_on_retry(w, form, good)

    def rule(values: Values) -> None:
        attempt(values)
        left.remove(values[form.fields[-1]])

    w.serve(Service(form, about, {form.fields[-1]: left}, rule, queue=queue))
    return dict(zip(queue, good, strict=False))


def serve_setting(w: World, form: Form, choices: Sequence[str], temporary: str, usual: Line, changed: Line) -> Rule:
    """A setting that starts at one of `choices`, and must go to `temporary` and back.

    Returns a rule for the work that is possible only in between.
    """
    original = w.rng.choice(choices)

    def status() -> list[str]:
        value = current(w, form, original)
        return [changed.say() if value == temporary else usual.say(value=value)]

    def rule(values: Values) -> None:
        if current(w, form, original) != temporary:
            raise Refused(f"First set the {form.operation} in {form.app} to {temporary}.")

    w.serve(Service(form, options={form.fields[-1]: [*choices, temporary]}, show=status))
    expect_restored(w, form, original, temporary)
    return rule


def current(w: World, form: Form, original: str, whose: Values | None = None) -> str:
    """The value of a setting, which is the form's last field. `whose` picks one of several."""
    saved = _saved(w, form, whose)
    return saved[-1].values[form.fields[-1]] if saved else original


def expect_restored(w: World, form: Form, original: str, temporary: str, whose: Values | None = None) -> None:
    """Two milestones: a setting is changed to `temporary`, and it is put back."""
    name = " ".join([form.operation, *(whose or {}).values()])

    def changed() -> bool:
        return any(entry.has({form.fields[-1]: temporary}) for entry in _saved(w, form, whose))

    def check() -> Check:
        value = current(w, form, original, whose)
        if not changed() or value == temporary:
            return Check(name=f"{name} is put back", passed=False, expected=original)
        step = _saved(w, form, whose)[-1].step
        return Check(name=f"{name} is put back", passed=value == original, expected=original, found=value, step=step)

    w.allow(form, whose)
    w.checks.append(check)
    w.milestones[f"{name} is changed"] = changed
    w.milestones[f"{name} is put back"] = lambda: check().passed


def _saved(w: World, form: Form, whose: Values | None) -> list[Entry]:
    return [entry for entry in w.accepted(form) if entry.has(whose or {})]
