"""A passage's pieces in windows that fit the encoder."""

from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Window:
    ids: list[int]
    """Pieces, between the encoder's opening and closing marks."""
    kept: slice
    """The positions that this window speaks for. The others are context."""


def windows_of(opening: list[int], pieces: list[int], closing: list[int], longest: int) -> list[Window]:
    """One if the pieces fit. Otherwise they overlap, so that no piece is judged at a window's edge."""
    room = longest - len(opening) - len(closing)
    margin = room // 8 if len(pieces) > room else 0
    count = -(-len(pieces) // (room - 2 * margin))
    windows = []
    for first, end in pairwise(len(pieces) * number // count for number in range(count + 1)):
        start = max(first - margin, 0)
        kept = slice(len(opening) + first - start, len(opening) + end - start)
        windows.append(Window([*opening, *pieces[start : end + margin], *closing], kept))
    return windows
