"""YAML read with the line of each key, for messages."""

from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from nerloom.base.errors import InputError
from nerloom.corpus.files import text_blocks

_MOST_CHARACTERS, _MOST_VALUES, _DEEPEST = 1_000_000, 100_000, 30
_IF_A_CORPUS = "If this is a corpus, pass it with --train."


def read_yaml(path: Path) -> tuple[dict[str, Any], dict[str, int]]:
    """A file's settings, and the line of each dotted key."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Name a config file, or make one with `nerloom init DIR`.")
    text = ""
    for block in text_blocks(path, "utf-8"):
        if len(text := text + block) > _MOST_CHARACTERS:
            raise InputError(f"{path}: over {_MOST_CHARACTERS:,} characters are too many. {_IF_A_CORPUS}")
    try:
        lines = _key_lines(_composed(text, str(path)), path)
        values = yaml.safe_load(text) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}:{mark.line + 1}" if mark else path
        problem = getattr(error, "problem", "it cannot be read")
        remedy = "Indent with spaces, and put single quotes round values that hold \\, * or :."
        raise InputError(f"{place}: this is not valid YAML: {problem}. {remedy}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path}:1: expected `key: value` lines. {_IF_A_CORPUS}")
    return values, lines


def parse_value(text: str) -> Any:
    """A value typed on the command line; what is not YAML, such as a glob, is a string."""
    try:
        _composed(text, "--set")
        return yaml.safe_load(text)
    except yaml.YAMLError, RecursionError:
        return text


def _composed(text: str, place: str) -> yaml.Node | None:
    """The document's nodes, unless they would grow beyond reason once each alias is written out."""
    root = yaml.compose(text, yaml.SafeLoader)
    pending, values, characters = [(root, 0)] if root else [], 0, 0
    while pending:
        node, depth = pending.pop()
        if isinstance(node, yaml.ScalarNode):
            characters += len(node.value)
        else:
            inner = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
            pending += [(each, depth + 1) for each in inner]
            values += len(node.value)
        if depth > _DEEPEST or values > _MOST_VALUES or characters > _MOST_CHARACTERS:
            raise InputError(
                f"{place}:{node.start_mark.line + 1}: with its aliases written out, this is over {_DEEPEST} "
                f"levels deep, {_MOST_VALUES:,} values or {_MOST_CHARACTERS:,} characters. Remove any *alias "
                "that refers to itself or to many others."
            )
    return root


def _key_lines(node: yaml.Node | None, path: Path, prefix: str = "") -> dict[str, int]:
    lines: dict[str, int] = {}
    for name, value in node.value if isinstance(node, yaml.MappingNode) else ():
        key, line = f"{prefix}{name.value}", name.start_mark.line + 1
        if key in lines:
            raise InputError(f'{path}:{line}: "{key}" was already set on line {lines[key]}. Merge the two.')
        lines[key] = line
        lines |= _key_lines(value, path, f"{key}.")
    return lines
