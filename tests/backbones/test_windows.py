"""A reply has room to think, a small context window still works, and a prompt that was cut stops the run."""

import pytest
from support.vendors.bodies import WORD, ask, chat, error, reply_of

from resume.backbone import Prompt, Unanswered
from resume.errors import Halt

OLLAMA = {"system_fingerprint": "fp_ollama"}


def limits(server):
    return [call.body.get("max_tokens") for call in server.calls]


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("openai:gemini-3-pro", {"max_tokens": 16_000}),
        ("openai:openai/gpt-oss-120b", {"max_tokens": 16_000}),
        ("openai:openai/gpt-5.5", {"max_completion_tokens": 16_000}),
        ("openai:my-deployment:max_completion_tokens=9000", {"max_completion_tokens": 9000}),
    ],
)
def test_any_model_has_room_to_think(server, connect, name, sent):
    ask(connect(name))
    assert {key: value for key, value in server.calls[0].body.items() if key.startswith("max_")} == sent


@pytest.mark.parametrize("name", ["openai:m", "anthropic:m"])
@pytest.mark.parametrize(
    ("wording", "most", "asked"),
    [
        ("This model's maximum context length is 8192 tokens.", 8000, [16_000, 8192, 4096]),
        ("You requested {} output tokens. The model's context length is only 32768 tokens.", 9000, [16_000, 8192]),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192, [16_000, 8192]),
    ],
)
def test_a_server_with_less_room_is_asked_for_a_shorter_reply(server, connect, name, wording, most, asked):
    server.chaos = lambda call: error(400, wording.format(n)) if (n := call.body["max_tokens"]) > most else None
    assert (ask(connect(name)).text, limits(server), server.finished) == (WORD, asked, 1)


def test_a_limit_that_the_user_set_is_never_lowered(server, connect):
    server.inject(error(400, "max_tokens: 9000 > 8192, which is the maximum allowed"))
    with pytest.raises(Halt, match="Add a lower :max_tokens=N"):
        ask(connect("openai:m:max_tokens=9000"))
    assert limits(server) == [9000]


def test_the_context_is_full_only_when_the_shortest_reply_does_not_fit(server, connect):
    wording = "This model's maximum context length is 32768 tokens. You requested {} in the completion."
    server.chaos = lambda call: error(400, wording.format(call.body["max_tokens"]))
    assert (ask(connect("openai:m")).stop, limits(server)) == ("context_full", [16_000, 8192, 4096])


def prompt_of(tokens):
    return Prompt(system="", parts=("ab " * tokens,))


def serve(server, window, kept, reply=chat, **fields):
    """A server that counts a token for every three characters, and keeps `kept` of a prompt beyond its window."""

    def respond(call):
        tokens = len(call.prompt.system + call.prompt.text) // 3
        return reply(tokens=(tokens if tokens <= window else kept, 5), **fields)

    server.chaos = respond


def tell_window(server, window):
    server.pages["/api/ps"] = {"models": [{"name": "m:latest", "context_length": window}]}


@pytest.mark.parametrize("tells", [True, False])
@pytest.mark.parametrize("kept", [4096, 2050, 3300], ids=["the window", "half of it", "the last parts"])
def test_ollama_cutting_a_prompt_stops_the_run(server, connect, kept, tells):
    serve(server, 4096, kept, **OLLAMA)
    if tells:
        tell_window(server, 4096)
    with pytest.raises(Halt, match=f"read only {kept:,} tokens.*OLLAMA_CONTEXT_LENGTH"):
        ask(connect("openai:m"), prompt_of(4100))


def test_ollama_dropping_a_prompt_for_a_long_reply_stops_the_run(server, connect):
    tell_window(server, 4096)
    server.inject(chat(tokens=(500, 4000), **OLLAMA))
    with pytest.raises(Halt, match="too small a context window"):
        ask(connect("openai:m"))


def test_a_prompt_that_only_just_fits_is_checked_once_and_the_check_is_counted(server, connect):
    serve(server, 4096, 2050, **OLLAMA)
    tell_window(server, 4096)
    roomy, tight = (ask(connect("openai:m"), prompt_of(tokens)) for tokens in (2000, 4000))
    assert (roomy.text, tight.text, limits(server)) == (WORD, WORD, [16_000, 16_000, 16])
    assert (roomy.usage.output_tokens, tight.usage.output_tokens) == (5, 10)


def test_a_check_that_fails_does_not_lose_the_count_of_the_reply(server, connect):
    server.inject(chat(tokens=(3000, 5), **OLLAMA), "server_error")
    with pytest.raises(Unanswered) as raised:
        ask(connect("openai:m"), prompt_of(3000))
    assert raised.value.usage.tokens == 3005


@pytest.mark.parametrize(("window", "kept", "sent"), [(4096, 2050, 4100), (4096, 4096, 6000), (3000, 3000, 7000)])
def test_any_server_whose_count_gives_it_away_stops_the_run(spec, server, connect, window, kept, sent):
    serve(server, window, kept, reply_of(spec))
    with pytest.raises(Halt, match="too small a context window"):
        ask(connect(spec), prompt_of(sent))
