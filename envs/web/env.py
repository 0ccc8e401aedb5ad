"""An episode on the user's site."""

import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import JsonValue

from resume.core.action import Action
from resume.core.facts import Fact
from resume.core.screen import Screen
from resume.core.task import Task, Verdict
from resume.core.text import digest_of
from resume.errors import Broken, Halt, UsageError
from resume.hosting.group import Group

from ..browser.env import Origin, origin_of, origins_of
from ..browser.site import SiteEnv, shown, unreachable
from ..browser.traffic import ServerFault
from ..taskfile.commands import Commands, inherited
from ..taskfile.credentials import in_address
from ..taskfile.masking import STAND_IN, Mask
from ..taskfile.needed import NeededFacts
from ..taskfile.repeats import Repeats
from .hiding import ScreenMask
from .tasks import WebTask

START_PATIENCE = 20.0
"""Seconds for the site to answer after a reset, which may have restarted it."""
_LOCK_SECONDS = 3

Starts = dict[tuple[str, int], set[str]]
"""For each task and seed, the names of the checks that passed just after the first reset."""


class WebEnv(SiteEnv):
    """`reached` holds the sites that have answered in this run, and `starts` how each task's checks first stood."""

    def __init__(self, definition: WebTask, reached: set[Origin], starts: Starts) -> None:
        super().__init__(definition.name, list(definition.apps))
        self.definition, self._reached, self._starts = definition, reached, starts
        self._held = ExitStack()
        self._milestones: int | None = None
        self._mask = ScreenMask()
        self._unmasked = Screen()
        if definition.secrets:
            self.guide += " A word such as SECRET-1 stands for a hidden value. Type that word to enter the value."

    def begin(self, seed: int) -> Task:
        self.close()
        task, episode = self.definition, secrets.token_hex(8)

        def filled(url: str) -> str:
            return url.replace("{seed}", str(seed)).replace("{episode}", episode)

        url, apps = filled(task.url), {name: filled(address) for name, address in task.apps.items()}
        sites = origins_of(url, *apps.values())
        for site in () if task.parallel else sites:
            self._lock(site)
        group = self._held.enter_context(closing(Group()))
        self._page, self._downloads = group.folder / "page.txt", group.folder / "downloads"
        ours = {"RESUME_EPISODE": episode, "RESUME_PAGE": str(self._page), "RESUME_DOWNLOADS": str(self._downloads)}
        self._commands = Commands(task, seed, task.folder, inherited() | ours, group.id)
        self._repeats = Repeats(self._commands, self._lay_out)
        self._mask = ScreenMask(task.site_credentials(filled))
        self._needed = NeededFacts(self._commands, self._lay_out, self._mask.hide)
        instruction = self._mask.hide(task.instruction)
        self._mask.known.add(instruction)
        origins = [*map(filled, task.origins)]
        self._own_sites = {*sites, *map(origin_of, origins)}
        self._commands.reset()
        self._await_sites(sites)
        volatile = (episode, STAND_IN, *task.volatile)
        self._await_page(lambda: self.visit(url, apps, task.files, origins, volatile, task.harmless_errors))
        self._check_start(seed)
        return task.model_copy(update={"instruction": instruction}).task(seed)

    def act(self, action: Action) -> str | None:
        self._repeats.before(self.steps, action, self.screen, self.steady)
        self._mask.known.add(action.text)
        # A link may have led to someone else's site, and nothing secret is to be typed there.
        if action.type in ("follow", "open_app") or origin_of(self._unmasked.location) in self._own_sites:
            action = action.model_copy(update={"text": self._mask.reveal(action.text)})
        with self._mask.over_errors():
            refusal = super().act(action)
        return refusal and self._mask.hide(refusal)

    def observe(self) -> Screen:
        self._milestones = None
        with self._mask.over_errors():
            self._unmasked = super().observe()
        # Tokens are blanked, because a form sends a new one each time, which would hide that the same data was sent
        # twice.
        self._repeats.after(tuple(self.steady(Mask(in_address(w)).blank(w)) for w in self.traffic.take_writes()))
        self._needed.see(self._unmasked)
        return self._mask.cover(self._unmasked)

    def facts(self) -> list[Fact] | None:
        return self._needed.facts()

    def verify(self) -> Verdict:
        with self._mask.over_errors():
            self.check_sites()
        self._lay_out()
        return self._repeats.blame(self._commands.verify())

    def milestones_held(self) -> int:
        if self._milestones is None and self.definition.milestones:
            self._lay_out()
            self._milestones = self._commands.milestones_held()
        return self._milestones or 0

    def state(self) -> JsonValue:
        """The number of milestones that hold, which is all that we can know of the site's data."""
        return self.milestones_held()

    def close(self) -> None:
        with self._held:
            super().close()

    def _check_start(self, seed: int) -> None:
        """Check that the reset was complete. Otherwise one episode's work would count for or against later ones."""
        self._lay_out()
        verdict = self._commands.verify_start()
        if verdict.passed:
            raise UsageError(
                f"Every check of {self.template} passes before the agent has done anything. "
                "Make its reset undo the task, or its check stricter."
            )
        passing = {check.name for check in verdict.checks if check.passed}
        if changed := passing ^ self._starts.setdefault((self.template, seed), passing):
            raise UsageError(
                f"The check '{min(changed)}' of {self.template} passed after one reset and failed after another. "
                "Make the reset undo all that an agent can change."
            )

    def _lay_out(self) -> None:
        """Write the page's text and the downloads to files, so that the task's commands can read them."""
        lines = [f"{e.name}: {e.value}" if e.value else e.name for e in self._unmasked.elements]
        self._page.write_text("\n".join([self._unmasked.location, *lines, ""]), "utf-8", "replace")
        shutil.rmtree(self._downloads, ignore_errors=True)
        self._downloads.mkdir()
        for name, content in self.downloads.items():
            (self._downloads / Path(name).name).write_bytes(content)

    def _lock(self, site: Origin) -> None:
        """Keep other runs off this site. Within a run, episodes take turns already, since the suite has one device."""
        path = Path(tempfile.gettempdir(), f"resume-{os.getuid()}-site-{digest_of(site)}.lock")
        # The lock is shared within the process. Otherwise an episode that the watchdog abandoned would block later
        # ones.
        lock = FileLock(path, thread_local=False, is_singleton=True)
        try:
            self._held.enter_context(lock.acquire(timeout=_LOCK_SECONDS))
        except Timeout:
            raise Halt(f"Another run is using the site at {shown(site)}. Wait for it to end.") from None

    def _await_page(self, visit: Callable[[], None]) -> None:
        """Retry the first page for a while, because a gateway answers with errors until its app has started."""
        deadline = time.monotonic() + START_PATIENCE
        while True:
            try:
                with self._mask.over_errors():
                    visit()
                self.screen = self.observe()
                return
            except ServerFault:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.5)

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
