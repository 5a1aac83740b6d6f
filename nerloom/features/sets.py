"""Named sets of feature templates: those of sets.yaml, and the user's own."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from nerloom.base.errors import InputError, did_you_mean
from nerloom.features.catalogue import FAMILIES
from nerloom.features.templates import Template, columns_of, family, parse_templates


class FeatureSets:
    """The bundled sets of templates for one kind of script, and the user's own."""

    def __init__(self, own: Mapping[str, Sequence[str]], *, by_character: bool = False) -> None:
        bundled = _bundled_sets()
        self._sets = bundled["words"] | (bundled["characters"] if by_character else {}) | dict(own)

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._sets:
                raise InputError(f'there is no feature set "{name}". {did_you_mean(name, self._sets)}')
        for column in columns_of(self.patterns(names)):
            if family(column) not in FAMILIES:
                raise InputError(f'there is no column "{column}". {did_you_mean(family(column), FAMILIES)}')

    def patterns(self, names: Iterable[str]) -> list[Template]:
        """The sets' templates, with wildcards still in them."""
        return [template for name in names for text in self._sets[name] for template in parse_templates(text)]

    def templates(self, names: Iterable[str], available: Sequence[str]) -> list[Template]:
        """The sets' templates over the columns that there are."""
        return expanded(self.patterns(names), available)


def expanded(patterns: Iterable[Template], available: Sequence[str]) -> list[Template]:
    """Without wildcards, repeats, and templates of columns that are not available."""
    templates = dict.fromkeys(template for pattern in patterns for template in _expand(pattern, available))
    return [template for template in templates if set(columns_of([template])) <= set(available)]


def _expand(pattern: Template, available: Sequence[str]) -> list[Template]:
    """A template for each member of the first wildcard's family; other wildcards follow it."""
    wild = next((column[:-1] for column, _ in pattern if column.endswith(":*")), None)
    if wild is None:
        return [pattern]
    members = [column.removeprefix(wild) for column in available if column.startswith(wild)]
    return [
        tuple((column.replace(":*", f":{member}"), offset) for column, offset in pattern)
        for member in members
    ]


@cache
def _bundled_sets() -> dict[str, dict[str, Sequence[str]]]:
    import yaml

    return yaml.safe_load(Path(__file__).with_name("sets.yaml").read_text(encoding="utf-8"))
