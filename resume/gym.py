"""The environments by themselves, for use without a study. Importing this registers them with Gymnasium."""

from typing import Any

import gymnasium

from resume.core.environment import Environment
from resume.errors import unknown
from resume.plugins import registry


def make_env(env: str, template: str, **options: Any) -> Environment:
    """One episode's environment, which the caller closes. `options` are its study keys, such as `task_file`."""
    suite = registry.make_suite(env, options)
    if template not in (names := [each.name for each in suite.templates()]):
        raise unknown("template", template, names, listed=False)
    return suite.make(template, next(iter(suite.devices() or ()), None))


for _name in registry.SUITES.bundled:
    gymnasium.register(f"resume/{_name}-v0", "resume.gym:make_env", kwargs={"env": _name})
