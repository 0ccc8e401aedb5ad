"""The reference backbone as a scribe: it fills a reply schema with the facts in its prompt."""

import types
from collections.abc import Sequence
from enum import Enum
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel

from resume.reference.facts import Fact, read_facts
from resume.roles import entry_tags, roles_of

R = TypeVar("R", bound=BaseModel)


def write(schema: type[R], text: str) -> R:
    """The reply to a scribe's prompt.

    A schema that needs more structure than `fill` can give has a class method `scripted(text)`, which
    must be a pure function of the prompt's text too.
    """
    if scripted := getattr(schema, "scripted", None):
        return schema.model_validate(scripted(text))
    return fill(schema, read_facts(text))


def fill(schema: type[R], facts: Sequence[Fact]) -> R:
    """Role-tagged fields get the facts of their roles, and untagged text gets every fact."""
    values = {}
    for name, field in schema.model_fields.items():
        if tags := entry_tags(field):
            record = get_args(field.annotation)[0]
            kinds = {role: kind for kind, role in reversed(list(tags.roles.items()))}
            values[name] = [_record(record, f, {tags.by: kinds[f.role]}) for f in facts if f.role in kinds]
            continue
        roles = roles_of(field)
        value = _value(field.annotation, [fact for fact in facts if not roles or fact.role in roles])
        if value is not None or field.is_required():
            values[name] = _blank(field.annotation) if value is None else value
    return schema.model_validate(values, by_name=True)


def _value(kind: Any, facts: Sequence[Fact]) -> Any:
    """None where a value of this type cannot hold text."""
    kind = _bare(kind)
    if kind is str:
        return " ".join(map(str, facts))
    if _is_model(kind):
        return fill(kind, facts)
    if get_origin(kind) in (list, tuple):
        item = _bare(get_args(kind)[0])
        if item is str:
            return [str(fact) for fact in facts]
        if _is_model(item):
            return [_record(item, fact, {}) for fact in facts]
    return None


def _record(record: type[BaseModel], fact: Fact, given: dict[str, Any]) -> dict[str, Any]:
    """One record for one fact: the sentence goes in its last text field, the subject in any before it."""
    fields = {name: field for name, field in record.model_fields.items() if name not in given}
    texts = [name for name, field in fields.items() if _bare(field.annotation) is str]
    values = {name: _blank(field.annotation) for name, field in fields.items() if field.is_required()}
    return values | dict.fromkeys(texts[:-1], fact.subject) | dict.fromkeys(texts[-1:], str(fact)) | given


def _blank(kind: Any) -> Any:
    kind = _bare(kind)
    if get_origin(kind) is Literal:
        return get_args(kind)[0]
    if isinstance(kind, type) and issubclass(kind, Enum):
        return next(iter(kind))
    return fill(kind, []) if _is_model(kind) else (get_origin(kind) or kind)()


def _bare(kind: Any) -> Any:
    """The type without `Annotated` or `| None`."""
    if get_origin(kind) in (Annotated, Union, types.UnionType):
        return _bare(next(option for option in get_args(kind) if option is not type(None)))
    return kind


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)
