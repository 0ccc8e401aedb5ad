"""Every way a call can fail has its own outcome, and none of them shows the key."""

import logging
import socket
import time
import traceback
from email.utils import formatdate

import pytest
from pydantic import BaseModel
from support.model_server import KEY, ModelServer, Raw

from resume.backbone import Prompt
from resume.errors import Broken, Busy, Halt, Hopeless, UsageError
from resume.plugins.registry import make_backbone

pytestmark = pytest.mark.slow


class Reply(BaseModel):
    word: str


def ask(backbone):
    return backbone.complete(Prompt(system="Be brief.", parts=("Say hello.",)), Reply)


def error(status, message, kind=None):
    return Raw(status, {"error": {"message": message, "type": kind}})


@pytest.fixture
def prefix(spec):
    return spec.partition(":")[0].upper()


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("rate_limit", Busy, "429"),
        ("overloaded", Busy, "verloaded"),
        ("bad_key", Halt, "Check (ANTHROPIC|OPENAI)_API_KEY"),
        ("forbidden", Halt, "may use"),
        ("no_credit", Halt, "Add credit"),
        ("unknown_model", Halt, "was not found"),
        ("server_error", Broken, "500"),
        ("disconnect", Broken, "No answer"),
        ("garbage", Broken, "Please sign in"),
        ("missing_fields", Broken, "other than a model's reply"),
        (Raw(200, ""), Broken, "no message"),
        (Raw(200, "[" * 100_000), Broken, "other than"),
        (Raw(200, "{}", {"content-encoding": "gzip"}), Broken, "DecodingError"),
        (error(200, "Upstream failed"), Broken, "Upstream failed"),
        (Raw(502, "<html>\n\x1b[31mBad gateway</html>"), Broken, r"<html> \[31mBad gateway"),
        (Raw(307, "", {"location": "/v1/elsewhere"}), Halt, "no API at this address"),
    ],
)
def test_a_failure_raises_its_own_error_after_one_request(spec, server, connect, fault, kind, words):
    server.inject(fault)
    backbone = connect(spec)
    with pytest.raises(kind, match=words) as raised:
        ask(backbone)
    assert len(str(raised.value)) < 700
    assert (server.received, server.finished) == (1, 0)
    assert ask(backbone).stop == "end"


@pytest.mark.parametrize(
    ("response", "kind", "words"),
    [
        (error(402, "Pay up"), Halt, "Add credit"),
        (error(400, "You have reached your specified API usage limits."), Halt, "Add credit"),
        (error(429, "You exceeded your current quota. Please retry in 30s."), Busy, "busy"),
        (error(429, "Request too large for gpt-4o in organization x on tokens per min (TPM)"), Halt, "Lower max_tok"),
        (error(400, "This model's maximum context length is 4096 tokens."), Halt, "max_tokens=4096 leaves no room"),
        (error(500, "image input is not supported - hint: provide the mmproj"), Halt, "--observation elements"),
        (error(400, "Unsupported value: 'temperature'"), Halt, "always will.*temperature"),
        (error(400, "Grammar compilation timed out."), Broken, "Grammar"),
        (error(408, "Request timeout"), Broken, "408"),
        (Raw(413, "<html>413 Request Entity Too Large</html>"), Hopeless, "limits the size of a request"),
        (Raw(404, {"error": "model 'm' not found"}), Halt, "--base-url is right"),
        (Raw(400, [1, 2]), Hopeless, "rejects this request"),
        (Raw(200, {"choices": []}), Broken, "other than"),
        (Raw(200, {"choices": [{"message": {"content": "{"}, "finish_reason": "error"}]}), Broken, "other than"),
    ],
)
def test_the_wording_decides_where_the_status_does_not(server, connect, response, kind, words):
    server.chaos = lambda call: response
    with pytest.raises(kind, match=words):
        ask(connect("openai:m"))


@pytest.mark.parametrize(
    ("fault", "stop", "paid"),
    [
        ("refusal", "refusal", True),
        ("truncated", "truncated", True),
        ("empty", "end", True),
        ("filtered", "refusal", False),
        ("too_long", "context_full", False),
        (error(413, "Request exceeds the maximum size", "request_too_large"), "context_full", False),
        (error(400, "the request exceeds the available context size"), "context_full", False),
    ],
)
def test_a_stop_is_returned_with_its_cost(spec, server, connect, fault, stop, paid):
    server.inject(fault)
    reply = ask(connect(f"{spec}:list_prices=true"))
    assert (reply.stop, reply.usage.tokens > 0, reply.usage.cost > 0) == (stop, paid, paid)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "6500"}, 6.5),
        ({"retry-after": "-3"}, 0),
        ({"retry-after": "Thu, 01 Jan 2015 00:00:00 GMT"}, 0),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after(server, connect, headers, seconds):
    server.inject(Raw(429, "Slow down", headers))
    with pytest.raises(Busy) as raised:
        ask(connect("anthropic:m"))
    assert raised.value.retry_after == seconds


def test_retry_after_may_be_a_date(server, connect):
    server.inject(Raw(503, "", {"retry-after": formatdate(time.time() + 3600, usegmt=True)}))
    with pytest.raises(Busy) as raised:
        ask(connect("openai:m"))
    assert 3000 < raised.value.retry_after <= 3600


