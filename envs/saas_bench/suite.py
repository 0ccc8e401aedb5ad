"""`--env saas-bench`."""

import fnmatch
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from resume.core.environment import Environment, Finding, Suite
from resume.core.task import Template
from resume.errors import Broken, UsageError, unknown

from ..browser import chromium
from .env import SaasEnv
from .service import Entry, Service

REFERENCE_LENGTH = 175
"""SaaS-Bench gives no reference lengths. This is the mean number of steps of the best model on its leaderboard."""
_MULTIMODAL = ("agriculture", "media")


class SaasBench(Suite):
    """SaaS-Bench's tasks, on a deployment that you run and name with --saas-url."""

    accepts = ("saas_url", "reference_length")
    replays = False
    """Its apps run on the real clock, and nothing but a grade can read their data, so no replay could be verified."""

    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        super().__init__(options)
        self._given = Service(self.options["saas_url"]) if "saas_url" in self.options else None
        self._lengths = _lengths(self.options.get("reference_length", []))

    def templates(self) -> Sequence[Template]:
        try:
            entries = self._catalog.values()
        except Broken as failure:
            raise UsageError(f"{failure} Check --saas-url, and that the deployment is up.") from None
        for pattern in self._lengths:
            if not fnmatch.filter(self._catalog, pattern):
                raise UsageError(f"--reference-length: {unknown('template', pattern, self._catalog, listed=False)}")
        return [self._template(entry) for entry in entries]

    def default_tasks(self) -> Sequence[str]:
        """From each text-only domain, the first task with the fewest apps."""
        names = [template.name for template in self.templates()]
        chosen: dict[str, str] = {}
        for name in sorted(names, key=lambda name: (len(self._catalog[name].sites), name)):
            chosen.setdefault(_domain(name), name)
        return [name for domain, name in chosen.items() if domain not in _MULTIMODAL] or list(chosen.values())

    def make(self, template: str, device: str | None = None) -> Environment:
        return SaasEnv(self._service, self._catalog[template], self._length(template))

    def doctor(self) -> Sequence[Finding]:
        try:
            found = Finding("SaaS-Bench", True, f"{len(self.templates())} tasks at {self._service.url}")
        except UsageError as error:
            found = Finding("SaaS-Bench", False, str(error))
        return [found, *chromium.doctor()]

    @property
    def _service(self) -> Service:
        if self._given is None:
            raise UsageError("The environment 'saas-bench' needs your deployment's address: add --saas-url URL.")
        return self._given

    @cached_property
    def _catalog(self) -> dict[str, Entry]:
        if not (entries := self._service.catalog()):
            raise UsageError(f"The deployment at {self._service.url} has no tasks. Check its config.taskIds.")
        return {entry.task_id: entry for entry in entries}

    def _length(self, name: str) -> int:
        lengths = [steps for pattern, steps in self._lengths.items() if fnmatch.fnmatchcase(name, pattern)]
        return lengths[-1] if lengths else REFERENCE_LENGTH

    def _template(self, entry: Entry) -> Template:
        length, domain = self._length(entry.task_id), _domain(entry.task_id)
        return Template(
            name=entry.task_id,
            version=f"{entry.task_version}-{length}",  # the length decides where the cuts fall
            summary=" ".join(entry.description.split())[:120],
            reference_length=length,
            tags=(domain, "multimodal" if domain in _MULTIMODAL else "text", *entry.sites),
        )


def _domain(name: str) -> str:
    return name.partition("_")[0].lower()


def _lengths(value: object) -> dict[str, int]:
    """The lengths from --reference-length, by glob. A bare `N` is the default, and of two globs the later wins."""
    lengths = {}
    items = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    for item in filter(None, map(str.strip, items.split(","))):
        if not (found := re.fullmatch(r"(?:([^=\s]+)\s*=\s*)?([1-9]\d{0,3})", item)):
            raise UsageError(f"--reference-length: {item[:40]!r} is not N or GLOB=N, as in 120,software_*=90.")
        lengths[found[1] or "*"] = int(found[2])
    return dict(sorted(lengths.items(), key=lambda pair: pair[0] != "*"))
