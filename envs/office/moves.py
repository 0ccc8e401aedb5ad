"""How a solver gets about the apps. Each of these returns only when it has nothing to do."""

from collections.abc import Sequence
from typing import NoReturn

from resume.reference.mind import Mind

from ..lines import Line
from .pages import NEXT, PLACEHOLDER, Form, Page

GUESS = "100000"


def go(mind: Mind, page: Page) -> None:
    if mind.screen.location == page.url:
        return
    if mind.find(page.app, "link") is None:
        mind.act("back", "This is none of the apps, so I go back.")
    if mind.screen.app != page.app:
        mind.click(page.app, "link")
    if page.parent:
        go(mind, page.parent)
    mind.click(page.title, "link")


def look(mind: Mind, line: Line, page: Page, key: str = "") -> str:
    """A value that `page` shows at any time."""
    value = line.recall(mind, key)
    if value is None:
        go(mind, page)
        mind.give_up(f"{page.title} does not say what I need.")
    return value


def look_all(mind: Mind, line: Line, page: Page) -> dict[str, str]:
    """The rows of a table that `page` shows at any time. Their number tells whether a note has kept them all."""
    subject = f"number of rows in {page.title}"
    if mind.recall(line.role, subject) != str(len(line.facts(mind))):
        go(mind, page)
        mind.learn(line.role, subject, str(len(line.facts(mind))))
    return line.facts(mind)


def submit(mind: Mind, form: Form, *values: str | None) -> NoReturn:
    """Fill in the form and send it. None is a guess: the first choice, or a made-up number."""
    go(mind, form.page)
    typed = form.fields[:-1] if form.picks else form.fields
    for label, value in zip(typed, values, strict=False):
        field = mind.element(label, "combobox")
        text = value or next((option for option in (field.options if field else ()) if option != PLACEHOLDER), GUESS)
        if form.failed.known(mind, text):
            mind.give_up(f"I have nothing else to try as {label}.")
        mind.fill(label, text, "combobox" if field else "textbox")
    mind.click(form.button.format(*values[-1:]), "button")


def do(mind: Mind, form: Form, *values: str | None) -> None:
    """Submit the form, unless that piece of work is known to be done."""
    target = form.target({label: value or "" for label, value in zip(form.fields, values, strict=True)})
    if not form.done.known(mind, target) and not form.over.known(mind):
        submit(mind, form, *values)


def remaining(mind: Mind, work: Sequence[tuple[Form, str]]) -> int:
    """Where to go on in a list that is worked in order: after the last piece known to be done."""
    return max((i + 1 for i, (form, target) in enumerate(work) if form.done.known(mind, target)), default=0)


def in_order(mind: Mind, jobs: Sequence[tuple[Form, Sequence[str]]]) -> None:
    """Submit each form with its values, once."""
    work = [(form, form.target(dict(zip(form.fields, values, strict=True)))) for form, values in jobs]
    for form, values in jobs[remaining(mind, work) :]:
        submit(mind, form, *values)


def waiting(mind: Mind, form: Form) -> str | None:
    """The next piece of work in the form's queue, or None when the queue is known to be empty."""
    if form.over.known(mind):
        return None
    go(mind, form.page)
    return next((e.name.removeprefix(NEXT) for e in mind.screen.elements if e.name.startswith(NEXT)), None)


def try_next(mind: Mind, form: Form, options: Sequence[str] = (), suffix: str = "") -> NoReturn:
    """Try the first of `options`, or else of the form's buttons, that is not known to have failed."""
    go(mind, form.page)
    prefix = form.button.removesuffix("{}")
    offered = options or [e.name.removeprefix(prefix) for e in mind.screen.elements if e.role == "button"]
    failed = [i for i, option in enumerate(offered) if form.failed.known(mind, option + suffix)]
    # Options are tried in order, so those before a known failure have probably had their turn: they come last.
    turn = max(failed, default=-1)
    for i in sorted(set(range(len(offered))) - set(failed), key=lambda i: (i < turn, i)):
        submit(mind, form, offered[i])
    mind.give_up("Every option has failed.")
