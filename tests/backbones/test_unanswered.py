"""A request that may have been billed is counted, whatever became of it."""

import socket

import pytest
from support.model_server import Raw
from support.vendors.bodies import PRICES, ask, chat, error

from resume.backbone import Prompt, Unanswered, Usage
from resume.errors import Broken
from resume.plugins.registry import make_backbone

LONG = Prompt(system="Be brief.", parts=("Say hello. " * 300,))


@pytest.mark.parametrize(
    "fault",
    ["timeout", "disconnect", Raw(504, "<html>"), Raw(524, ""), Raw(200, '{"id": "1", "cho'), error(200, "It died")],
)
def test_a_lost_reply_is_counted_at_the_most_that_it_can_cost(spec, server, connect, fault):
    billed = ask(connect(spec), LONG).usage
    server.inject(fault)
    with pytest.raises(Unanswered) as raised:
        ask(connect(f"{spec}{PRICES}:max_tokens=500:timeout={0.3 if fault == 'timeout' else 60}"), LONG)
    usage = raised.value.usage
    assert billed.input_tokens < usage.input_tokens < 3 * billed.input_tokens
    assert (usage.output_tokens, usage.cost) == (500, pytest.approx((usage.input_tokens + 5000) / 1e6))


@pytest.mark.parametrize(
    "response",
    [chat("{", "error"), chat("{", error={"code": 502}), chat("{", choice={"error": {"code": 429}})],
)
def test_a_reply_that_was_aborted_is_counted_as_the_server_counted_it(server, connect, response):
    server.inject(response)
    with pytest.raises(Unanswered) as raised:
        ask(connect("openai:m" + PRICES))
    assert raised.value.usage == Usage(input_tokens=9, output_tokens=5, cost=59e-6)


def test_a_lost_reply_of_unknown_price_has_an_unknown_cost(spec, server, connect):
    server.inject("disconnect")
    with pytest.raises(Unanswered) as raised:
        ask(connect(spec))
    assert (raised.value.usage.output_tokens, raised.value.usage.cost) == (16_000, None)


def test_a_request_that_reached_no_model_is_not_counted(spec, server, connect):
    server.inject("server_error", "garbage")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        down = make_backbone(spec, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}")
        for backbone in (down, connect(spec), connect(spec)):
            with pytest.raises(Broken) as raised:
                ask(backbone)
            assert raised.type is Broken
