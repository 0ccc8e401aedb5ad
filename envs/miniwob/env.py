"""One MiniWoB++ problem as an episode."""

import math
import mimetypes
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from pydantic import JsonValue

from resume.core.task import Check, Task, Verdict
from resume.core.text import digest_of
from resume.errors import Broken

from ..browser.env import BrowserEnv
from ..browser.http import Request, Response
from .catalogue import LENGTHS
from .solvers import SOLUTIONS, SUBMITTED

HOST = "miniwob.localhost"
CLOCK = datetime(2017, 3, 1, 12, tzinfo=UTC)
_SUBMITTED_PAGE = Response(f'<p style="margin: 8px; font: 12px Arial">{SUBMITTED}</p>'.encode())
_NOT_FOUND = Response(b"There is no such page. Go back.", 404)
_INSTRUCTION = "(said => said.utterance ?? said)(core.getUtterance())"
PAGES = Path(str(distribution("miniwob").locate_file("miniwob/html")))
"""The package is not imported, as that would load Selenium and register environments."""


class MiniWobEnv(BrowserEnv):
    guide = (
        f"{BrowserEnv.guide} The page takes one answer. Once it says that the answer was submitted, "
        "nothing can be changed: declare done."
    )
    viewport = (160, 210)
    scale = 3

    def begin(self, seed: int) -> Task:
        self.seed = seed
        self.reward: float | None = None
        self.submitted_at: int | None = None
        self.open(f"http://{HOST}{self._path}", self._serve, clock=CLOCK)
        if self.evaluate("document.readyState") != "complete":
            raise Broken(f"The page of {self.template} did not finish loading.")
        instruction = self.evaluate(_INSTRUCTION)
        solution = SOLUTIONS.get(self.template)
        length = solution.length(instruction, seed, self.evaluate) if solution else LENGTHS[self.template]
        return Task(
            template=self.template,
            seed=seed,
            instruction=instruction,
            reference_length=length,
            step_budget=max(15, 3 * length),
        )

    def verify(self) -> Verdict:
        """Most pages give a positive reward to a partly right answer, so only exactly 1 passes."""
        found = None if self.reward is None else f"{self.reward:g}"
        # A page gives only a reward, so a check can say that nothing was submitted but not what was wrong.
        expected = "an answer" if found is None else ""
        check = Check(
            name="raw reward", passed=self.reward == 1, expected=expected, found=found, step=self.submitted_at
        )
        return Verdict(checks=(check,), partial=min(1.0, max(0.0, self.reward or 0.0)))

    def state(self) -> JsonValue:
        """The markup holds what the element list does not, such as colours and where things were dragged."""
        if self.reward is not None:
            return self.reward
        return digest_of(self.evaluate("document.getElementById('wrap')?.outerHTML"))

    @property
    def _path(self) -> str:
        return f"/miniwob/{self.template}.html"

    def _serve(self, request: Request) -> Response:
        """The result is kept here and not in the page, so that reloading cannot bring a second try."""
        if request.method == "POST" and request.path == "/result" and self.reward is None:
            reward = float(request.body)
            self.reward, self.submitted_at = reward if math.isfinite(reward) else -1.0, self.steps
        if self.reward is not None:
            return _SUBMITTED_PAGE
        if request.path == self._path:
            script = (files(__package__) / "episode.js").read_text("utf-8")
            page = (PAGES / self._path[1:]).read_bytes()
            return Response(page + f"<script>({script})({self.seed})</script>".encode())
        if file := _assets().get(request.path):
            return Response(file.read_bytes(), content_type=mimetypes.guess_type(file)[0] or "application/octet-stream")
        return _NOT_FOUND


@cache
def _assets() -> dict[str, Path]:
    """Scripts, styles and pictures, by URL path. Other tasks' pages are not among them."""
    found = (file for folder in ("core", "common") for file in (PAGES / folder).rglob("*.*"))
    return {f"/{file.relative_to(PAGES).as_posix()}": file for file in found if file.is_file()}
