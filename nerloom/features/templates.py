"""Feature templates: which columns a feature joins, and at which offsets from the focus token."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from nerloom.errors import InputError, suggestion

Template = tuple[tuple[str, int], ...]
_PART = re.compile(r"([\w:*.-]+)\[([+-]?\d{1,2})(?:\.\.([+-]?\d{1,2}))?\]")


def family(column: str) -> str:
    """`list` for `list:PER.first-names`; a column without a colon is its own family."""
    return column.partition(":")[0]


def position(template: Template) -> int:
    """The offset furthest from the focus."""
    return max((offset for _, offset in template), key=abs)


def columns_of(templates: Iterable[Template]) -> list[str]:
    return list(dict.fromkeys(column for template in templates for column, _ in template))


def parse_templates(text: str) -> list[Template]:
    """`a[-1..0] b[0..1]` gives a[-1] b[0] and a[0] b[1]. A part with one offset stays put."""
    parts = [_PART.fullmatch(word) for word in text.split()]
    ranges = [(part[1], range(int(part[2]), int(part[3] or part[2]) + 1)) for part in parts if part]
    slides = {len(offsets) for _, offsets in ranges} - {1}
    if not parts or len(ranges) < len(parts) or len(slides) > 1 or 0 in slides:
        raise InputError(f'"{text}" is no template. Write one like "lower[-1..1]" or "lower[-1] shape[0]".')
    return [
        tuple((column, offsets[step % len(offsets)]) for column, offsets in ranges)
        for step in range(max(slides, default=1))
    ]


class FeatureSets:
    """The bundled sets of templates for one kind of script, and the user's own."""

    def __init__(self, own: Mapping[str, Sequence[str]], *, by_character: bool = False) -> None:
        bundled = _bundled_sets()
        self._sets = bundled["words"] | (bundled["characters"] if by_character else {}) | dict(own)

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._sets:
                raise InputError(f'there is no feature set "{name}". {suggestion(name, self._sets)}')
        from nerloom.features.catalogue import FAMILIES  # It imports this module.

        for column in columns_of(self.patterns(names)):
            if family(column) not in FAMILIES:
                raise InputError(f'there is no column "{column}". {suggestion(family(column), FAMILIES)}')

    def patterns(self, names: Iterable[str]) -> list[Template]:
        """The sets' templates, with wildcards still in them."""
        return [template for name in names for text in self._sets[name] for template in parse_templates(text)]

    def templates(self, names: Iterable[str], available: Sequence[str]) -> list[Template]:
        """The sets' templates over the columns that there are."""
        expanded = (template for pattern in self.patterns(names) for template in _expand(pattern, available))
        return [
            template for template in dict.fromkeys(expanded) if set(columns_of([template])) <= set(available)
        ]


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
