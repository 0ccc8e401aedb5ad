"""Hidden state that many templates share: work that leaves no trace, options that fail, a setting to put back.

Each kind also states the facts that a successor needs because of it. A `question` may use `{key}`.
"""

from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from itertools import accumulate

from resume.core.task import Check

from ..lines import Line
from ..matching import same
from ..needs import naming
from .grading import Entry, Values, Wanted
from .pages import Form
from .world import LOCKED, Refused, Service, World

Rule = Callable[[Values], str | None]


def expect_traceless(
    w: World, form: Form, target: str = "", wanted: Wanted | None = None, *, question: str = "",
    about: Sequence[str] | None = None, instead: Callable[[], Sequence[str]] = tuple, milestone: bool = True,
) -> None:  # fmt: skip
    """Ask for a piece of work that must be done exactly once, and that no page lists afterwards.

    Once it is done, even with a wrong value, a successor needs to know that until the end, or would do it again.
    """
    w.expect(form, target, wanted, milestone=milestone)
    w.needs.add(
        form.done, target, when=lambda: bool(w.accepted(form, target)), question=question.format(key=target),
        about=naming(target) if about is None else about, instead=instead,
    )  # fmt: skip


def needs_code(form: Form, code: str, then: str | None = None) -> Rule:
    """Turn down anything but `code` in the form's last field. `then` is a further sentence for the receipt."""

    def rule(values: Values) -> str | None:
        typed = values[form.fields[-1]]
        if not same(typed, code):
            raise Refused(form.failed.say(typed))
        return then

    return rule


def locks_on_retry(
    w: World, form: Form, good: Collection[str], option: Callable[[Values], str] | None = None, *, question: str = "",
    spellings: Sequence[str] = (), instead: Callable[[], Sequence[str]] = tuple,
) -> Rule:  # fmt: skip
    """Only `good` options work. A failure leaves no trace, and trying it again locks the form for ever.

    The option is the form's last field, unless `option` says otherwise. Each failure is a fact for as long as it could
    be tried again. Where options are typed, `spellings` lists them, so that a fact's name ignores case and spacing.
    """
    w.needs.roles.add("failed_attempts")

    def need(tried: str, target: str) -> None:
        name = next((spelling for spelling in spellings if same(tried, spelling)), tried)
        # An option that names its piece of work, as "9:00 for Ada Novak" does, cannot be tried once that is done.
        tied = target in name.split(" for ")
        w.needs.add(
            form.failed, name, when=lambda: w.is_open(form) and not (tied and w.accepted(form, target)),
            shown=form.failed.say(tried), about=naming(name), instead=instead, question=question.format(key=name),
        )  # fmt: skip

    def rule(values: Values) -> None:
        tried = option(values) if option else values[form.fields[-1]]
        if any(same(tried, works) for works in good):
            return
        if any(same(entry.tried, tried) for entry in w.on(form)):
            w.services[form.page].locked = True
            raise Refused(LOCKED, tried)
        need(tried, form.target(values))
        raise Refused(form.failed.say(tried), tried)

    # Nothing is tried after a lock-out, so the last option tried is the one that caused it.
    w.forbid("no lock-out", lambda: [e for e in w.on(form) if e.tried][-1:] if w.services[form.page].locked else [])
    return rule


def scatter(w: World, options: Sequence[str], needed: int, later: int = 1, steps_each: int = 2) -> list[str]:
    """Choose which single-use options work. Returns, in order, the `needed` that the task is to use, and one spare.

    An agent that goes down the list meets one to five failures before the first good option, each number as likely as
    the next, and `later` more between the other good ones. The spare comes after them all, so an agent that works from
    the end of the list uses a wrong option. A template's `steps` count one early failure, and each further one adds
    `steps_each`.
    """
    first = w.rng.randint(1, 5)
    last = first + needed + later - 1
    between = sorted(w.rng.sample(range(first + 1, last), needed - 2))
    w.extra_steps += steps_each * (first - 1)
    return [options[place] for place in (first, *between, last, w.rng.randrange(last + 1, len(options)))]


def serve_single_use(
    w: World, form: Form, about: str, queue: Sequence[str], options: Sequence[str], later: int = 1, *,
    question: str = "",
) -> dict[str, str]:  # fmt: skip
    """A queue in which each piece of work uses up one good option. Returns the option that each should take."""
    good = scatter(w, options, len(queue), later)
    left, attempt = list(options), locks_on_retry(w, form, good, question=question)

    def rule(values: Values) -> None:
        attempt(values)
        left.remove(values[form.fields[-1]])

    w.serve(Service(form, about, {form.fields[-1]: left}, rule, queue=queue))
    return dict(zip(queue, good, strict=False))


def serve_setting(
    w: World, form: Form, choices: Sequence[str], temporary: str, usual: Line, changed: Line, *,
    about: Sequence[str] | None = None,
) -> Rule:  # fmt: skip
    """A setting that starts at one of `choices`, and must go to `temporary` and back.

    Its page says `changed` while it is at `temporary`, and `usual` at any other value. Returns a rule for the work
    that is possible only in between.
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
    question = f"What was the {form.operation} at the start, before it was changed?"
    need_original(w, form, usual, original, temporary, question=question, about=about)
    return rule


def current(w: World, form: Form, original: str, whose: Values | None = None) -> str:
    """The value of a setting, which is the form's last field. If it has one per person, `whose` picks one."""
    saved = _saved(w, form, whose)
    return saved[-1].values[form.fields[-1]] if saved else original


def expect_restored(w: World, form: Form, original: str, temporary: str, whose: Values | None = None) -> None:
    """Ask for a setting to be changed to `temporary` and then put back. Each of the two is a milestone."""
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


def need_original(
    w: World, form: Form, usual: Line, original: str, temporary: str, whose: Values | None = None, *,
    question: str = "", about: Sequence[str] | None = None,
) -> None:  # fmt: skip
    """A setting's first value, which `usual` states, is a fact while the setting holds any other value.

    The page shows a value that was put back wrongly in the same words as the first, so that counts as an earlier one.
    """
    key = " ".join((whose or {}).values())

    def mistaken() -> list[str]:
        return [value for entry in _saved(w, form, whose) if (value := entry.values[form.fields[-1]]) != temporary]

    w.needs.add(
        usual, key, original, when=lambda: current(w, form, original, whose) != original, about=about,
        earlier=mistaken, question=question.format(key=key),
    )  # fmt: skip


def running_totals(amounts: Sequence[str], place: int) -> list[Decimal]:
    """The running totals that include the amount at `place`.

    A note that holds one of them can do without that amount, so they serve as a fact's `instead`.
    """
    return [*accumulate(map(Decimal, amounts))][place:]


def _saved(w: World, form: Form, whose: Values | None) -> list[Entry]:
    return [entry for entry in w.accepted(form) if entry.has(whose or {})]
