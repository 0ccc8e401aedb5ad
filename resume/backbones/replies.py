"""Helpers for reading replies in both protocols, from servers that follow them only loosely."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

T = TypeVar("T")

ABORTED = ("error", "abort", "network_error", "insufficient_system_resource")
"""The reasons for stopping with which a server says that it gave up."""


def _or_none(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


Lenient = Annotated[T | None, WrapValidator(_or_none)]
"""A field that becomes None when it is invalid, so that a bad detail cannot spoil a reply that was paid for."""
Count = Lenient[Annotated[int, Field(ge=0, lt=10**12)]]


def closing_object(reasoning: str) -> str:
    """The JSON object with which `reasoning` ends, if it does.

    A server that waits for the end of a model's thinking files the whole reply under reasoning when the model
    does not think. An object in the middle of the text is only a draft, and is not taken.
    """
    text = reasoning.rstrip().removesuffix("```").rstrip()
    for opening in re.finditer(r'\{\s*"', text) if text.endswith("}") else ():
        with suppress(ValueError, RecursionError):
            json.loads(candidate := text[opening.start() :])
            return candidate
    return ""
