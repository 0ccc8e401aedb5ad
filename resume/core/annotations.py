"""Small questions about the type annotations of pydantic models."""

import types
from enum import Enum
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo


def bare(kind: Any) -> Any:
    """The type without `Annotated` or `| None`."""
    if get_origin(kind) in (Annotated, Union, types.UnionType):
        return bare(next(option for option in get_args(kind) if option is not type(None)))
    return kind


def is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def item_of(kind: Any) -> Any:
    """The type of a list's or a tuple's items; None for any other type."""
    kind = bare(kind)
    return bare(get_args(kind)[0]) if get_origin(kind) in (list, tuple) and get_args(kind) else None


def empty(field: FieldInfo) -> Any:
    """The field's default or, if it has none, the emptiest value of its type."""
    if not field.is_required():
        return field.get_default(call_default_factory=True, validated_data={})
    if type(None) in get_args(field.annotation):
        return None
    kind = bare(field.annotation)
    if get_origin(kind) is Literal:
        return get_args(kind)[0]
    if isinstance(kind, type) and issubclass(kind, Enum):
        return next(iter(kind))
    if is_model(kind):
        return kind.model_construct(**{name: empty(inner) for name, inner in kind.model_fields.items()})
    return (get_origin(kind) or kind)()
