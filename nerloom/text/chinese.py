"""Chinese words and parts of speech from rjieba, aligned with character tokens."""

from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from nerloom.base.arrays import CodePoints, Ints, Offsets, offsets_of
from nerloom.text.characters import CONTROL, UPPER, character_classes, folded
from nerloom.text.tokens import Tokens

_SEPARATOR, _REPLACEMENT = ord("\n"), ord("\N{REPLACEMENT CHARACTER}")
_FIRST_SURROGATE, _LAST_SURROGATE, _FULL_WIDTH = 0xD800, 0xDFFF, 0xFF00
_SENTENCES_A_CALL = 256  # bounds the Python objects that exist at once


class ChineseWords(NamedTuple):
    """Words that cover every token and never cross a sentence."""

    word_starts: Offsets
    """The first token of each word, followed by the number of tokens."""
    tags: Ints
    """Each word's part of speech, as an index into `tag_names`."""
    tag_names: list[str]
    """The tags that this batch uses, so the numbers differ between batches."""


class _Numbering(dict[str, int]):
    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return self[name]


def chinese_words(tokens: Tokens) -> ChineseWords:
    """The words of each sentence, which do not depend on the other sentences."""
    import rjieba

    chars, places = _one_character_a_token(tokens)
    text = chars.tobytes().decode("utf-32-le")
    calls = [*places[tokens.sentence_starts[:-1:_SENTENCES_A_CALL]].tolist(), len(text)]
    numbers = _Numbering()
    lengths: list[int] = []
    tags: list[int] = []
    for start, end in pairwise(calls):
        words = rjieba.tag(text[start:end])
        lengths += map(len, map(itemgetter(0), words))
        tags += map(numbers.__getitem__, map(itemgetter(1), words))
    word_places = offsets_of(lengths)[:-1]
    is_word = chars[word_places] != _SEPARATOR
    word_starts = np.append(np.searchsorted(places, word_places[is_word]), len(tokens))
    return ChineseWords(word_starts, np.array(tags, np.int32)[is_word], list(numbers))


def _one_character_a_token(tokens: Tokens) -> tuple[CodePoints, Offsets]:
    """The text that rjieba reads, and each token's place in it.

    Separators stand only after sentences and between spaced Latin words. Other white space is left out, so
    that neither wrapped lines nor a corpus's own word breaks change the words.
    """
    first = tokens.chars[tokens.starts]
    kind = character_classes()[first]
    first = np.where(first >= _FULL_WIDTH, folded()[first], first)
    first[(kind <= CONTROL) | ((first >= _FIRST_SURROGATE) & (first <= _LAST_SURROGATE))] = _REPLACEMENT
    is_latin = (kind >= UPPER) & (first < 128)
    separated = np.zeros(len(tokens), np.bool_)
    separated[:-1] = is_latin[:-1] & is_latin[1:] & (tokens.ends[:-1] < tokens.starts[1:])
    separated[tokens.sentence_starts[1:] - 1] = True
    places = offsets_of(1 + separated)
    chars = np.full(places[-1], _SEPARATOR, np.uint32)
    chars[places[:-1]] = first
    return chars, places[:-1]
