"""The environments by themselves, for use without a study. Importing this registers them with Gymnasium."""

from typing import Any

import gymnasium

from resume.core.environment import Environment
from resume.errors import UsageError, unknown
from resume.plugins import registry


def make_env(env: str, template: str, load: int | None = None, **options: Any) -> Environment:
    """One episode's environment, which the caller closes. `options` are its study keys, such as `task_file`."""
    suite = registry.make_suite(env, options)
    levels = {each.name: len(each.lengths) for each in suite.templates()}
    if template not in levels:
        raise unknown("template", template, levels, listed=False)
    if load is not None and load not in range(1, levels[template] + 1):
        dial = f"the levels 1 to {levels[template]}" if levels[template] else "no dial"
        raise UsageError(f"The load cannot be {load!r}, because {template} has {dial}.")
    made = suite.make(template, next(iter(suite.devices() or ()), None))
    if load:
        made.load = load
    return made


for _name in registry.SUITES.bundled:
    gymnasium.register(f"resume/{_name}-v0", "resume.gym:make_env", kwargs={"env": _name})
