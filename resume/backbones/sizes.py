"""How many tokens a prompt may hold, without a tokenizer."""

import json
import math

from pydantic import BaseModel

from resume.backbone import Prompt
from resume.backbones.images import Limits
from resume.backbones.schemas import strict, with_schema
from resume.core.screen import Image

_BYTES_PER_TOKEN = 2
"""Prose has about four. A list of elements, which is dense with digits and brackets, comes close to two."""
_PIXELS_PER_TOKEN = 600
_LEAST_PER_PICTURE = 800
"""Some servers count a fixed number of tokens for a picture, however small it is."""


def text_of(prompt: Prompt, schema: type[BaseModel]) -> str:
    return f"{with_schema(prompt.system, schema)}\n{prompt.text}"


def pictures_of(prompt: Prompt, limits: Limits) -> list[int]:
    """The pixels of each picture, as it is sent."""
    return [math.prod(limits.fit(part.size)) for part in prompt.parts if isinstance(part, Image)]


def most_tokens(prompt: Prompt, schema: type[BaseModel], limits: Limits) -> int:
    """An estimate of the request's input tokens that errs high."""
    text = text_of(prompt, schema) + json.dumps(strict(schema))
    pictures = sum(max(pixels // _PIXELS_PER_TOKEN, _LEAST_PER_PICTURE) for pixels in pictures_of(prompt, limits))
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + pictures
