"""An episode on the user's site."""

import os
import secrets
import shutil
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import JsonValue

from resume.environment import digest_of
from resume.errors import Broken, Halt, UsageError
from resume.screen import Screen
from resume.task import Task, Verdict

from ..browser.env import Origin, origin_of
from ..browser.site import SiteEnv, shown, unreachable
from ..processes import Group
from ..taskfile.commands import Commands, inherited
from .tasks import WebTask

START_PATIENCE = 20.0
"""Seconds for the site to take connections after a reset, which may have restarted it."""
_LOCK_SECONDS = 3


class WebEnv(SiteEnv):
    """`reached` holds the sites that have answered in this run."""

    def __init__(self, definition: WebTask, reached: set[Origin]) -> None:
        super().__init__(definition.name, list(definition.apps))
        self.definition, self._reached = definition, reached
        self._held = ExitStack()
        self._milestones: int | None = None

    def begin(self, seed: int) -> Task:
        self.close()
        task, episode = self.definition, secrets.token_hex(8)

        def filled(url: str) -> str:
            return url.replace("{seed}", str(seed)).replace("{episode}", episode)

        url, apps = filled(task.url), {name: filled(address) for name, address in task.apps.items()}
        sites = list(dict.fromkeys(map(origin_of, (url, *apps.values()))))
        for site in () if task.parallel else sites:
            self._lock(site)
        group = self._held.enter_context(closing(Group()))
        self._page, self._downloads = group.folder / "page.txt", group.folder / "downloads"
        ours = {"RESUME_EPISODE": episode, "RESUME_PAGE": str(self._page), "RESUME_DOWNLOADS": str(self._downloads)}
        self._commands = Commands(task, seed, task.folder, inherited() | ours, group.id)
        self._commands.reset()
        self._await_sites(sites)
        self.visit(url, apps, task.files, map(filled, task.origins), (episode, *task.volatile))
        self.screen = self.observe()
        # Otherwise one episode's work would be credited to every later one.
        self._lay_out()
        if self._commands.verify_start().passed:
            raise UsageError(
                f"Every check of {task.name} passes before the agent has done anything. "
                "Make its reset undo the task, or its check stricter."
            )
        return task.task(seed)

    def observe(self) -> Screen:
        self._milestones = None
        return super().observe()

    def verify(self) -> Verdict:
        self.check_sites()
        self._lay_out()
        return self._commands.verify()

    def milestones_held(self) -> int:
        if self._milestones is None and self.definition.milestones:
            self._lay_out()
            self._milestones = self._commands.milestones_held()
        return self._milestones or 0

    def state(self) -> JsonValue:
        """All that can be known of the site's data."""
        return self.milestones_held()

    def close(self) -> None:
        with self._held:
            super().close()

    def _lay_out(self) -> None:
        """Put what only the browser knows where commands can read it."""
        lines = [f"{e.name}: {e.value}" if e.value else e.name for e in self.screen.elements]
        self._page.write_text("\n".join([self.screen.location, *lines, ""]), "utf-8", "replace")
        shutil.rmtree(self._downloads, ignore_errors=True)
        self._downloads.mkdir()
        for name, content in self.downloads.items():
            (self._downloads / Path(name).name).write_bytes(content)

    def _lock(self, site: Origin) -> None:
        """Against other runs. Within one run the suite's one device keeps episodes apart."""
        path = Path(tempfile.gettempdir(), f"resume-{os.getuid()}-site-{digest_of(site)}.lock")
        # Shared within the process, or an episode that the watchdog has abandoned would shut its successors out.
        lock = FileLock(path, thread_local=False, is_singleton=True)
        try:
            self._held.enter_context(lock.acquire(timeout=_LOCK_SECONDS))
        except Timeout:
            raise Halt(f"Another run is using the site at {shown(site)}. Wait for it to end.") from None

    def _await_sites(self, sites: list[Origin]) -> None:
        deadline = time.monotonic() + START_PATIENCE
        for site in sites:
            while (problem := unreachable(site)) and time.monotonic() < deadline:
                time.sleep(0.1)
            if problem and site not in self._reached:
                raise UsageError(f"{problem} Start it, or correct the address in the task {self.template}.")
            if problem:
                raise Broken(problem)
            self._reached.add(site)
