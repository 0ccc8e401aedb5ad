"""The templates, in one module for each role that they chiefly test, followed by those of the `pressure` study."""

from ..pressure import corrections, failures, long, named_later, rule, stale
from ..template import OfficeTemplate
from . import belief, bindings, failed_attempts, mixed, progress, visible

_BY_ROLE = (progress, bindings, failed_attempts, belief, mixed, visible)
_BY_PRESSURE = (named_later, corrections, rule, failures, long, stale)

TEMPLATES: dict[str, OfficeTemplate] = {
    template.name: template()
    for module in (*_BY_ROLE, *_BY_PRESSURE)
    for template in vars(module).values()
    if isinstance(template, type) and issubclass(template, OfficeTemplate) and template.__module__ == module.__name__
}
