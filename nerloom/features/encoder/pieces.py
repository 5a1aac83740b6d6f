"""From words to the pieces of an encoder's vocabulary, and from the pieces' states back to words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

_STRETCH_CHARACTERS = 2000
"""The most that is aligned at once, since that can take quadratic time."""
_REMEMBERED_WORDS = 50_000
_UNKNOWN = "\0"
_SPACES = str.maketrans("", "", " ▁Ġ")


@dataclass(frozen=True)
class Pieces:
    ids: list[int]
    firsts: NDArray[np.intp]
    """Each word's first piece. Words share a piece where it spans several, as in scripts without spaces."""
    ends: NDArray[np.intp]

    def word_means(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        """(words, dimensions) from (pieces, dimensions)."""
        counts, sums = self.ends - self.firsts, states[self.firsts]
        for step in range(1, counts.max()):
            longer = np.flatnonzero(counts > step)
            sums[longer] += states[self.firsts[longer] + step]
        return np.divide(sums, counts[:, None], dtype=np.float32)


class Splitter:
    """A tokenizer.json, which gives the same pieces under tokenizers 0.23 and 1. Threads may share one."""

    def __init__(self, path: Path) -> None:
        tokenizer: Any = Tokenizer.from_file(str(path))
        # With `encode_special_tokens`, a "[SEP]" in the text is only text.
        if hasattr(tokenizer, "compile"):
            tokenizer = tokenizer.compile()
            self._encode = partial(
                tokenizer.encode, encode_special_tokens=True, padding=None, truncation=None
            )
        else:
            tokenizer.no_padding()
            tokenizer.no_truncation()
            tokenizer.encode_special_tokens = True
            self._encode = partial(tokenizer.encode)
        self.size: int = tokenizer.get_vocab_size(with_added_tokens=False)
        self._token: Callable[[int], str] = tokenizer.id_to_token
        self._word_spelling = lru_cache(_REMEMBERED_WORDS)(partial(_word_spelling, self._encode, self._token))
        self._blank, marked = self.ids("?"), self._encode("?").ids
        start = marked.index(self._blank[0])
        self.opening: list[int] = marked[:start]
        self.closing: list[int] = marked[start + len(self._blank) :]

    def ids(self, text: str) -> list[int]:
        """Without the opening and closing marks. There may be none, since some characters are dropped."""
        return _ids(self._encode, text)

    def pieces(self, words: Sequence[str]) -> Pieces:
        """Words start with a space where they have one. A word without pieces takes its neighbour's."""
        ids: list[int] = []
        firsts, ends = [], []
        for stretch in _stretches(words):
            own = self.ids("".join(stretch)) or self._blank
            spelt = [_spelling(self._token(piece)) for piece in own]
            first, end = _aligned(list(map(self._word_spelling, stretch)), spelt)
            firsts.append(first + len(ids))
            ends.append(end + len(ids))
            ids += own
        return Pieces(ids, np.concatenate(firsts), np.concatenate(ends))


def _ids(encode: Callable[..., Any], text: str) -> list[int]:
    # The tokenizer refuses lone surrogates.
    return encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids


def _word_spelling(encode: Callable[..., Any], token: Callable[[int], str], word: str) -> str:
    return "".join(_spelling(token(piece)) for piece in _ids(encode, word))


def _spelling(token: str) -> str:
    """What a piece has of the text, in the tokenizer's own alphabet, without its marks for word edges."""
    if token in ("[UNK]", "<unk>"):
        return _UNKNOWN
    return (token.removeprefix("##").removesuffix("</w>") or token).translate(_SPACES)


def _stretches(words: Sequence[str]) -> Iterator[Sequence[str]]:
    first, size = 0, 0
    for number, word in enumerate(words):
        if size and size + len(word) > _STRETCH_CHARACTERS:
            yield words[first:number]
            first, size = number, 0
        size += len(word)
    yield words[first:]


def _aligned(words: list[str], pieces: list[str]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each word's first and end piece, from the spelling of both, since tokenizers 1 gives no offsets.

    The two spell the same text, unless a piece is unknown or a character is spelt otherwise on its own.
    A piece that is only a space goes with the word after it.
    """
    bounds, piece_bounds = (np.cumsum([0, *map(len, each)]) for each in (words, pieces))
    starts, stops = bounds[:-1].copy(), bounds[1:].copy()
    if (apart := "".join(words)) != (together := "".join(pieces)):
        # One unknown piece may stand for several characters, so it must not match the first of them alone.
        changes = SequenceMatcher(None, apart, together.replace(_UNKNOWN, "\1"), autojunk=False).get_opcodes()
        for _, first, end, new_first, new_end in changes:
            if first < end:
                # Within a block, a word gets its share of the block's characters, rounded outwards.
                size, new_size = end - first, new_end - new_first
                inside = (first <= bounds[:-1]) & (bounds[:-1] < end)
                starts[inside] = new_first + (bounds[:-1][inside] - first) * new_size // size
                inside = (first < bounds[1:]) & (bounds[1:] <= end)
                stops[inside] = new_end - (end - bounds[1:][inside]) * new_size // size
    after_earlier_words = piece_bounds[1:].searchsorted(starts, "right")
    firsts = np.minimum(after_earlier_words, piece_bounds.searchsorted(starts)).clip(max=len(pieces) - 1)
    return firsts, np.maximum(piece_bounds[:-1].searchsorted(stops), firsts + 1)
