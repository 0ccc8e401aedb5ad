"""Everything that is checked before anything is run or spent."""

import fnmatch
import hashlib
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from resume import prompts, registry
from resume.backbone import Usage
from resume.environment import Suite
from resume.errors import UsageError, unknown
from resume.memory import Memory
from resume.study import Study
from resume.task import Template

MAX_EPISODES = 1_000_000


@dataclass(frozen=True)
class Resolved:
    """A study with its globs expanded and its defaults decided."""

    study: Study
    suite: Suite
    templates: dict[str, Template]
    prompt_versions: dict[str, str]


def resolve(study: Study) -> Resolved:
    """Check every name in the study. It needs no key, browser or device."""
    suite = registry.make_suite(study.env, study.options)
    prompt_versions = {"actor": prompts.VERSION} | {spec: memory_version(spec) for spec in study.memory}
    for spec in study.backbones():
        registry.make_backbone(spec, suite, study.base_url)
    templates = select(suite, study)
    lacking = [template.name for template in templates if not template.milestones]
    if study.progress == "milestones" and lacking:
        raise UsageError(f"The template {lacking[0]} has no milestones. Use --progress steps.")
    _check_combination(study, templates)
    decided = {
        "tasks": tuple(template.name for template in templates),
        "progress": study.progress or ("steps" if lacking else "milestones"),
        "fork": study.fork if suite.replays else "rerun",
        "cuts": tuple(sorted(study.cuts)),
    }
    return Resolved(study.model_copy(update=decided), suite, {t.name: t for t in templates}, prompt_versions)


def check_machine(resolved: Resolved) -> None:
    """Check that the keys, the prices and the browser or device are there, and name all that are not."""
    study = resolved.study
    here = not study.ray_address  # a cluster's workers check their own machines
    missing = [f"{f.subject}: {f.detail}" for f in (resolved.suite.doctor() if here else ()) if not f.ok]
    for spec in study.backbones():
        backbone = registry.make_backbone(spec, resolved.suite, study.base_url)
        try:
            if here:
                backbone.preflight()
        except UsageError as error:
            missing.append(str(error))
        if study.max_cost is not None and backbone.price(Usage(input_tokens=1, output_tokens=1)) is None:
            missing.append(
                f"--max-cost cannot be kept, because the price of {spec} is not known. Give it in dollars "
                f"per million tokens, as in {spec}:input_price=3:output_price=15."
            )
    if missing:
        raise UsageError("\n  ".join(dict.fromkeys(missing)))


def select(suite: Suite, study: Study) -> list[Template]:
    """The templates that the study's `tasks` and `min_length` pick, in the suite's order."""
    templates = list(suite.templates())
    chosen: set[str] = set()
    for pattern in study.tasks or (["*"] if study.min_length else suite.default_tasks()):
        matches = [template.name for template in templates if _matches(template, pattern)]
        if not matches:
            names = [t.name for t in templates] + sorted({f"tag:{tag}" for t in templates for tag in t.tags})
            error = unknown("template", pattern, names, listed=False)
            raise UsageError(f"{error} See `resume list tasks --env {study.env}`.")
        chosen.update(matches)
    picked = [t for t in templates if t.name in chosen and (t.reference_length or 0) >= study.min_length]
    if not picked:
        raise UsageError(f"None of the chosen templates takes {study.min_length} steps or more. Lower --min-length.")
    return picked


def memory_version(spec: str) -> str:
    """A format from outside is also told apart by its source, since its author may not raise `version`."""
    memory = registry.make_memory(spec)
    if registry.split(spec)[0] in registry.MEMORIES.bundled:
        return memory.version
    cls = type(memory)
    source = _live_source(cls) if cls.__module__ == "__main__" else Path(inspect.getfile(cls)).read_bytes()
    return f"{memory.version}+{hashlib.sha256(b'|'.join(source.splitlines())).hexdigest()[:8]}"


def _live_source(cls: type[Memory[Any]]) -> bytes:
    """A notebook has no file, so a class there is known by its note, its code, and the text that its code names."""
    parts: list[object] = [cls.note.model_json_schema()]
    for name, value in vars(cls).items():
        if inspect.isfunction(value):
            code = value.__code__
            constants = (*code.co_consts, *map(value.__globals__.get, code.co_names))
            parts += [name, code.co_code, code.co_names, *(each for each in constants if isinstance(each, str | int))]
        elif isinstance(value, str) and not name.startswith("__"):
            parts += [name, value]
    return repr(parts).encode()


def _matches(template: Template, pattern: str) -> bool:
    if pattern.lower().startswith("tag:"):
        return pattern[4:].lower() in map(str.lower, template.tags)
    if template.name.lower() == pattern.lower():
        return True
    return not template.by_name_only and fnmatch.fnmatchcase(template.name.lower(), pattern.lower())


def _check_combination(study: Study, templates: Sequence[Template]) -> None:
    if any(map(registry.is_reference, [*study.backbone, *study.successor])):
        if unsolved := [template.name for template in templates if not template.has_solver]:
            raise UsageError(
                f"The reference backbone cannot do {unsolved[0]}"
                + (f" or {len(unsolved) - 1} more of the chosen templates" if unsolved[1:] else "")
                + ". Name a model with --backbone, or other templates with --tasks."
            )
        if study.observation == "screenshot":
            raise UsageError("The reference backbone reads element lists. Use --observation both or elements.")
    if not study.screenshots and study.observation != "elements":
        raise UsageError("--no-screenshots needs --observation elements.")
    if study.base_url and all(map(registry.is_reference, study.backbones())):
        raise UsageError("--base-url has no effect on the reference backbone. Name a model with --backbone.")
    if study.overflow and study.relay != (1,):
        raise UsageError("--overflow and --relay are two rules for when to wipe. Use one of them.")
    if study.ray_address and study.executor != "ray":
        raise UsageError("--ray-address needs --executor ray.")
    rows = len(templates) * study.seeds * len(study.backbone) * len(study.memory) * len(study.conditions())
    if rows * (1 + len(study.cuts) * len(set(study.arms) - {"control"})) > MAX_EPISODES:
        raise UsageError(f"The study has more than {MAX_EPISODES:,} episodes. Lower --seeds, or split it.")
