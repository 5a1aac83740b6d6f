"""What a step's key is made of, and how two keys differ, in words."""

import dataclasses
import json
import platform
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np
from pydantic import BaseModel

from nerloom.base.sources import reach_of
from storage.checkpoints import Checkpoint, InputFile

Ingredients = dict[str, dict[str, Any]]
"""By kind (file, setting, checkpoint, source, library), then by name."""

_MOST_CHANGES = 4
_LONGEST_VALUE = 40
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "PyYAML", "re2": "google-re2", "stdnum": "python-stdnum"}
_RUN_BY_THEIR_OWN_STEPS = frozenset({"nerloom.features.encoder.network", "nerloom.features.encoder.fetching"})
"""Other steps read the states that those stored, so installing torch must not change their keys."""


@dataclasses.dataclass(frozen=True)
class Unkeyed:
    """An argument that is left out of the key."""

    value: Any


def ingredients_of(build: Callable[..., Any], arguments: Mapping[str, Any]) -> Ingredients:
    function = f"{build.__module__}.{build.__name__}"
    found: Ingredients = {"file": {}, "setting": {"function": function}, "checkpoint": {}}
    for argument, value in sorted(arguments.items()):
        for kind, name, leaf in _leaves(argument, value):
            found[kind][name] = leaf
    return found | fingerprint(build.__module__)


@cache
def fingerprint(module: str) -> Ingredients:
    """The digest of each of our modules that `module` can reach, and the version of each library."""
    reach = reach_of(module, _RUN_BY_THEIR_OWN_STEPS)
    # Python's own Unicode tables and regular expressions shape tokens.
    python = {"Python": ".".join(platform.python_version_tuple()[:2])}
    libraries = {name: _version(name) for name in reach.libraries if name != __package__}
    return {"source": reach.digests, "library": python | libraries}


@cache
def _version(package: str) -> str:
    try:
        return metadata.version(_DISTRIBUTIONS.get(package, package))
    except metadata.PackageNotFoundError:
        return "none"


def _leaves(name: str, value: Any) -> Iterator[tuple[str, str, Any]]:
    if isinstance(value, Unkeyed):
        return
    if isinstance(value, Checkpoint):
        yield "checkpoint", name, [value.step, value.digest]
    elif isinstance(value, InputFile):
        yield "file", name, [value.path.name, value.digest(), value.path.stat().st_size]
    elif isinstance(value, Enum):
        yield from _leaves(name, value.value)
    elif isinstance(value, np.generic):
        yield from _leaves(name, value.item())
    elif _is_plain(value):
        yield "setting", name, json.dumps(value, ensure_ascii=False)
    elif members := _members(name, value):
        for member, inner in members.items():
            yield from _leaves(member, inner)
    else:
        yield "setting", name, "{}"


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


def _members(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, list | tuple):
        return {f"{name}[{index}]": item for index, item in enumerate(value)}
    if isinstance(value, set | frozenset):
        return {name: sorted(value)}
    if isinstance(value, Mapping | BaseModel):
        return {f"{name}.{key}": item for key, item in dict(value).items()}
    if dataclasses.is_dataclass(value):
        return {f"{name}.{field.name}": getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(
        f"Argument {name} is a {type(value).__name__}, which cannot be part of a key. "
        "Pass a Checkpoint, an InputFile, a JSON value, a dataclass or a pydantic model."
    )


def describe_changes(old: Ingredients, new: Ingredients) -> str:
    """Such as `train.conll changed; settings.k went from 5 to 9`."""
    changes = list(dict.fromkeys(_changes(old, new))) or ["the order of its inputs changed"]
    if len(changes) > _MOST_CHANGES:
        changes[_MOST_CHANGES - 1 :] = [f"{len(changes) - _MOST_CHANGES + 1} more changes"]
    return "; ".join(changes)


def _changes(old: Ingredients, new: Ingredients) -> Iterator[str]:
    if old.get("setting", {}).get("function") != new["setting"]["function"]:
        yield "its code changed"
        return
    for kind in new:
        before, after = old.get(kind, {}), new[kind]
        if kind in ("file", "checkpoint"):
            before, after = _by_origin(before), _by_origin(after)
        changed = [name for name in after | before if before.get(name) != after.get(name)]
        if kind == "source" and changed:
            yield f"the code of {first_and_more(changed)} changed"
        else:
            yield from (_change(kind, name, before.get(name), after.get(name)) for name in changed)


def _by_origin(inputs: dict[str, Any]) -> dict[str, Any]:
    """By the file's name or the step that made it, which users know, and not by the argument's."""
    digests: dict[str, set[str]] = {}
    for origin, digest, *_ in inputs.values():
        digests.setdefault(origin, set()).add(digest)
    return digests


def first_and_more(names: list[str]) -> str:
    return names[0] + (f" and {len(names) - 1} more" if names[1:] else "")


def _change(kind: str, name: str, before: str | None, after: str | None) -> str:
    subject = f"the output of {name}" if kind == "checkpoint" else name
    if before is None or after is None:
        return f"{subject} {'is new' if before is None else 'is gone'}"
    if kind in ("setting", "library") and max(len(before), len(after)) <= _LONGEST_VALUE:
        return f"{subject} went from {before} to {after}"
    return f"{subject} changed"
