"""What a run directory says about itself, and which studies may share one."""

from importlib import metadata
from typing import Any

from resume.preflight import Resolved
from resume.screen import Frozen
from resume.study import Study

FORMAT_VERSION = 1

_PACKAGES = ("resume-testbed", "anthropic", "gymnasium", "miniwob", "openai", "playwright", "pydantic")
_MUST_MATCH = ("env", "progress", "fork", "max_steps", "scribe", "observation", "screenshots", "context")
_MUST_NEST = ("tasks", "backbone", "note_budget", "successor", "relay", "overflow")
_ADD_UP = ("memory", "cuts", "arms", "ablations", *_MUST_NEST)


class Manifest(Frozen):
    format_version: int = FORMAT_VERSION
    study: Study
    packages: dict[str, str]
    """As they were when the run was created."""
    task_versions: dict[str, str]
    prompt_versions: dict[str, str]
    """The actor's prompt, and each format's."""
    rerun: dict[str, str] = {}
    """Templates whose replays differed, with how. Their arms are rerun, and their forks are never scored."""
    unfinished: tuple[Study, ...] = ()
    """Studies that were begun here and lack episodes. `study` adds all up, so it may plan more than was asked for."""

    @classmethod
    def of(cls, resolved: Resolved) -> "Manifest":
        return cls(
            study=resolved.study.model_copy(update={"out": None}),
            packages={name: metadata.version(name) for name in _PACKAGES},
            task_versions={name: template.version for name, template in resolved.templates.items()},
            prompt_versions=resolved.prompt_versions,
        )

    def differences(self, new: "Manifest") -> list[str]:
        """Why `new` is a different study, and not this one or an extension of it."""
        old_keys, new_keys = dict(self.study), dict(new.study)
        keys = [key for key in _MUST_MATCH if old_keys[key] != new_keys[key]]
        for key in _MUST_NEST:
            was, now = set(old_keys[key]), set(new_keys[key])
            keys += [] if (was <= now or now <= was) and bool(was) == bool(now) else [key]
        found = [f"{key} was {_show(old_keys[key])}, and is now {_show(new_keys[key])}" for key in keys]
        for was_versions, now_versions in (
            (self.task_versions, new.task_versions),
            (self.prompt_versions, new.prompt_versions),
        ):
            found += [
                f"{name} was at version {was_versions[name]}, and is now at {version}"
                for name, version in now_versions.items()
                if was_versions.get(name, version) != version
            ]
        return found + [
            f"{spec} was named {held} there"
            for spec, version in new.prompt_versions.items()
            for held, held_version in self.prompt_versions.items()
            if spec not in self.prompt_versions and "+" in version and version == held_version
            if spec.rpartition("/")[2] == held.rpartition("/")[2]
        ]

    def begun(self, study: Study) -> "Manifest":
        others = (each for each in self.unfinished if _scope(each) != _scope(study))
        return self.model_copy(update={"unfinished": (*others, study.model_copy(update={"out": None}))})

    def extended(self, new: "Manifest") -> "Manifest":
        old_keys, new_keys = dict(self.study), dict(new.study)
        together: dict[str, Any] = {key: tuple(dict.fromkeys(old_keys[key] + new_keys[key])) for key in _ADD_UP}
        together |= {"seeds": max(self.study.seeds, new.study.seeds), "min_length": 0}
        return self.model_copy(
            update={
                "study": new.study.model_copy(update=together),
                "task_versions": self.task_versions | new.task_versions,
                "prompt_versions": self.prompt_versions | new.prompt_versions,
            }
        )


def _scope(study: Study) -> list[object]:
    return [study.seeds, *(set(getattr(study, key)) for key in _ADD_UP)]


def _show(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value[:4])) + (",…" if value[4:] else "") or "not set"
    return "not set" if value is None else str(value)
