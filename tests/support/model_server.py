"""A loopback stand-in for the hosted APIs, which speaks both Messages and Chat Completions.

    with ModelServer(like_reference(suite), delay=0.1) as server:
        server.inject("rate_limit", None, "garbage")  # the next three requests; None is a normal one
        server.chaos = lambda call: "overloaded" if call.number % 7 == 0 else None  # after those
        resume.run(..., backbone="anthropic:claude-sonnet-4-6", base_url=server.url)
        server.calls, server.finished, server.paid, server.usage, server.peak

`FAULTS` names what can be injected; a `Raw` response can be too. The rules, the error texts and the cache
follow the vendors' documentation and SDK types, not recordings of the real services.
"""

import base64
import hashlib
import json
import select
import socket
import sys
import threading
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from pydantic import BaseModel

from resume.backbone import Prompt, Usage
from resume.backbones.schemas import strict
from resume.errors import UsageError
from resume.prompts import Decision
from resume.reference.backbone import Reference
from resume.registry import MEMORIES
from resume.screen import Image

KEY = "sk-dummy-0123456789abcdefghij"
"""A key for tests to put in the environment."""

# For each fault and protocol: the status, the error's type or code, and its message.
_ERRORS = {
    "rate_limit": (
        (429, "rate_limit_error", "This request would exceed your organization's rate limit."),
        (429, "rate_limit_exceeded", "Rate limit reached. Add a payment method on the billing page to raise it."),
    ),
    "overloaded": ((529, "overloaded_error", "Overloaded"), (503, "server_error", "The engine is overloaded.")),
    "server_error": ((500, "api_error", "Internal server error"), (500, "server_error", "The server had an error.")),
    "bad_key": (
        (401, "authentication_error", "Invalid API key: {key}"),
        (401, "invalid_api_key", "Incorrect API key provided: {key}."),
    ),
    "forbidden": (
        (403, "permission_error", "Your API key does not have permission to use the specified resource."),
        (403, "model_not_found", "This project does not have access to the model."),
    ),
    "no_credit": (
        (400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
        (429, "insufficient_quota", "You exceeded your current quota, please check your plan and billing details."),
    ),
    "unknown_model": ((404, "not_found_error", "model: {model}"), (404, "model_not_found", "No model `{model}`.")),
    "too_long": (
        (400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"),
        (400, "context_length_exceeded", "This model's maximum context length is 128000 tokens."),
    ),
    "filtered": (
        (400, "invalid_request_error", "Output blocked by content filtering policy"),
        (400, "content_filter", "The response was filtered due to the content management policy."),
    ),
}
_UNANSWERED = ("timeout", "disconnect", "garbage", "missing_fields")
_BAD_REPLIES = ("refusal", "truncated", "malformed", "empty")
"""These are finished calls, and are paid for."""
FAULTS = (*_ERRORS, *_UNANSWERED, *_BAD_REPLIES)

_PARAMETERS = {
    "anthropic": {"model", "max_tokens", "messages", "system", "output_config", "thinking", "metadata"},
    "openai": {
        "model", "messages", "max_tokens", "max_completion_tokens", "response_format", "reasoning_effort",
        "temperature", "top_p", "seed", "prompt_cache_options", "prompt_cache_key",
    },
}  # fmt: skip
_KEYWORDS = {"type", "title", "description", "properties", "required", "additionalProperties", "items", "enum", "anyOf"}
_MARKS = {"cache_control", "prompt_cache_breakpoint"}
_LOOK_BACK = 20


class Raw(NamedTuple):
    """A response exactly as given. A body that is not text is sent as JSON."""

    status: int
    body: object
    headers: dict | None = None


@dataclass
class Call:
    number: int
    """Counted from 1."""
    protocol: str
    key: str
    body: dict
    fault: str | Raw | None = None
    status: int | None = None
    usage: Usage | None = None
    """Set once a reply has gone to a client that was still there."""

    def blocks(self, role):
        """The content blocks of the `system` prompt or the `user` message."""
        contents = [message["content"] for message in self.body["messages"] if message["role"] == role]
        if role == "system" and "system" in self.body:
            contents.append(self.body["system"])
        lists = ([{"type": "text", "text": c}] if isinstance(c, str) else c for c in contents)
        return [block for blocks in lists for block in blocks]

    @property
    def prompt(self):
        system = "\n".join(block["text"] for block in self.blocks("system"))
        return Prompt(system=system, parts=tuple(map(_part, self.blocks("user"))))

    @property
    def schema(self):
        anthropic = self.body.get("output_config", {}).get("format", {})
        return (anthropic or self.body.get("response_format", {}).get("json_schema", {})).get("schema")

    @property
    def digest(self):
        return hashlib.sha256(json.dumps(self.body, sort_keys=True).encode()).hexdigest()


def like_reference(suite, **options):
    """An `answer` that replies as the `reference` backbone does, from nothing but the request."""
    backbone = Reference(suite.solvers(), **options)
    for name in MEMORIES.names():  # A client in another process has imported these, and we have not.
        with suppress(UsageError):
            MEMORIES.resolve(name)
    return lambda call: backbone.complete(call.prompt, _schema_class(call.schema)).text


def _schema_class(schema):
    if schema["title"] == "Decision" and list(schema["properties"]) == list(Decision.model_fields):
        return Decision
    classes = [BaseModel]
    for cls in classes:
        classes.extend(cls.__subclasses__())
    for cls in reversed(classes):
        if cls.__name__ == schema["title"] and _matches(cls, schema):
            return cls
    raise LookupError(f"No class fits the schema {schema['title']}. Import its format in the server's process.")


def _matches(cls, schema):
    names = [field.alias or name for name, field in cls.model_fields.items()]
    return names == list(schema["properties"]) and strict(cls) == schema


class ModelServer:
    """`answer` is a reply's text, or a function from a `Call` to it.

    With `key`, any other key is refused. With `record=False` only the counts are kept, which saves memory.
    """

    def __init__(self, answer="{}", *, delay=0.0, key=None, record=True, retry_after=0.01, min_cached=1024):
        self.answer = answer
        self.delay = delay
        self.key = key
        self.record = record
        self.retry_after = retry_after
        self.min_cached = min_cached
        """The shortest prefix, in tokens, that the cache takes."""
        self.chaos = lambda call: None
        self.calls = []
        self.received = 0
        self.paid = Counter()
        """How often each distinct request was finished."""
        self.usage = Usage()
        self.peak = 0
        """The most calls that were in flight at once."""
        self._in_flight = 0
        self._script = deque()
        self._cache = set()
        self._crashes = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = _Listener(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()
        if self._crashes:  # The client saw only a dropped connection, and may have retried past it.
            raise self._crashes[0]

    @property
    def finished(self):
        with self._lock:
            return self.paid.total()

    def inject(self, *faults):
        assert all(fault is None or isinstance(fault, Raw) or fault in FAULTS for fault in faults), FAULTS
        self._script.extend(faults)

    def _serve(self, protocol, key, body, client):
        with self._lock:
            self.received += 1
            call = Call(self.received, protocol, key, body)
            if self.record:
                self.calls.append(call)
            call.fault = self._script.popleft() if self._script else self.chaos(call)
            self._in_flight += 1
            self.peak = max(self.peak, self._in_flight)
        try:
            response = self._respond(call, client)
        finally:
            with self._lock:
                self._in_flight -= 1
        call.status = response and response.status
        return response

    def _respond(self, call, client):
        """None drops the connection."""
        fault = "bad_key" if self.key not in (None, call.key) else call.fault
        if problem := next(_problems(call), None):
            return _error(call, 400, "invalid_request_error", problem)
        if isinstance(fault, Raw):
            return fault
        if fault in _ERRORS:
            status, kind, message = _ERRORS[fault][call.protocol == "openai"]
            headers = {"retry-after": str(self.retry_after)} if fault == "rate_limit" else None
            return _error(call, status, kind, message.format(key=call.key, model=call.body["model"]), headers)
        while fault == "timeout" and not self._closing.is_set() and not _gone(client, 0.05):
            pass
        if fault in _UNANSWERED:
            garbage = Raw(200, "<html><h1>Please sign in</h1></html>", {"content-type": "text/html"})
            return {"garbage": garbage, "missing_fields": Raw(200, {"id": "1"})}.get(fault)
        self._closing.wait(self.delay)
        text = self.answer(call) if callable(self.answer) else self.answer
        spoilt = {"refusal": "", "empty": "", "truncated": text[: len(text) // 2], "malformed": "I would click it."}
        text = spoilt.get(fault, text)
        if _gone(client, 0):
            return None
        prefixes, digest = _prefixes(call), call.digest
        with self._lock:
            call.usage = self._charge(call, prefixes, text)
            self.usage += call.usage
            self.paid[digest] += 1
        return Raw(200, (_message if call.protocol == "anthropic" else _chat_completion)(call, text, fault))

    def _charge(self, call, prefixes, text):
        marks = [index for index, prefix in enumerate(prefixes) if prefix.marked]
        if call.protocol == "anthropic":
            looked, kept = [i for mark in marks for i in range(max(mark - _LOOK_BACK, 0), mark + 1)], marks
        elif marks:
            looked, kept = marks, marks[-4:]
        else:  # Without marks, OpenAI's cache keeps every prefix and charges nothing for it.
            looked = kept = range(len(prefixes))
        read = max((prefixes[i].tokens for i in looked if prefixes[i].digest in self._cache), default=0)
        stored = [prefixes[i] for i in kept if prefixes[i].tokens >= self.min_cached]
        self._cache.update(prefix.digest for prefix in stored)
        return Usage(
            input_tokens=prefixes[-1].tokens,
            cache_read_tokens=read,
            cache_write_tokens=max(stored[-1].tokens - read, 0) if stored and marks else 0,
            output_tokens=len(text) // 4 + 1,
        )


class _Prefix(NamedTuple):
    digest: bytes
    tokens: int
    marked: bool


def _prefixes(call):
    running, tokens, prefixes = hashlib.sha256(json.dumps([call.body["model"], call.schema]).encode()), 0, []
    for block in call.blocks("system") + call.blocks("user"):
        part = _part(block)
        running.update(part.encode() if isinstance(part, str) else part.png)
        tokens += len(part) // 4 + 1 if isinstance(part, str) else part.size[0] * part.size[1] // 750 + 1
        prefixes.append(_Prefix(running.digest(), tokens, bool(_MARKS & block.keys())))
    return prefixes


def _part(block):
    if block["type"] == "text":
        return block["text"]
    data = block["source"]["data"] if block["type"] == "image" else block["image_url"]["url"].partition(",")[2]
    return Image(png=base64.b64decode(data, validate=True))


def _problems(call):
    """Why the real API would answer 400."""
    body, anthropic = call.body, call.protocol == "anthropic"
    for name in body.keys() - _PARAMETERS[call.protocol]:
        yield f"{name}: Extra inputs are not permitted"
    for name in {"model", "messages", *(["max_tokens"] if anthropic else [])} - body.keys():
        yield f"{name}: Field required"
    if not anthropic and "max_tokens" in body and body["model"].startswith(("gpt-5", "gpt-6", "o3", "o4")):
        yield "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    if "prompt_cache_options" in body and not body["model"].startswith(("gpt-5.6", "gpt-6")):
        yield "prompt_cache_options is not supported on this model"
    if not call.blocks("user"):
        yield "messages: at least one message with content is required"
    blocks = call.blocks("system") + call.blocks("user")
    for part in map(_part, blocks):
        if isinstance(part, str) and anthropic and not part.strip():
            yield "messages: text content blocks must contain non-whitespace text"
        if isinstance(part, Image) and (not part.png.startswith(b"\x89PNG") or max(part.size) > 8000):
            yield "Could not process image"
    if sum("cache_control" in block for block in blocks) > (4 if anthropic else 0):
        yield "A maximum of 4 blocks with cache_control may be provided."
    if call.schema is not None:
        if call.schema.get("type") != "object":
            yield "Invalid schema: the root must be an object"
        nodes = list(_nodes(call.schema))
        yield from filter(None, map(_schema_problem, nodes))
        if anthropic and sum("anyOf" in node for node in nodes) > 16:
            yield "Schemas contain too many parameters with union types (limit: 16)"


def _nodes(schema):
    yield schema
    items = [schema["items"]] if "items" in schema else []
    for child in (*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *items):
        yield from _nodes(child)


def _schema_problem(node):
    """Holds a schema to what both APIs take, which is a little stricter than either."""
    if unknown := node.keys() - _KEYWORDS:
        return f"Invalid schema: {sorted(unknown)} is not supported"
    if not node.keys() & {"type", "anyOf", "enum"}:
        return "Invalid schema: a type is required"
    if node.get("type") == "object" and node.get("additionalProperties") is not False:
        return "Invalid schema: 'additionalProperties' must be false"
    if set(node.get("required", ())) != set(node.get("properties", ())):
        return "Invalid schema: 'required' must include every key in properties"
    return None


def _error(call, status, kind, message, headers=None):
    if call.protocol == "anthropic":
        return Raw(status, {"type": "error", "error": {"type": kind, "message": message}}, headers)
    return Raw(status, {"error": {"message": message, "type": kind, "param": None, "code": kind}}, headers)


def _message(call, text, fault):
    usage = call.usage
    thinks = call.body.get("thinking", {}).get("type") == "adaptive"
    thinking = [{"type": "thinking", "thinking": "Let me look.", "signature": "c2ln"}] if thinks else []
    return {
        "id": f"msg_{call.number}",
        "type": "message",
        "role": "assistant",
        "model": call.body["model"],
        "content": thinking + ([{"type": "text", "text": text}] if text else []),
        "stop_reason": {"refusal": "refusal", "truncated": "max_tokens"}.get(fault, "end_turn"),
        "usage": {
            "input_tokens": usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens,
            "cache_read_input_tokens": usage.cache_read_tokens or None,
            "cache_creation_input_tokens": usage.cache_write_tokens or None,
            "output_tokens": usage.output_tokens,
        },
    }


def _chat_completion(call, text, fault):
    usage = call.usage
    message = {"role": "assistant", "content": text or None, "refusal": "I cannot." if fault == "refusal" else None}
    return {
        "id": f"chatcmpl-{call.number}",
        "object": "chat.completion",
        "created": 0,
        "model": call.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "length" if fault == "truncated" else "stop"}],
        "usage": {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.tokens,
            "prompt_tokens_details": {
                "cached_tokens": usage.cache_read_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            },
        },
    }


def _gone(client, wait):
    """Whether the client has hung up, within `wait` seconds."""
    poll = select.poll()
    poll.register(client, select.POLLIN)
    try:
        return bool(poll.poll(wait * 1000)) and not client.recv(1, socket.MSG_PEEK)
    except ConnectionError:
        return True


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(error := sys.exception(), ConnectionError):
            self.model._crashes.append(error)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers["content-length"])
        data = self.rfile.read(length)
        protocol = {"/v1/messages": "anthropic", "/v1/chat/completions": "openai"}.get(self.path)
        key = self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")
        if len(data) < length or self.server.model._closing.is_set():
            response = None
        elif protocol:
            response = self.server.model._serve(protocol, key, json.loads(data), self.connection)
        else:
            response = Raw(404, {"detail": "Not Found"})
        if response is None:
            self.close_connection = True
            return
        body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        headers = {"content-type": "application/json", "content-length": len(body), **(response.headers or {})}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
