"""Role tags on a note's fields, which let one ablation work across formats."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic.fields import FieldInfo

from resume.core.task import ROLES, Role


@dataclass(frozen=True)
class Tag:
    """The whole field serves these roles: `done: Annotated[list[str], Tag("progress")] = []`."""

    roles: tuple[Role, ...]

    def __init__(self, *roles: Role) -> None:
        if not roles or not set(roles) <= set(ROLES):
            raise ValueError(f"Tag{roles!r}: a tag takes one or more of {', '.join(ROLES)}")
        object.__setattr__(self, "roles", roles)


@dataclass(frozen=True, eq=False)
class TagEntries:
    """Each record in a list serves the role that its `by` attribute maps to.

    `anchors: Annotated[list[Anchor], TagEntries("type", {"subgoal": "progress", ...})] = []`
    """

    by: str
    roles: Mapping[str, Role]

    def __post_init__(self) -> None:
        Tag(*self.roles.values())


def roles_of(field: FieldInfo) -> tuple[Role, ...]:
    return tuple(role for tag in field.metadata if isinstance(tag, Tag) for role in tag.roles)


def entry_tags(field: FieldInfo) -> TagEntries | None:
    return next((tag for tag in field.metadata if isinstance(tag, TagEntries)), None)
