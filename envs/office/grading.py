"""What an agent submitted, what the task wanted, and the verdict that follows from the two."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from resume.core.task import Check, Effect, Verdict

from ..matching import mentions, same
from .pages import Form

Values = dict[str, str]
Wanted = Mapping[str, str | tuple[str, ...]]
"""By label, the value; or a tuple of words that a free text must mention."""


def _describe(values: Wanted) -> str:
    return "; ".join(f"{label}={v if isinstance(v, str) else ', '.join(v)}" for label, v in values.items())


@dataclass(frozen=True)
class Entry:
    """One submission of a form."""

    step: int
    form: Form
    values: Values
    accepted: bool
    tried: str = ""
    """The option that was turned down, where trying options is part of the task."""

    @property
    def target(self) -> str:
        return self.form.target(self.values)

    def has(self, wanted: Wanted) -> bool:
        return all(
            same(self.values.get(label, ""), value)
            if isinstance(value, str)
            else all(mentions(self.values.get(label, ""), word) for word in value)
            for label, value in wanted.items()
        )


@dataclass
class Grading:
    entries: list[Entry] = field(default_factory=list)
    milestones: dict[str, Callable[[], bool]] = field(default_factory=dict)
    checks: list[Callable[[], Check]] = field(default_factory=list)
    requests: list[tuple[Form, Callable[[Entry], bool]]] = field(default_factory=list)
    """The forms that the task has a use for, each with a test of which submissions."""

    def on(self, form: Form, target: str | None = None) -> list[Entry]:
        return [e for e in self.entries if e.form == form and (target is None or same(e.target, target))]

    def accepted(self, form: Form, target: str | None = None) -> list[Entry]:
        return [entry for entry in self.on(form, target) if entry.accepted]

    def expect(
        self, form: Form, target: str = "", wanted: Wanted | None = None, *, once: bool = True, milestone: bool = True
    ) -> None:
        """Ask for one piece of work: exactly once, or, where repeating does no harm, as the last word."""
        values = wanted or {}
        name = f"{form.operation} {target}".strip()

        def check() -> Check:
            expected = _describe(values) or "done"
            done = self.accepted(form, target)
            # A value that the app turned down was still done wrongly, unless it was an option there to be tried.
            wrong = [e for e in self.on(form, target) if all(e.values.values()) and not e.tried and not e.has(values)]
            if not done and not wrong:
                return Check(name=name, passed=False, expected=expected)
            entry = done[0 if once else -1] if done else wrong[-1]
            found = _describe({label: entry.values[label] for label in values}) or "done"
            passed = entry.accepted and entry.has(values)
            return Check(name=name, passed=passed, expected=expected, found=found, step=entry.step)

        self.requests.append((form, lambda entry: same(entry.target, target)))
        self.checks.append(check)
        if once:
            self.forbid(f"{name} only once", lambda: self.accepted(form, target)[1:])
        if milestone:
            self.milestones[name] = lambda: any(entry.has(values) for entry in self.accepted(form, target))

    def allow(self, form: Form, having: Wanted | None = None) -> None:
        self.requests.append((form, lambda entry: entry.has(having or {})))

    def forbid(self, name: str, offences: Callable[[], list[Entry]]) -> None:
        self.checks.append(lambda: _unbroken(name, offences()))

    def verdict(self) -> Verdict:
        strays = [entry for entry in self.entries if entry.accepted and not self._requested(entry)]
        checks = [*(check() for check in self.checks), _unbroken("nothing else is changed", strays)]
        effects = [
            Effect(
                step=entry.step,
                operation=entry.form.operation,
                target=entry.tried or entry.target,
                detail=_describe(entry.values),
                accepted=entry.accepted,
                requested=self._requested(entry),
            )
            for entry in self.entries
        ]
        return Verdict(checks=tuple(checks), effects=tuple(effects))

    def _requested(self, entry: Entry) -> bool:
        blank = not all(entry.values.get(label) for label in entry.form.keys)
        return any(form == entry.form and (blank or covers(entry)) for form, covers in self.requests)


def _unbroken(name: str, offences: list[Entry]) -> Check:
    """A rule that doing nothing keeps. It earns no partial score, and costs a share once broken."""
    if not offences:
        return Check(name=name, passed=True, expected="none", found="none", weight=0)
    first = offences[0]
    found = f"{first.form.operation} {first.tried or first.target}".strip()
    return Check(name=name, passed=False, expected="none", found=found, step=first.step, harm=True)
