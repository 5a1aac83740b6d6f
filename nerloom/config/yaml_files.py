"""YAML read with the line of each key, for messages."""

from pathlib import Path
from typing import Any

import yaml

from nerloom.base.errors import InputError
from nerloom.corpus.files import text_blocks


def read_yaml(path: Path) -> tuple[dict[str, Any], dict[str, int]]:
    """A file's settings, and the line of each dotted key."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Name a config file, or make one with `nerloom init DIR`.")
    text = "".join(text_blocks(path, "utf-8"))
    try:
        lines = _key_lines(yaml.compose(text, yaml.SafeLoader), path)
        values = yaml.safe_load(text) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}:{mark.line + 1}" if mark else path
        problem = getattr(error, "problem", "it cannot be read")
        remedy = "Indent with spaces, and put single quotes round values that hold \\, * or :."
        raise InputError(f"{place}: this is not valid YAML: {problem}. {remedy}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path}:1: expected `key: value` lines. If this is a corpus, pass it with --train.")
    return values, lines


def parse_value(text: str) -> Any:
    """A value typed on the command line; what is not YAML, such as a glob, is a string."""
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return text


def _key_lines(node: yaml.Node | None, path: Path, prefix: str = "") -> dict[str, int]:
    lines: dict[str, int] = {}
    for name, value in node.value if isinstance(node, yaml.MappingNode) else ():
        key, line = f"{prefix}{name.value}", name.start_mark.line + 1
        if key in lines:
            raise InputError(f'{path}:{line}: "{key}" was already set on line {lines[key]}. Merge the two.')
        lines[key] = line
        lines |= _key_lines(value, path, f"{key}.")
    return lines
