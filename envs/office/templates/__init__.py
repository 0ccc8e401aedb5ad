"""The templates, in one module for each role that they chiefly test."""

from ..script import Script
from . import belief, bindings, failed_attempts, mixed, progress, visible

SCRIPTS: dict[str, Script] = {
    script.name: script()
    for module in (progress, bindings, failed_attempts, belief, mixed, visible)
    for script in vars(module).values()
    if isinstance(script, type) and issubclass(script, Script) and script.__module__ == module.__name__
}
