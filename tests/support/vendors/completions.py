"""OpenAI's Chat Completions protocol."""

from .calls import Raw

PATH = "/v1/chat/completions"
REQUIRED = {"model", "messages"}
PARAMETERS = REQUIRED | {
    "max_tokens", "max_completion_tokens", "response_format", "reasoning_effort", "temperature", "top_p", "seed",
    "prompt_cache_options", "prompt_cache_key",
}  # fmt: skip
CACHE_CONTROLS = 0


def problems(call):
    body = call.body
    if "max_tokens" in body and body["model"].startswith(("gpt-5", "gpt-6", "o3", "o4")):
        yield "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    if "prompt_cache_options" in body and not body["model"].startswith(("gpt-5.6", "gpt-6")):
        yield "prompt_cache_options is not supported on this model"


def cached(marks, blocks):
    """The blocks at which the cache is searched, and those at which it is written. Without marks, that is all."""
    return (marks, marks[-4:]) if marks else (range(blocks), range(blocks))


def error(status, kind, message, headers=None):
    return Raw(status, {"error": {"message": message, "type": kind, "param": None, "code": kind}}, headers)


def reply(call, text, fault):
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
