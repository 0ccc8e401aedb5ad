"""What the backbones that speak HTTP share: one request, its failures, its pictures and its cost."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Annotated, Any, ClassVar, Literal

import httpx2
from pydantic import BaseModel, Field

from resume.backbone import Backbone, Completion, Prompt, Unanswered, Usage
from resume.backbones import windows
from resume.backbones.complaints import Complaint, complaint_in, excerpt, parsed
from resume.backbones.connections import shared_client
from resume.backbones.endpoint import Endpoint
from resume.backbones.images import Limits
from resume.backbones.prices import Rates, list_cost
from resume.backbones.rejections import interpret, wants_shorter_reply
from resume.backbones.sizes import most_tokens
from resume.core.screen import Image, Size
from resume.errors import Broken, Busy, Halt, Hopeless, UsageError

Coordinates = Literal["pixels", "999", "1000"]
Positive = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Price = Annotated[float, Field(ge=0)] | None

REPLY_LIMITS = (16_000, 8192, 4096)
"""The default `max_tokens`, which leaves any model room to think, then what to ask of a server that has less."""
_UNSENT = (
    httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError, httpx2.WriteTimeout,
    httpx2.LocalProtocolError,
)  # fmt: skip
"""Failures that come before the server has the whole request."""
_GATEWAY_TIMEOUTS = (504, 524)
_LONGEST_LABEL = 120


class ApiBackbone(Backbone):
    """A subclass writes the request, sends it through its SDK and reads the reply."""

    incidental = (*Backbone.incidental, "cache")
    http_client: ClassVar[Callable[..., httpx2.Client]]
    """Makes an HTTP client with the SDK's defaults."""
    unreachable: ClassVar[type[Exception]]
    """What the SDK raises when it gets no response."""

    def __init__(
        self,
        model: str,
        endpoint: Endpoint,
        *,
        max_tokens: int | None,
        timeout: float,
        coordinates: Coordinates,
        limits: Limits,
        rates: Rates | None,
        list_prices: bool,
    ) -> None:
        self.model = model
        self.endpoint = endpoint
        self.server = endpoint.name
        self.timeout: float = timeout
        self.reply_limits = (max_tokens,) if max_tokens else REPLY_LIMITS
        self.coordinates = coordinates
        self.limits = limits
        self.rates = rates
        self.list_prices = list_prices or endpoint.official

    @abstractmethod
    def request(self, prompt: Prompt, schema: type[BaseModel], max_tokens: int = REPLY_LIMITS[0]) -> dict[str, Any]:
        """The body of the request."""

    @abstractmethod
    def send(self, request: dict[str, Any]) -> httpx2.Response:
        """The response, whatever its status."""

    @abstractmethod
    def count(self, body: dict[str, Any]) -> Usage:
        """The tokens that the body reports, unpriced. A cost of None says that some or all of them are missing."""

    @abstractmethod
    def read(self, body: dict[str, Any], usage: Usage) -> Completion:
        """Raises `ValueError` when the body is no reply, or is one that the server failed to finish."""

    @property
    def http(self) -> httpx2.Client:
        return shared_client(type(self).http_client, self.endpoint)

    def complete(self, prompt: Prompt, schema: type[BaseModel]) -> Completion:
        try:
            self.preflight()
        except UsageError as error:  # A worker on another machine may lack what the driver had.
            raise Halt(str(error)) from None
        reply, body = self._ask(prompt, schema, self.reply_limits)
        if not self._may_be_cut(prompt, schema, reply.usage, body):
            return reply
        return reply.model_copy(update={"usage": reply.usage + self._check_whole(prompt, schema, reply.usage)})

    def frame(self, size: Size) -> Size:
        return self.limits.fit(size) if self.coordinates == "pixels" else (int(self.coordinates),) * 2

    def price(self, usage: Usage) -> float | None:
        if self.rates:
            return self.rates.cost(usage)
        return list_cost(self.endpoint.vendor.name.lower(), self.model, usage) if self.list_prices else None

    def preflight(self) -> None:
        self.endpoint.check()

    def _ask(
        self, prompt: Prompt, schema: type[BaseModel], reply_limits: tuple[int, ...]
    ) -> tuple[Completion, dict[str, Any]]:
        """The reply, and the body that it came in."""
        max_tokens, lower = reply_limits[0], reply_limits[1:]

        def unanswered(message: str, usage: Usage | None = None) -> Unanswered:
            if usage is None or usage.cost is None:
                usage = Usage(input_tokens=most_tokens(prompt, schema, self.limits), output_tokens=max_tokens)
            return Unanswered(message, self._priced(usage))

        response = self._exchange(self.request(prompt, schema, max_tokens), unanswered)
        body = parsed(response.text)
        usage = self.count(body)
        complaint = complaint_in(response.status_code, response.headers, response.text, self.endpoint)
        if complaint is None:
            return self._completion(response.text, body, usage, unanswered), body
        if lower and wants_shorter_reply(complaint, max_tokens):
            return self._ask(prompt, schema, lower)
        outcome = interpret(complaint, self.endpoint, self.model, max_tokens)
        if not isinstance(outcome, Exception):
            category = self._label(complaint.category or "content_filter") if outcome == "refusal" else ""
            billed = self._priced(usage if usage.tokens else Usage())
            return Completion(text="", stop=outcome, usage=billed, category=category), body
        if _may_be_billed(outcome, complaint, response.status_code, usage):
            raise unanswered(str(outcome), usage)
        raise outcome

    # These two raise outside their handlers, because a chained error would carry the unredacted text along.

    def _exchange(self, request: dict[str, Any], unanswered: Callable[[str], Unanswered]) -> httpx2.Response:
        try:
            return self.send(request)
        except self.unreachable as error:
            cause = error.__cause__ or error
        detail = excerpt(f"{type(cause).__name__}: {cause}", self.endpoint)
        slow = isinstance(cause, httpx2.ReadTimeout)
        remedy = "If the model is just slow, add :timeout=SECONDS." if slow else "Check that it can be reached."
        message = f"No answer from {self.endpoint.url} ({detail}). {remedy}"
        raise Broken(message) if isinstance(cause, _UNSENT) else unanswered(message)

    def _completion(
        self, text: str, body: dict[str, Any], usage: Usage, unanswered: Callable[[str, Usage], Unanswered]
    ) -> Completion:
        try:
            reply = self.read(body, usage)
        except ValueError:
            message = f"{self.endpoint.url} sent something other than a model's reply ({excerpt(text, self.endpoint)})."
        else:
            # A server that does not count sends zeros, which must not pass for a call that was free.
            uncounted = not usage.input_tokens or (reply.text and not usage.output_tokens)
            return Completion(
                text=self.endpoint.redact_reply(reply.text),
                stop=reply.stop,
                usage=self._priced(usage.model_copy(update={"cost": None}) if uncounted else usage),
                model=reply.model if reply.model == self.model else self._label(reply.model),
                category=self._label(reply.category),
            )
        # A web page, such as a proxy's sign-in form, shows that the request reached no model.
        raise Broken(message) if text.lstrip().startswith("<") else unanswered(message, usage)

    def _may_be_cut(self, prompt: Prompt, schema: type[BaseModel], usage: Usage, body: dict[str, Any]) -> bool:
        if self.endpoint.official or not usage.input_tokens:
            return False
        if body.get("system_fingerprint") != windows.OLLAMA:
            return windows.looks_cut(usage.input_tokens, prompt, schema, self.limits)
        window = windows.ollama_window(self.http, self.endpoint, self.model)
        if window and usage.tokens > window:  # Ollama has dropped part of the prompt to make room for the reply.
            raise windows.too_small(self.endpoint, self.model, usage.input_tokens)
        return most_tokens(prompt, schema, self.limits) > (window or windows.SMALLEST_WINDOW)

    def _check_whole(self, prompt: Prompt, schema: type[BaseModel], usage: Usage) -> Usage:
        """Halt unless the server read the whole prompt. Returns what it took to find out."""
        try:
            probe, _ = self._ask(windows.padded(prompt), schema, (16,))
        except (Busy, Broken) as error:
            spent = usage + error.usage if isinstance(error, Unanswered) else usage
            raise Unanswered(str(error), spent) from None
        if probe.usage.input_tokens <= usage.input_tokens:
            raise windows.too_small(self.endpoint, self.model, usage.input_tokens)
        return probe.usage

    def _priced(self, usage: Usage) -> Usage:
        return usage if usage.cost is None else usage.model_copy(update={"cost": self.price(usage)})

    def _label(self, text: str) -> str:
        return self.endpoint.line(text, _LONGEST_LABEL)


def _may_be_billed(error: Exception, complaint: Complaint, sent_status: int, usage: Usage) -> bool:
    """Whether a model may have worked on the request before it failed. A 200 says that one took it on."""
    if isinstance(error, Halt | Hopeless):
        return False
    if isinstance(error, Busy):
        return usage.output_tokens > 0
    return sent_status == 200 or complaint.status in _GATEWAY_TIMEOUTS or usage.tokens > 0


def sendable(prompt: Prompt) -> Iterator[tuple[str | Image, bool]]:
    """Each part, and whether it is stable. The APIs reject blank text, so it is left out."""
    for index, part in enumerate(prompt.parts):
        if isinstance(part, Image):
            yield part, index < prompt.stable
        elif part.strip():
            # A page that cuts an emoji in half leaves a lone surrogate, which UTF-8 cannot hold.
            yield part.encode(errors="replace").decode(), index < prompt.stable
