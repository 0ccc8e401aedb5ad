"""Anthropic's Messages protocol."""

from .calls import Raw
from .rules import nodes

PATH = "/v1/messages"
REQUIRED = {"model", "max_tokens", "messages"}
PARAMETERS = REQUIRED | {"system", "output_config", "thinking", "metadata"}
CACHE_CONTROLS = 4
_LOOK_BACK = 20


def problems(call):
    if any(block["type"] == "text" and not block["text"].strip() for block in call.content):
        yield "messages: text content blocks must contain non-whitespace text"
    if call.schema is not None and sum("anyOf" in node for node in nodes(call.schema)) > 16:
        yield "Schemas contain too many parameters with union types (limit: 16)"


def cached(marks, blocks):
    """The blocks at which the cache is searched, and those at which it is written."""
    return [index for mark in marks for index in range(max(mark - _LOOK_BACK, 0), mark + 1)], marks


def error(status, kind, message, headers=None):
    return Raw(status, {"type": "error", "error": {"type": kind, "message": message}}, headers)


def reply(call, text, fault):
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
