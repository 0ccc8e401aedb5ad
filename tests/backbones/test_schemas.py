from enum import Enum
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, Field, create_model

from resume.backbone import Prompt
from resume.backbones.schemas import strict, with_schema
from resume.errors import Halt


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Cat(BaseModel):
    kind: Literal["cat"]


class Dog(BaseModel):
    kind: Literal["dog"]
    colour: Colour = Field(Colour.RED, description="Of its coat.")


class Awkward(BaseModel):
    """All about pets."""

    title: str = Field("", max_length=9, description="A\n  heading.")
    properties: list[Annotated[int, Field(ge=1)]] = Field([], max_length=3)
    pet: Cat | Dog = Field(discriminator="kind")
    pair: tuple[int, str] | None = Field(None, alias="from")


class Tree(BaseModel):
    children: list["Tree"]


def test_both_apis_accept_an_awkward_schema(spec, server, connect):
    connect(spec).complete(Prompt(system="", parts=("Go.",)), Awkward)
    schema = server.calls[0].schema
    assert schema["required"] == ["title", "properties", "pet", "from"]
    assert schema["properties"]["title"] == {"type": "string", "description": "A heading. (maxLength: 9)"}


def test_the_description_holds_every_key_choice_and_bound():
    assert with_schema("Rules.", Awkward).splitlines() == [
        "Rules.",
        "",
        "All about pets.",
        "",
        "Reply with one JSON object and nothing else. It has exactly these keys:",
        "{",
        "  // A heading. (maxLength: 9)",
        '  "title": string,',
        "  // (maxItems: 3) (minimum: 1)",
        '  "properties": [integer, ...],',
        '  "pet": {',
        '    "kind": "cat"',
        "  } | {",
        '    "kind": "dog",',
        "    // Of its coat.",
        '    "colour": "red" | "blue"',
        "  },",
        "  // (minItems: 2, maxItems: 2)",
        '  "from": [integer | string, ...] | null',
        "}",
    ]


@pytest.mark.parametrize(
    ("kind", "words"),
    [(dict[str, str], "is a dict"), (Any, "has no type"), (list, "has no type"), (Tree, "contains itself")],
)
def test_a_field_that_an_api_would_leave_empty_or_reject_is_named(kind, words):
    with pytest.raises(Halt, match=rf"Note\.things.*{words}.*make it a"):
        strict(create_model("Note", things=(kind, ...)))


def test_the_title_is_a_name_that_openai_takes():
    assert strict(create_model("Box[int]" + "x" * 99, size=(int, ...)))["title"] == "Box_int_" + "x" * 56
