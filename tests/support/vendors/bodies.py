"""Responses that a test writes out itself, and the small request that draws them."""

from pydantic import BaseModel

from resume.backbone import Prompt

from .calls import Raw

WORD = '{"word": "hello"}'
HELLO = Prompt(system="Be brief.", parts=("Say hello.",))
PRICES = ":input_price=1:output_price=10"


class Reply(BaseModel):
    word: str


def ask(backbone, prompt=HELLO):
    return backbone.complete(prompt, Reply)


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers)


def chat(content=WORD, finish="stop", tokens=(9, 5), message=(), choice=(), **rest):
    """A reply in Chat Completions."""
    choices = [{"message": {"content": content, **dict(message)}, "finish_reason": finish, **dict(choice)}]
    usage = tokens and {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
    return Raw(200, {"choices": choices, "usage": usage, **rest})


def message(text=WORD, finish="end_turn", tokens=(9, 5), **rest):
    """A reply in Messages."""
    usage = tokens and {"input_tokens": tokens[0], "output_tokens": tokens[1]}
    content = [{"type": "text", "text": text}] if text else []
    return Raw(200, {"content": content, "stop_reason": finish, "usage": usage, **rest})


def reply_of(spec):
    """`chat` or `message`, whichever the backbone speaks."""
    return message if spec.startswith("anthropic") else chat
