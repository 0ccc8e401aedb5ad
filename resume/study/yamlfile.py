"""Reading a YAML file that a person typed. Every value stays text until a model validates it."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from resume.core.textfile import read_text
from resume.errors import UsageError

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
MAX_VALUES = 50_000


def read_mapping(path: Path) -> dict[str, Any]:
    """The file's keys and values. YAML's implicit types are not applied, so `no`, `010` and `1:30` stay text."""
    # YAML needs a plain space after a key or a dash. A tab or a no-break space looks the same, so it is replaced.
    text = re.sub(r"(?m)^([\w -]+:| *-)[\t\xa0]+", r"\1 ", read_text(path, MAX_BYTES))
    try:
        _check_depth(text, path)
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        hint = " Use spaces, not tabs." if "\\t" in problem else ""
        hint += ' Put a value that starts with * in quotes: "*".' if "alias" in str(error) else ""
        hint += " Between brackets or braces, put text with a question mark in quotes." if "'?'" in problem else ""
        raise UsageError(f"{path}{where} is not valid YAML: {problem}.{hint}") from None
    if not isinstance(root, yaml.MappingNode):
        raise UsageError(f"{path} must hold lines of the form 'key: value'.")
    mapping: dict[str, Any] = _build(root, path, itertools.count(), 0)
    return mapping


def plain_keys(mapping: dict[str, Any], path: Path) -> dict[str, Any]:
    """The mapping with `Note-Budget` and `note budget` spelled `note_budget`."""
    plain: dict[str, Any] = {}
    for key, value in mapping.items():
        name = "_".join(key.lower().replace("-", " ").split())
        if name in plain:
            raise UsageError(f"{path} gives '{name}' twice. Keep one.")
        plain[name] = value
    return plain


def _check_depth(text: str, path: Path) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise UsageError(f"{path} is nested more than {MAX_DEPTH} levels deep.")


def _build(node: yaml.Node, path: Path, count: Iterator[int], depth: int) -> Any:
    if depth > MAX_DEPTH or next(count) > MAX_VALUES:
        raise UsageError(f"{path} holds more than {MAX_VALUES:,} values or {MAX_DEPTH} levels, counting aliases.")
    if isinstance(node, yaml.SequenceNode):
        return [_build(item, path, count, depth + 1) for item in node.value]
    if not isinstance(node, yaml.MappingNode):
        return None if node.tag.endswith(":null") else node.value
    mapping: dict[str, Any] = {}
    for key, value in node.value:
        if not isinstance(key.value, str):
            raise UsageError(f"{path}, line {key.start_mark.line + 1}: a key must be plain text.")
        if key.value in mapping:
            raise UsageError(f"{path}, line {key.start_mark.line + 1}: '{key.value}' is given twice. Keep one.")
        mapping[key.value] = _build(value, path, count, depth + 1)
    return mapping
