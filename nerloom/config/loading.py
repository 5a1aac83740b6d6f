"""From a file and command-line overrides to a valid Config, or to one message with the line at fault."""

from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from nerloom.base.errors import InputError, did_you_mean
from nerloom.config.schema import AnnotatedFiles, Config, Section
from nerloom.config.systems import SettingError, checked_settings, describe, plan_systems
from nerloom.config.yaml_files import parse_value, read_yaml
from nerloom.features.vectors import VectorSettings
from nerloom.recipes import recipe_path

_DATA_PATHS = ("train", "dev", "test", "unannotated", "gazetteers", "patterns")
_PATH_KEYS = ("storage", *(f"data.{name}{inner}" for name in _DATA_PATHS for inner in ("", ".path")))


def load_config(path: Path | None, overrides: Mapping[str, Any] | None = None) -> Config:
    """Paths in the file are relative to it, and those in `overrides` to the working folder."""
    overrides = overrides or {}
    settings, lines = read_yaml(path) if path else ({}, {})
    settings = _anchored({"storage": ".nerloom"} | _given(settings), path.parent if path else Path())
    for key, value in overrides.items():
        for name in reversed(key.split(".")):
            value = {name: value}
        settings = _merged(settings, _anchored(value, Path()))
    try:
        return _over_recipe(settings)
    except SettingError as error:
        known = [key for key in lines if f"{error.key}.".startswith(f"{key}.")]
        if path is None or any(f"{key}.".startswith(f"{error.key}.") for key in overrides):
            raise InputError(str(error)) from None
        line = f":{lines[max(known, key=len)]}" if known else ""
        raise InputError(f"{path}{line}: {error}") from None


def parse_override(assignment: str) -> tuple[str, Any]:
    key, equals, value = assignment.partition("=")
    if not equals or not key.strip():
        raise InputError(f'--set takes key=value, such as train.folds=10, but got "{assignment}".')
    return key.strip(), parse_value(value)


def _given(values: dict[str, Any]) -> dict[str, Any]:
    """Without the known keys that were left blank."""
    return {
        key: value for key, value in values.items() if value is not None or key not in Config.model_fields
    }


def _over_recipe(settings: dict[str, Any]) -> Config:
    recipes = _lineage(recipe_path(str(settings.get("recipe", "fast"))))
    changes = [recipe.pop("by_language", {}) for recipe in recipes]

    def layered(language: str | None) -> Config:
        layers = [
            layer
            for recipe, own in zip(recipes, changes, strict=True)
            for layer in (recipe, own.get(language, {}))
        ]
        return _validated(reduce(_merged, [*layers, settings]))

    config = layered(None)
    config._by_language.update({language: layered(language) for own in changes for language in own})
    return config


def _lineage(path: Path) -> list[dict[str, Any]]:
    """A recipe, after all that it extends. A file that it extends is relative to it."""
    recipes: dict[Path, dict[str, Any]] = {}
    while (key := path.resolve()) not in recipes:
        recipes[key] = read_yaml(path)[0]
        if not (base := recipes[key].pop("extends", None)):
            return list(recipes.values())[::-1]
        path = path.parent / recipe_path(str(base))
    circle = " extends ".join(each.name for each in [*recipes, key])
    raise InputError(f"{path}: recipes extend each other in a circle: {circle}. Remove one `extends`.")


def _validated(values: dict[str, Any]) -> Config:
    try:
        config = Config.model_validate({"data": {}} | values)
    except ValidationError as error:
        # A misspelt key is the likely cause of a missing one, so it comes first.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        place = [str(name) for name in problem["loc"]]
        raise SettingError(".".join(place), _explain(problem, place)) from None
    data = config.data
    if not data.train and not (data.unannotated and (data.gazetteers or data.patterns)):
        raise SettingError(
            "data.train",
            "is missing. Name the annotated training data there, or with --train. To start without any, "
            "give both name lists (`gazetteers`) and raw text (`unannotated`).",
        )
    checked_settings(VectorSettings, config.embed.vectors, "embed.vectors")
    plan_systems(config)
    return config


def _explain(problem: Any, place: list[str]) -> str:
    if problem["type"] == "missing":
        return "is missing. Name a file, a folder or a glob there."
    if problem["type"] != "extra_forbidden":
        return describe(problem)
    if place[0] == "data" and place[2:]:
        return f"unknown key. {did_you_mean(place[-1], AnnotatedFiles.model_fields)}"
    sections = {name: _section_in(field.annotation) for name, field in Config.model_fields.items()}
    for name, section in sections.items():
        if section and place[-1] in section.model_fields and name != "systems":
            return f'unknown key. Did you mean "{name}.{place[-1]}"?'
    siblings = (sections.get(place[0]) if len(place) > 1 else None) or Config
    return f"unknown key. {did_you_mean(place[-1], siblings.model_fields)}"


def _section_in(annotation: Any) -> type[Section] | None:
    if nested := get_args(annotation):
        return next(filter(None, map(_section_in, nested)), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, Section) else None


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`changes` laid over `base`. A system given another learner keeps none of the old one's settings."""
    merged = dict(base)
    if changes.get("learner", base.get("learner")) != base.get("learner"):
        merged.pop("settings", None)
    for key, value in changes.items():
        both_sections = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merged(merged[key], value) if both_sections else value
    return merged


def _anchored(value: Any, folder: Path, key: str = "") -> Any:
    """`value` with its paths made absolute."""
    if isinstance(value, dict):
        return {name: _anchored(item, folder, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_anchored(item, folder, key) for item in value]
    is_recipe_file = key == "recipe" and str(value).endswith((".yaml", ".yml"))
    is_encoder_folder = key == "embed.encoder" and (
        str(value).startswith((".", "~")) or (folder / str(value)).is_dir()
    )
    if (key in _PATH_KEYS or is_recipe_file or is_encoder_folder) and isinstance(value, str | Path):
        return str((folder / Path(value).expanduser()).absolute()) if str(value) else None
    return value
