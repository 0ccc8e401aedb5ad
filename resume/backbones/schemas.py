"""A reply's schema in the subset of JSON Schema that both APIs enforce, and in words for servers that do not."""

import json
import re
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from resume.errors import Halt

Schema = dict[str, Any]

_BOUNDS = (
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern",
    "format", "minItems", "maxItems", "uniqueItems",
)  # fmt: skip


@lru_cache(maxsize=256)
def strict(model: type[BaseModel]) -> Schema:
    """The model's schema with every property required and no other allowed. It is cached, so do not change it.

    Bounds move into descriptions, since an API rejects those that it cannot enforce; the engine checks them.
    """
    whole = model.model_json_schema()
    definitions = whole.get("$defs", {})

    def convert(node: Schema, path: str, inside: tuple[str, ...]) -> Schema:
        if reference := node.get("$ref"):
            if reference in inside:
                raise _unfit(path, "contains itself", "a flat list of records that name their parents")
            beside = {key: value for key, value in node.items() if key != "$ref"}
            return convert(definitions[reference.rpartition("/")[2]] | beside, path, (*inside, reference))
        result: Schema = {}
        if options := node.get("anyOf") or node.get("oneOf"):
            result["anyOf"] = [convert(option, path, inside) for option in options]
        elif "enum" in node or "const" in node:
            result = {"type": node["type"]} if "type" in node else {}
            result["enum"] = node.get("enum") or [node["const"]]
        elif "properties" in node:
            fields = {name: convert(field, f"{path}.{name}", inside) for name, field in node["properties"].items()}
            result = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        elif node.get("type") == "array":
            items = {"anyOf": node["prefixItems"]} if "prefixItems" in node else node.get("items", {})
            result = {"type": "array", "items": convert(items, path, inside)}
        elif node.get("type", "object") == "object":
            raise _unfit(path, "is a dict or has no type", "a list of records with typed fields")
        else:
            result["type"] = node["type"]
        bounds = ", ".join(f"{key}: {node[key]}" for key in _BOUNDS if key in node)
        if words := " ".join(f"{node.get('description', '')} {f'({bounds})' if bounds else ''}".split()):
            result["description"] = words
        return result

    # OpenAI takes the title as the format's name, and limits its alphabet and length.
    return {"title": re.sub(r"[^A-Za-z0-9_-]", "_", model.__name__)[:64], **convert(whole, model.__name__, ())}


def _unfit(path: str, problem: str, remedy: str) -> Halt:
    return Halt(f"A model cannot be asked for {path}, which {problem}. In the note format, make it {remedy}.")


def with_schema(system: str, model: type[BaseModel]) -> str:
    """The system prompt, followed by a request for this schema."""
    schema = strict(model)
    request = f"Reply with one JSON object and nothing else. It has exactly these keys:\n{_shape(schema, '')}"
    return "\n\n".join(text for text in (system, schema.get("description"), request) if text)


def _shape(schema: Schema, indent: str) -> str:
    if "anyOf" in schema:
        return " | ".join(_shape(option, indent) for option in schema["anyOf"])
    if "enum" in schema:
        return " | ".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if "items" in schema:
        return f"[{_shape(schema['items'], indent)}, ...]"
    if "properties" not in schema:
        return str(schema["type"])
    lines = []
    for name, field in schema["properties"].items():
        if remarks := _remarks(field):
            lines.append(f"{indent}  // {' '.join(remarks)}")
        lines.append(f"{indent}  {json.dumps(name, ensure_ascii=False)}: {_shape(field, indent + '  ')},")
    return "{\n" + "\n".join(lines).removesuffix(",") + f"\n{indent}}}"


def _remarks(schema: Schema) -> list[str]:
    """A field's description, then those of its items or alternatives."""
    inner = [schema["items"]] if "items" in schema else schema.get("anyOf", [])
    own = [schema["description"]] if "description" in schema else []
    return [*own, *(remark for child in inner for remark in _remarks(child))]
