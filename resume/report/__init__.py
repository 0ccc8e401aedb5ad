"""A run as static pages that work offline, and as figures for a paper."""

from resume.report.build import write_report
from resume.report.figures import write_figures

__all__ = ["write_figures", "write_report"]
