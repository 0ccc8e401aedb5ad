"""What is read out of a reply, from servers that follow the protocols loosely."""

import pytest
from support.model_server import KEY
from support.vendors.bodies import PRICES, WORD, ask, chat, error, message, reply_of

from resume.errors import Broken

VERDICTS = {"hate": {"filtered": False}, "violence": {"filtered": True}}


@pytest.mark.parametrize(
    ("name", "response", "category"),
    [
        ("anthropic:m", message("", "refusal", stop_details={"type": "refusal", "category": "cyber"}), "cyber"),
        ("anthropic:m", message("", "refusal", stop_details={"type": "refusal", "category": None}), ""),
        ("anthropic:m", error(400, "Output blocked by content filtering policy"), "content_filter"),
        ("openai:m", chat(None, "content_filter"), "content_filter"),
        ("openai:m", chat(None, "content_filter", choice={"content_filter_results": VERDICTS}), "violence"),
        ("openai:m", chat(None, "content_filter", choice={"native_finish_reason": "SAFETY"}), "SAFETY"),
        ("openai:m", chat(None, "content_filter: OTHER", choice={"message": None}), "OTHER"),
        ("openai:m", error(400, "Your prompt was flagged.", code="invalid_prompt"), "invalid_prompt"),
        ("openai:m", error(400, "", code="content_filter", innererror={"content_filter_result": VERDICTS}), "violence"),
        ("openai:m", error(403, "Your input was flagged", metadata={"reasons": ["sexual", "hate"]}), "sexual, hate"),
    ],
)
def test_a_refusal_keeps_its_category(server, connect, name, response, category):
    server.inject(response)
    reply = ask(connect(name))
    assert (reply.stop, reply.category) == ("refusal", category)


def test_the_model_that_answered_is_named(spec, server, connect):
    server.inject(reply_of(spec)(model="fallback-2"), reply_of(spec)(model=7))
    assert [ask(connect(spec)).model for _ in range(3)] == ["fallback-2", "", spec.partition(":")[2]]


def test_a_servers_labels_are_short_and_on_one_line_and_hold_no_key(server, connect):
    label = f"one\n\x1b{KEY} \ud83d" + "x" * 5000
    server.inject(message("", "refusal", model=label, stop_details={"category": label}))
    reply = ask(connect("anthropic:m"))
    assert reply.model == reply.category == "one [key] " + "x" * 110


@pytest.mark.parametrize(
    ("reasoning", "text"),
    [
        (WORD, WORD),
        (f'Maybe {{"word": "hi"}}, but no.\n```json\n{WORD}\n```\n', WORD),
        ('So: {"a": {"b": "}"}}', '{"a": {"b": "}"}}'),
        (f"Maybe {WORD}, but I am not sure.", ""),
    ],
)
def test_an_answer_filed_under_reasoning_is_used_and_a_draft_is_not(server, connect, reasoning, text):
    server.inject(chat(None, message={"reasoning_content": reasoning}), chat("\n", message={"reasoning": reasoning}))
    server.inject(message(content=[{"type": "thinking", "thinking": reasoning}]))
    assert [ask(connect(name)).text for name in ("openai:m", "openai:m", "anthropic:m")] == [text] * 3


def test_reasoning_is_ignored_beside_an_answer_or_when_it_was_cut_off(server, connect):
    draft = {"reasoning_content": '{"word": "draft"}'}
    server.inject(chat(message=draft), chat(None, "length", message=draft))
    answered, cut = ask(connect("openai:m")), ask(connect("openai:m"))
    assert (answered.text, cut.text, cut.stop) == (WORD, "", "truncated")


@pytest.mark.parametrize(
    ("tokens", "known"),
    [((9, None), (9, 0)), ((None, 5), (0, 5)), ((-1, "many"), (0, 0)), ((0, 0), (0, 0)), (None, (0, 0)), ("", (0, 0))],
)
def test_a_reply_with_part_of_its_usage_is_kept_at_an_unknown_cost(spec, server, connect, tokens, known):
    server.inject(reply_of(spec)(tokens=tokens))
    reply = ask(connect(spec + PRICES))
    assert (reply.text, reply.usage.input_tokens, reply.usage.output_tokens, reply.usage.cost) == (WORD, *known, None)


def test_a_missing_count_is_worked_out_from_the_total(server, connect):
    server.inject(chat(usage={"prompt_tokens": 9, "completion_tokens": None, "total_tokens": 14}))
    assert ask(connect("openai:m" + PRICES)).usage.cost == pytest.approx(59e-6)


@pytest.mark.parametrize(
    "fields", [{"tokens": (9, 0)}, {"tokens": None}, {"finish": None}, {"finish": "insufficient_system_resource"}]
)
def test_an_empty_reply_that_no_model_wrote_is_the_servers_fault(spec, server, connect, fields):
    server.inject(reply_of(spec)("", **fields))
    with pytest.raises(Broken, match="other than a model's reply"):
        ask(connect(spec))
