"""OpenAI's models, or any server that speaks Chat Completions, such as vLLM, Ollama and llama.cpp."""

import re
from functools import cached_property
from itertools import groupby
from typing import Annotated, Any, Literal

import openai
from pydantic import BaseModel, Field

from resume.backbone import Completion, Prompt, Stop, Usage
from resume.backbones.api import ApiBackbone, Coordinates, Count, Positive, Price, Response, Seconds, sendable
from resume.backbones.endpoint import CONNECT_SECONDS, Vendor, locate
from resume.backbones.images import Limits, encode
from resume.backbones.prices import given_rates
from resume.backbones.schemas import strict, with_schema
from resume.screen import Image

_VENDOR = Vendor("OpenAI", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",))
_LIMITS = Limits(long_edge=2048, short_edge=768)
"""What every OpenAI model takes unscaled at high detail."""
_OPEN_LIMITS = Limits(long_edge=2048)
_STOPS: dict[str, Stop] = {"length": "truncated", "content_filter": "refusal", "model_length": "context_full"}
_ABORTED = ("error", "abort")
_GPT = re.compile(r"gpt-(\d)(?:\.(\d+))?")


class _Chunk(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Chunk] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Cached(BaseModel):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class _Tokens(BaseModel):
    prompt_tokens: Count
    completion_tokens: Count
    total_tokens: Count | None = None
    prompt_tokens_details: _Cached | None = None

    def usage(self) -> Usage:
        cached = self.prompt_tokens_details or _Cached()
        read = min(cached.cached_tokens or 0, self.prompt_tokens)
        return Usage(
            input_tokens=self.prompt_tokens,
            cache_read_tokens=read,
            cache_write_tokens=min(cached.cache_write_tokens or 0, self.prompt_tokens - read),
            # Some servers count reasoning in the total only, and still bill it as output.
            output_tokens=max(self.completion_tokens, (self.total_tokens or 0) - self.prompt_tokens),
        )


class _Reply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None


class OpenAI(ApiBackbone):
    """A model behind Chat Completions: OpenAI's, or with --base-url any compatible server's."""

    unreachable = openai.APIConnectionError

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        max_tokens: Positive | None = None,
        timeout: Seconds = 300,
        effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None,
        temperature: Annotated[float, Field(ge=0, le=2)] | None = None,
        seed: int | None = None,
        response_format: Literal["json_schema", "json_object", "text"] = "json_schema",
        cache: bool = True,
        coordinates: Coordinates = "pixels",
        max_edge: Positive | None = None,
        detail: Literal["high", "original"] = "high",
        input_price: Price = None,
        output_price: Price = None,
        cache_read_price: Price = None,
        cache_write_price: Price = None,
        list_prices: bool = False,
    ) -> None:
        endpoint = locate(_VENDOR, base_url)
        gpt = _GPT.match(model)
        # Behind a gateway, only its name shows that a model is OpenAI's own.
        self.native = bool(endpoint.official or gpt or re.match(r"o\d(-|$)", model))
        limits = _LIMITS if self.native else _OPEN_LIMITS
        super().__init__(
            model,
            endpoint,
            # Reasoning counts against the limit, while a local server reserves it out of a small window.
            max_tokens=max_tokens or (16_000 if self.native else 4096),
            coordinates=coordinates,
            limits=Limits(max_edge) if max_edge else limits,
            rates=given_rates(input_price, output_price, cache_read_price, cache_write_price),
            list_prices=list_prices,
        )
        self.timeout = timeout
        self.sampling = {"reasoning_effort": effort, "temperature": temperature, "seed": seed}
        self.response_format = response_format
        self.detail = detail
        # From GPT-5.6 on a cache write costs extra, and without marks the whole prompt is written each time.
        self.marks = bool(cache and gpt and (int(gpt[1]), int(gpt[2] or 0)) >= (5, 6))

    def request(self, prompt: Prompt, schema: type[BaseModel]) -> dict[str, Any]:
        rules = with_schema(prompt.system, schema)
        system, content = self._marked(rules, prompt) if self.marks else (rules, self._joined(prompt))
        request = {
            "model": self.model,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": content}],
            "max_completion_tokens" if self.native else "max_tokens": self.max_tokens,
            "response_format": self._format(schema),
            "prompt_cache_options": {"mode": "explicit"} if self.marks else None,
            **self.sampling,
        }
        return {key: value for key, value in request.items() if value is not None}

    def send(self, request: dict[str, Any]) -> Response:
        try:
            return self._client.chat.completions.with_raw_response.create(**request).http_response
        except openai.APIStatusError as error:
            return error.response

    def read(self, body: Any) -> Completion:
        reply = _Reply.model_validate(body)
        message, reason = reply.choices[0].message, reply.choices[0].finish_reason or ""
        if reason in _ABORTED:
            raise ValueError("the server gave up in mid-reply")
        content = message.content or ""
        text = content if isinstance(content, str) else "".join(c.text for c in content if c.type == "text")
        return Completion(
            text=message.refusal or text,
            stop="refusal" if message.refusal else _STOPS.get(reason, "end"),
            usage=reply.usage.usage() if reply.usage else Usage(cost=None),
        )

    def _marked(self, rules: str, prompt: Prompt) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        parts = list(sendable(prompt))
        system, content = [self._block(rules)], [self._block(part) for part, _ in parts]
        # The API matches at marks only, so the place where the previous step's prefix ended is marked too.
        for block in system + content[: sum(stable for _, stable in parts)][-2:]:
            block["prompt_cache_breakpoint"] = {"mode": "explicit"}
        return system, content

    def _joined(self, prompt: Prompt) -> str | list[dict[str, Any]]:
        """Neighbouring texts as one, since some servers run them together and some take only a string."""
        parts: list[str | Image] = []
        for is_text, run in groupby((part for part, _ in sendable(prompt)), lambda part: isinstance(part, str)):
            neighbours = list(run)
            parts += ["\n".join(map(str, neighbours))] if is_text else neighbours
        return parts[0] if len(parts) == 1 and isinstance(parts[0], str) else [self._block(part) for part in parts]

    def _block(self, part: str | Image) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        url = f"data:image/png;base64,{encode(part, self.limits)}"
        return {"type": "image_url", "image_url": {"url": url, **({"detail": self.detail} if self.native else {})}}

    def _format(self, schema: type[BaseModel]) -> dict[str, Any] | None:
        if self.response_format != "json_schema":
            return None if self.response_format == "text" else {"type": self.response_format}
        shape = strict(schema)
        return {"type": "json_schema", "json_schema": {"name": shape["title"], "strict": True, "schema": shape}}

    @cached_property
    def _client(self) -> openai.OpenAI:
        return openai.OpenAI(
            base_url=self.endpoint.url,
            http_client=openai.DefaultHttpxClient(**self.endpoint.http_options()),
            timeout=openai.Timeout(self.timeout, connect=min(self.timeout, CONNECT_SECONDS)),
            **self.endpoint.client_options(),
        )
