"""The reference backbone as a scribe: it fills a reply schema with the facts in its prompt."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from resume.core.annotations import bare, empty, is_model, item_of
from resume.core.roles import entry_tags, roles_of
from resume.reference.facts import Fact, read_facts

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
            record = item_of(field.annotation)
            kinds = {role: kind for kind, role in reversed(list(tags.roles.items()))}
            values[name] = [_record(record, f, {tags.by: kinds[f.role]}) for f in facts if f.role in kinds]
            continue
        roles = roles_of(field)
        value = _value(field.annotation, [fact for fact in facts if not roles or fact.role in roles])
        values[name] = empty(field) if value is None else value
    return schema.model_validate(values, by_name=True)


def _value(kind: Any, facts: Sequence[Fact]) -> Any:
    """None where a value of this type cannot hold text."""
    kind = bare(kind)
    if kind is str:
        return " ".join(map(str, facts))
    if is_model(kind):
        return fill(kind, facts)
    if item_of(kind) is str:
        return [str(fact) for fact in facts]
    if is_model(item_of(kind)):
        return [_record(item_of(kind), fact, {}) for fact in facts]
    return None


def _record(record: type[BaseModel], fact: Fact, given: dict[str, Any]) -> dict[str, Any]:
    """One record for one fact: the sentence goes in its last text field, the subject in any before it."""
    fields = {name: field for name, field in record.model_fields.items() if name not in given}
    texts = [name for name, field in fields.items() if bare(field.annotation) is str]
    values = {name: empty(field) for name, field in fields.items()}
    return values | dict.fromkeys(texts[:-1], fact.subject) | dict.fromkeys(texts[-1:], str(fact)) | given
