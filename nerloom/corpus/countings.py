"""The ways in which tools count offsets into a text."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple


class Counting(NamedTuple):
    description: str
    applies: Callable[[str], object]
    """Whether a text has a character that is counted unlike in Python."""
    widths: Callable[[str], Iterable[int]]
    """What each character counts for."""
    needs_surface: bool = False
    """Too rare, or too near to code points, to be taken without the span's stored text as proof."""
    shifts: tuple[int, int] = (0, 0)
    """What is added to a start and to an end."""

    def counts(self, text: str) -> list[int]:
        """The offset before each character, and after the last."""
        return list(accumulate(self.widths(text), initial=0))


def _each(width: Callable[[str], int]) -> Callable[[str], Iterable[int]]:
    return lambda text: map(width, text)


def _utf16(character: str) -> int:
    return 1 + (character > "\uffff")


def _unpadded(text: str) -> Iterable[int]:
    rest = len(text.lstrip())
    return [0] * (len(text) - rest) + [1] * rest


def _always(_: str) -> bool:
    return True


@cache
def _grapheme_patterns() -> tuple[Any, Any, Any]:
    import regex  # Here, because few files need it and it is slow to load.

    joining = r"[\r\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}\p{GCB=RI}\p{GCB=V}\p{GCB=T}\p{GCB=Prepend}]"
    # doccano's rules are older than the one that makes an Indic conjunct a single grapheme.
    return regex.compile(joining), regex.compile(r"\X"), regex.compile(r"(?<=[\p{M}\u200d])(?=\p{L})")


def _has_clusters(text: str) -> bool:
    return "\r" in text if text.isascii() else _grapheme_patterns()[0].search(text) is not None


def _grapheme_widths(text: str) -> Iterable[int]:
    _, cluster, conjunct = _grapheme_patterns()
    for found in cluster.findall(text):
        for grapheme in conjunct.split(found) if len(found) > 2 else (found,):
            yield from (1, *[0] * (len(grapheme) - 1))


_ASTRAL = re.compile("[^\0-\uffff]").search
CODE_POINTS = Counting("in code points", _always, _each(len))
UTF_16 = Counting("in UTF-16 units", lambda text: not text.isascii() and _ASTRAL(text), _each(_utf16))
GRAPHEMES = Counting("in graphemes", _has_clusters, _grapheme_widths)
END_INCLUDED = Counting("with the end included", _always, _each(len), True, (0, -1))
OTHER_COUNTINGS = (
    UTF_16,
    Counting("without carriage returns", lambda text: "\r" in text, _each(lambda c: c != "\r")),
    Counting(
        "in UTF-16 units without carriage returns",
        lambda text: "\r" in text or UTF_16.applies(text),
        _each(lambda c: _utf16(c) - (c == "\r")),
    ),
    Counting("from the first character that is no white space", lambda text: text[:1].isspace(), _unpadded),
    Counting("with carriage returns that are gone", _always, _each(lambda c: 1 + (c == "\n")), True),
    Counting("with a byte-order mark, or from 1", _always, _each(len), True, (1, 1)),
    END_INCLUDED,
    Counting("in UTF-16 units with the end included", _ASTRAL, _each(_utf16), True, (0, -1)),
    Counting("from 1 with the end included", _always, _each(len), True, (1, 0)),
    Counting("with the end excluded", _always, _each(len), True, (0, 1)),
    Counting("in UTF-8 bytes", _always, _each(lambda c: len(c.encode(errors="replace"))), True),
)
"""The likeliest first. Graphemes are not among them: only a whole file can show that they were counted."""
