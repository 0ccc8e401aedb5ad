"""Wipe a GUI agent's context mid-task and measure whether its note lets it finish.

The names below are the public API. Each is imported on first use, so that the command starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from resume.api import Result as Result
    from resume.api import ablate as ablate
    from resume.api import audit as audit
    from resume.api import capacity as capacity
    from resume.api import check_memory as check_memory
    from resume.api import episodes as episodes
    from resume.api import failure_matrix as failure_matrix
    from resume.api import leaderboard as leaderboard
    from resume.api import plan as plan
    from resume.api import run as run
    from resume.backbone import Backbone as Backbone
    from resume.backbone import Completion as Completion
    from resume.backbone import Prompt as Prompt
    from resume.backbone import Usage as Usage
    from resume.core.action import Action as Action
    from resume.core.environment import Environment as Environment
    from resume.core.environment import Finding as Finding
    from resume.core.environment import Suite as Suite
    from resume.core.facts import Fact as Fact
    from resume.core.memory import Memory as Memory
    from resume.core.memory import Scribe as Scribe
    from resume.core.memory import Step as Step
    from resume.core.roles import Tag as Tag
    from resume.core.roles import TagEntries as TagEntries
    from resume.core.screen import Element as Element
    from resume.core.screen import Image as Image
    from resume.core.screen import Screen as Screen
    from resume.core.task import Check as Check
    from resume.core.task import Effect as Effect
    from resume.core.task import Task as Task
    from resume.core.task import Template as Template
    from resume.core.task import Verdict as Verdict
    from resume.errors import UsageError as UsageError
    from resume.gym import make_env as make_env
    from resume.report.build import write_report as write_report
    from resume.rundir.records import Episode as Episode
    from resume.rundir.store import Run as Run

_EXPORTS = {
    "api": "Result ablate audit capacity check_memory episodes failure_matrix leaderboard plan run",
    "backbone": "Backbone Completion Prompt Usage",
    "core.action": "Action",
    "core.environment": "Environment Finding Suite",
    "core.facts": "Fact",
    "core.memory": "Memory Scribe Step",
    "core.roles": "Tag TagEntries",
    "core.screen": "Element Image Screen",
    "core.task": "Check Effect Task Template Verdict",
    "errors": "UsageError",
    "gym": "make_env",
    "report.build": "write_report",
    "rundir.records": "Episode",
    "rundir.store": "Run",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'resume' has no attribute '{name}'")
    return getattr(importlib.import_module(f"resume.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULES)
