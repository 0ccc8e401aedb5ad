"""Results for people to read: printed tables, figures for a paper, and a run as pages that work offline."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from resume.report.build import write_report as write_report
    from resume.report.figures import write_figures as write_figures


def __getattr__(name: str) -> Any:
    """Import the two writers on first use. They load matplotlib, which is slow and which printed tables never need."""
    if not (module := {"write_report": "build", "write_figures": "figures"}.get(name)):
        raise AttributeError(f"module 'resume.report' has no attribute '{name}'")
    return getattr(importlib.import_module(f"resume.report.{module}"), name)
