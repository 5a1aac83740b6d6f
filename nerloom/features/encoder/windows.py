"""From a passage's words to the pieces that an encoder takes, in windows that fit it, and back."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Window:
    ids: list[int]
    """Pieces, between the encoder's opening and closing marks."""
    kept: slice
    """The positions that this window speaks for. The others are context."""


@dataclass(frozen=True)
class Pieces:
    windows: list[Window]
    """What they keep, in turn, is each piece of the passage once."""
    firsts: NDArray[np.intp]
    """Each word's first piece. Words share a piece where it spans several, as in scripts without spaces."""
    ends: NDArray[np.intp]

    @classmethod
    def of(cls, words: list[str], tokenizer: Any, longest: int) -> Self:
        # The tokenizer refuses lone surrogates, and drops some characters: that may leave nothing at all.
        encoding = tokenizer.encode("".join(words).encode(errors="replace").decode())
        if all(encoding.special_tokens_mask):
            encoding = tokenizer.encode("?")
        inner = np.flatnonzero(np.equal(encoding.special_tokens_mask, 0))
        first, end, ids = inner[0], inner[-1] + 1, encoding.ids
        piece_starts, piece_ends = np.array(encoding.offsets[first:end]).T
        bounds = np.cumsum([0, *map(len, words)])
        firsts = piece_ends.searchsorted(bounds[:-1], "right").clip(max=end - first - 1)
        ends = np.maximum(piece_starts.searchsorted(bounds[1:]), firsts + 1)
        return cls(_windows(ids[:first], ids[first:end], ids[end:], longest), firsts, ends)

    def word_means(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        """(words, dimensions) from (pieces, dimensions). A word without pieces takes its neighbour's."""
        counts, sums = self.ends - self.firsts, states[self.firsts]
        for step in range(1, counts.max()):
            longer = np.flatnonzero(counts > step)
            sums[longer] += states[self.firsts[longer] + step]
        return np.divide(sums, counts[:, None], dtype=np.float32)


def _windows(opening: list[int], pieces: list[int], closing: list[int], longest: int) -> list[Window]:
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
