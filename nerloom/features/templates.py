"""Feature templates: which columns a feature joins, and at which offsets from the focus token."""

import re
from collections.abc import Iterable

from nerloom.base.errors import InputError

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
