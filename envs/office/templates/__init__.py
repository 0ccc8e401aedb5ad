"""The templates, in one module for each role that they chiefly test."""

from ..template import OfficeTemplate
from . import belief, bindings, failed_attempts, mixed, progress, visible

TEMPLATES: dict[str, OfficeTemplate] = {
    template.name: template()
    for module in (progress, bindings, failed_attempts, belief, mixed, visible)
    for template in vars(module).values()
    if isinstance(template, type) and issubclass(template, OfficeTemplate) and template.__module__ == module.__name__
}
