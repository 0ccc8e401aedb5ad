"""Filling any reply schema with facts, so that each fact is written once and none is left out."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from resume.core.annotations import bare, empty, is_model, item_of
from resume.core.roles import entry_tags, roles_of
from resume.core.screen import Image, Screen
from resume.core.task import ROLES, Role
from resume.reference.facts import Statement, has_value, prose


class Place(NamedTuple):
    """A field that can hold text."""

    path: tuple[str, ...]
    """The names of the fields that lead to it from the top of the schema."""
    roles: tuple[Role, ...]
    """The roles in its own tag, or else in the nearest tag around it."""


def fill(schema: type[BaseModel], facts: Sequence[Statement], avoid: Collection[str] = ()) -> dict[str, Any]:
    """The data of a reply that holds `facts`. Fields whose names are in `avoid` stay empty."""
    places = [place for place in _places(schema, Place((), ()), ()) if place.path[-1] not in avoid]
    if not places:
        return _data(schema, [], 0)
    chosen = {role: _choose(places, role) for role in ROLES}
    return _data(schema, [(chosen[fact.role], fact) for fact in facts], 0)


def _choose(places: Sequence[Place], role: Role) -> Place:
    """Where the facts of `role` go."""
    if tagged := [place for place in places if role in place.roles]:
        # The fewer roles share the field, the less else an ablation of this role deletes.
        return min(tagged, key=lambda place: len(place.roles))
    if untagged := [place for place in places if not place.roles]:
        # A schema tends to begin with a title or with reasoning, which the format may not keep.
        return untagged[-1]
    # Every field serves some other role. Values then join values, and events join events.
    alike = (place for place in places if has_value(role) in map(has_value, place.roles))
    return next(alike, places[0])


def _places(schema: type[BaseModel], outer: Place, within: tuple[type, ...]) -> Iterator[Place]:
    for name, field in schema.model_fields.items():
        here = Place((*outer.path, name), roles_of(field) or outer.roles)
        item = item_of(field.annotation)
        kind = item or bare(field.annotation)
        if kind is str:
            yield here
        elif is_model(kind) and kind not in (Screen, Image, schema, *within):
            inner = list(_places(kind, here, (schema, *within)))
            if tags := entry_tags(field):
                texts = [place.path for place in inner if place.path[-1] != tags.by]
                yield from (Place(path, (role,)) for path in texts[-1:] for role in tags.roles.values())
            elif item:
                # A record's earlier text fields usually name it, so only the last one for each role is its content.
                yield from {place.roles: place for place in inner}.values()
            else:
                yield from inner


def _data(schema: type[BaseModel], placed: Sequence[tuple[Place, Statement]], depth: int) -> dict[str, Any]:
    """The data of `schema`, whose fields are named at index `depth` of each place's path."""
    data = {}
    for name, field in schema.model_fields.items():
        own = [(place, fact) for place, fact in placed if place.path[depth] == name]
        kind, item = bare(field.annotation), item_of(field.annotation)
        if not own:
            data[name] = empty(field)
        elif kind is str:
            data[name] = prose(fact for _, fact in own)
        elif item is str:
            data[name] = [str(fact) for _, fact in own]
        elif item:
            data[name] = [_record(item, place, fact, depth + 1) for place, fact in own]
            if tags := entry_tags(field):
                for record, (place, _) in zip(data[name], own, strict=True):
                    record[tags.by] = next(kind for kind, role in tags.roles.items() if role in place.roles)
        else:
            data[name] = _data(kind, own, depth + 1)
    return data


def _record(record: type[BaseModel], place: Place, fact: Statement, depth: int) -> dict[str, Any]:
    """One record for one fact. Its other text fields get the subject, since a format may tell records apart by them."""
    data, fields = _data(record, [(place, fact)], depth), record.model_fields
    if any(map(roles_of, fields.values())):  # Its fields are deleted separately, so a copy would survive an ablation.
        return data
    texts = [name for name, field in fields.items() if bare(field.annotation) is str]
    names = [name for name in texts if name == texts[0] or fields[name].is_required()]
    return data | {name: fact.subject for name in names if name != place.path[depth]}
