"""Which server a backbone speaks to, what is sent there, and what instances share."""

import re

import pytest
from support.model_server import KEY
from support.vendors.bodies import ask, error, reply_of

from resume.errors import Halt
from resume.plugins.registry import make_backbone

SECRET = "gateway-0123456789"


@pytest.mark.parametrize(
    ("url", "name"),
    [
        (None, ""),
        ("http://127.0.0.1:8000/v1", "localhost:8000"),
        ("http://LOCALHOST:8000", "localhost:8000"),
        ("http://[::1]:8000/v1/", "localhost:8000"),
        ("http://0.0.0.0:8001", "localhost:8001"),
        ("https://Models.invalid/v1", "models.invalid:443"),
        ("http://[2001:db8::1]/v1", "[2001:db8::1]:80"),
        ("http://me:secret@localhost/v1", "invalid"),
        ("http://[::1", "invalid"),
        ("http://local host:port", "invalid"),
    ],
)
def test_a_server_has_one_name_however_it_is_spelled(spec, url, name):
    assert make_backbone(spec, base_url=url).server == name


def test_paths_are_told_apart_without_being_shown(spec, monkeypatch):
    first, second = (make_backbone(spec, base_url=f"http://localhost/{path}/v1").server for path in ("secret", "b"))
    assert first != second and re.fullmatch("localhost:80/[0-9a-f]{8}", first)
    monkeypatch.setenv(f"{spec.partition(':')[0].upper()}_BASE_URL", "http://localhost/secret")
    assert make_backbone(spec).server == first


def test_options_that_cannot_change_a_reply_are_declared(spec):
    backbone = make_backbone(f"{spec}:timeout=900")
    assert backbone.timeout == 900 and {"timeout", "cache", "input_price"} <= set(backbone.incidental)
    assert not {"max_tokens", "effort", "max_edge", "coordinates", "base_url"} & set(backbone.incidental)


def test_instances_share_connections_but_not_keys(spec, server, connect, monkeypatch):
    first, second = connect(spec), connect(spec)
    assert first._client._client is second._client._client
    monkeypatch.setenv("RESUME_API_KEY", "another")
    for backbone in (first, connect(spec), second):
        ask(backbone)
    assert [call.key for call in server.calls] == [KEY, "another", KEY]


def test_a_cookie_does_not_pass_from_one_call_to_another(spec, server, connect):
    server.inject(reply_of(spec)()._replace(headers={"set-cookie": "session=1; Path=/"}))
    first = connect(spec)
    for backbone in (first, first, connect(spec)):
        ask(backbone)
    assert [call.headers.get("cookie") for call in server.calls] == [None] * 3


@pytest.fixture
def headers(spec, monkeypatch):
    lines = f"X-Gateway: Bearer {SECRET}\nauthorization: Bearer {SECRET}\nX-API-KEY: {SECRET}"
    monkeypatch.setenv(f"{spec.partition(':')[0].upper()}_CUSTOM_HEADERS", lines)
    monkeypatch.setenv("OPENAI_ORG_ID", SECRET)
    monkeypatch.setenv("OPENAI_PROJECT_ID", SECRET)


def test_the_environments_headers_do_not_follow_a_study_file_elsewhere(spec, server, connect, headers, monkeypatch):
    ask(connect(spec))
    # From here on the test's server passes for one on another machine.
    monkeypatch.setattr("resume.backbones.endpoint._is_loopback", lambda url: False)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("RESUME_API_KEY", "its-own")
    ask(connect(spec))
    monkeypatch.setenv(f"{spec.partition(':')[0].upper()}_BASE_URL", server.url)
    ask(connect(spec))
    assert [SECRET in str(call.headers) for call in server.calls] == [True, False, True]
    assert server.calls[1].key == "its-own"


def test_an_echoed_header_is_hidden_like_the_key(spec, server, connect, headers):
    server.inject(error(401, f"Who is {SECRET}?"))
    with pytest.raises(Halt, match=r"Who is \[key\]"):
        ask(connect(spec))
