"""What the backbones that speak HTTP share: one request, its failures, its pictures and its cost."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal, Protocol

from pydantic import BaseModel, Field

from resume.backbone import Backbone, Completion, Prompt, Usage
from resume.backbones.endpoint import Endpoint
from resume.backbones.images import Limits
from resume.backbones.prices import Rates, list_cost
from resume.backbones.rejections import excerpt, interpret
from resume.errors import Broken, Halt, UsageError
from resume.screen import Image, Size

Coordinates = Literal["pixels", "999", "1000"]
Count = Annotated[int, Field(ge=0)]
Positive = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Price = Annotated[float, Field(ge=0)] | None


class Response(Protocol):
    """What is needed of the SDKs' HTTP responses."""

    @property
    def status_code(self) -> int: ...
    @property
    def headers(self) -> Mapping[str, str]: ...
    @property
    def text(self) -> str: ...


class ApiBackbone(Backbone):
    """A subclass writes the request, sends it through its SDK and reads the reply."""

    unreachable: ClassVar[type[Exception]]
    """What the SDK raises when it gets no response."""

    def __init__(
        self,
        model: str,
        endpoint: Endpoint,
        *,
        max_tokens: int,
        coordinates: Coordinates,
        limits: Limits,
        rates: Rates | None,
        list_prices: bool,
    ) -> None:
        self.model = model
        self.endpoint = endpoint
        self.max_tokens = max_tokens
        self.coordinates = coordinates
        self.limits = limits
        self.rates = rates
        self.list_prices = list_prices or endpoint.official

    @abstractmethod
    def request(self, prompt: Prompt, schema: type[BaseModel]) -> dict[str, Any]:
        """The body of the request."""

    @abstractmethod
    def send(self, request: dict[str, Any]) -> Response:
        """The response, whatever its status."""

    @abstractmethod
    def read(self, body: Any) -> Completion:
        """Raises `ValueError` when the body is no reply. A cost of None says that it reports no usage."""

    def complete(self, prompt: Prompt, schema: type[BaseModel]) -> Completion:
        try:
            self.preflight()
        except UsageError as error:  # A worker on another machine may lack what the driver had.
            raise Halt(str(error)) from None
        response = self._exchange(self.request(prompt, schema))
        if response.status_code == 200:
            return self._completion(response.text)
        outcome = interpret(
            response.status_code, response.headers, response.text, self.endpoint, self.model, self.max_tokens
        )
        if isinstance(outcome, Exception):
            raise outcome
        return Completion(text="", stop=outcome, usage=Usage(cost=self.price(Usage())))

    def frame(self, size: Size) -> Size:
        return self.limits.fit(size) if self.coordinates == "pixels" else (int(self.coordinates),) * 2

    def price(self, usage: Usage) -> float | None:
        if self.rates:
            return self.rates.cost(usage)
        return list_cost(self.endpoint.vendor.name.lower(), self.model, usage) if self.list_prices else None

    def preflight(self) -> None:
        self.endpoint.check()

    # These two raise outside their handlers, because a chained error would carry the unredacted text along.

    def _exchange(self, request: dict[str, Any]) -> Response:
        try:
            return self.send(request)
        except self.unreachable as error:
            cause = error.__cause__ or error
            detail = excerpt(f"{type(cause).__name__}: {cause}", self.endpoint)
        slow = "ReadTimeout" in detail
        remedy = "If the model is just slow, add :timeout=SECONDS." if slow else "Check that it can be reached."
        raise Broken(f"No answer from {self.endpoint.url} ({detail}). {remedy}")

    def _completion(self, body: str) -> Completion:
        try:
            reply = self.read(json.loads(body))
        except (ValueError, RecursionError):
            detail = excerpt(body, self.endpoint)
        else:
            cost = None if reply.usage.cost is None else self.price(reply.usage)
            text = self.endpoint.redact_reply(reply.text)
            return Completion(text=text, stop=reply.stop, usage=reply.usage.model_copy(update={"cost": cost}))
        raise Broken(f"{self.endpoint.url} sent something other than a model's reply ({detail}).")


def sendable(prompt: Prompt) -> Iterator[tuple[str | Image, bool]]:
    """Each part, and whether it is stable. The APIs reject blank text, so it is left out."""
    for index, part in enumerate(prompt.parts):
        if isinstance(part, Image):
            yield part, index < prompt.stable
        elif part.strip():
            # A page that cuts an emoji in half leaves a lone surrogate, which UTF-8 cannot hold.
            yield part.encode(errors="replace").decode(), index < prompt.stable
