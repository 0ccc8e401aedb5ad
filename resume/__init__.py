"""Wipe a GUI agent's context mid-task and measure whether its note lets it finish.

The names below are the public API. Each is imported on first use, so that the command starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from resume.api import check_memory as check_memory
    from resume.api import episodes as episodes
    from resume.api import failure_matrix as failure_matrix
    from resume.api import leaderboard as leaderboard
    from resume.api import plan as plan
    from resume.backbone import Backbone as Backbone
    from resume.core.action import Action as Action
    from resume.core.environment import Environment as Environment
    from resume.core.environment import Suite as Suite
    from resume.core.memory import Memory as Memory
    from resume.core.memory import Scribe as Scribe
    from resume.core.memory import Step as Step
    from resume.core.roles import Tag as Tag
    from resume.core.roles import TagEntries as TagEntries
    from resume.core.screen import Screen as Screen
    from resume.errors import UsageError as UsageError
    from resume.report import write_report as write_report
    from resume.rundir.records import Episode as Episode
    from resume.rundir.store import Run as Run
    from resume.runner.ablating import ablate as ablate
    from resume.runner.running import Result as Result
    from resume.runner.running import run as run

_EXPORTS = {
    "ablating": ["ablate"],
    "actions": ["Action"],
    "api": ["check_memory", "episodes", "failure_matrix", "leaderboard", "plan"],
    "backbone": ["Backbone"],
    "environment": ["Environment", "Suite"],
    "errors": ["UsageError"],
    "memory": ["Memory", "Scribe", "Step"],
    "records": ["Episode"],
    "report": ["write_report"],
    "roles": ["Tag", "TagEntries"],
    "running": ["Result", "run"],
    "screen": ["Screen"],
    "store": ["Run"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'resume' has no attribute '{name}'")
    return getattr(importlib.import_module(f"resume.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULES)