def test_a_silent_server_times_out(spec, server, connect):
    server.inject("timeout")
    with pytest.raises(Broken, match=r"ReadTimeout.*:timeout=SECONDS"):
        ask(connect(f"{spec}:timeout=0.2"))


def test_a_server_that_is_down_is_named(spec):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(Broken, match=f"No answer from {url}"):
            ask(make_backbone(spec, base_url=url))


@pytest.mark.parametrize("value", [None, "", " \n"])
def test_a_missing_key_is_named(spec, prefix, monkeypatch, value):
    monkeypatch.delenv(f"{prefix}_API_KEY")
    if value is not None:
        monkeypatch.setenv(f"{prefix}_API_KEY", value)
    backbone = make_backbone(spec)
    with pytest.raises(UsageError, match=f"{prefix}_API_KEY is not set"):
        backbone.preflight()


def test_a_server_of_ones_own_needs_no_key_until_it_says_so(spec, prefix, server, connect, monkeypatch):
    monkeypatch.delenv(f"{prefix}_API_KEY")
    connect(spec).preflight()
    assert server.received == 0
    assert ask(connect(spec)).stop == "end"
    server.key = "a-key-of-its-own"
    with pytest.raises(Halt, match="Set RESUME_API_KEY"):
        ask(connect(spec))


@pytest.mark.parametrize(
    "url",
    [
        "localhost:8000", "ftp://localhost", "http://", "http://localhost:port", "http://[::1", "http://local host",
        "http://me:secret@localhost/v1", "http://localhost/v1?key=secret",
    ],
)  # fmt: skip
def test_a_malformed_address_is_refused_without_being_repeated(url):
    with pytest.raises(UsageError, match="The address in --base-url") as raised:
        make_backbone("openai:m", base_url=url).preflight()
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("saved", [f"{KEY}\n", f" {KEY}\r\n", f'"{KEY}"'])
def test_a_key_works_as_people_save_it(spec, prefix, server, connect, monkeypatch, saved):
    monkeypatch.setenv(f"{prefix}_API_KEY", saved)
    ask(connect(spec))
    assert server.calls[0].key == KEY


@pytest.mark.parametrize("saved", ["topsecret\nvalue", "topsecret…"])
def test_a_key_that_cannot_be_sent_is_refused_unseen(spec, prefix, server, connect, monkeypatch, saved):
    monkeypatch.setenv(f"{prefix}_API_KEY", saved)
    with pytest.raises(Halt, match=f"{prefix}_API_KEY holds a space, line break") as raised:
        ask(connect(spec))
    assert "topsecret" not in "".join(traceback.format_exception(raised.value))
    assert server.received == 0


def test_an_echoed_key_reaches_no_error_reply_or_log(spec, prefix, server, connect, monkeypatch, caplog):
    key = "tell/tale+0123456789"
    monkeypatch.setenv(f"{prefix}_API_KEY", key)
    caplog.set_level(logging.DEBUG)
    backbone = connect(spec)
    echoes = [
        "bad_key", Raw(200, f"<p>{key}</p>"), Raw(500, "x" * 392 + key), error(429, key),
        Raw(400, '["tell\\/tale+0123456789"]'), Raw(502, "tell%2Ftale%2B0123456789"), error(401, "sk-tell****6789"),
    ]  # fmt: skip
    for echo in echoes:
        server.inject(echo)
        with pytest.raises((Halt, Busy, Broken), match=r"\[key\]") as raised:
            ask(backbone)
        assert "tell" not in str(raised.value) and raised.value.__context__ is None
    server.answer = lambda call: f"Your key is {call.key}"
    assert ask(backbone).text == "Your key is [key]"
    assert caplog.text and key not in caplog.text + repr(vars(backbone))


def test_a_placeholder_key_does_not_spoil_replies(spec, prefix, connect, monkeypatch):
    monkeypatch.setenv(f"{prefix}_API_KEY", "hello")
    assert ask(connect(spec)).text == '{"word": "hello"}'


def test_the_vendors_key_is_not_given_to_a_remote_address_from_a_study_file(spec, prefix, monkeypatch):
    def key(url):
        return make_backbone(spec, base_url=url)._client.api_key

    remote = "https://models.invalid/v1"
    assert key(None) == key(f"https://api.{prefix.lower()}.com/v1/") == key("http://[::1]:8000") == KEY
    assert key(remote) == key("http://localhost.invalid") == key(f"http://api.{prefix.lower()}.com") == "none"
    monkeypatch.setenv("RESUME_API_KEY", "its-own")
    assert (key(remote), key("http://localhost:8000"), key(None)) == ("its-own", "its-own", KEY)
    monkeypatch.setenv(f"{prefix}_BASE_URL", remote)
    assert key(remote) == key(None) == KEY


def test_the_anthropic_sdks_usual_variables_are_honoured(server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "a-token")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.removesuffix("v1"))
    ask(make_backbone("anthropic:m"))
    assert server.calls[0].key == "a-token"


def test_loopback_bypasses_a_proxy(spec, server, connect, monkeypatch):
    with ModelServer() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        ask(connect(spec))
    assert server.finished == 1
