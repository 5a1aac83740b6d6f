"""Columns that depend on a word's letters alone, worked out once for each distinct word."""

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import CodePoints, Keys, Offsets
from nerloom.base.hashing import EMPTY_KEY, mix
from nerloom.base.kernels import kernel
from nerloom.features.table import Columns, Derived, TokenTable
from nerloom.text.characters import DIGIT, HAN, LETTER, LOWER, MARK, UPPER, character_classes, folded

NO, YES = 1, 2
CASELESS, LOWER_CASE, CAPITALISED, ALL_CAPITALS = 1, 2, 3, 4
_AFFIX = 5
_LONG = 8  # all lengths from here on are alike
_SPELLINGS = ("form", "lower", "shape", "case", "length")
_AFFIXES = tuple(f"{side}{size}" for side in ("prefix", "suffix") for size in range(1, _AFFIX + 1))
_LETTERS = ("first_letter", "last_letter1", "last_letter2", "last_letter3")
_BITS = (
    "capitalised",
    "all_capitals",
    "inner_capital",
    "has_digit",
    "digit_and_letter",
    "is_initial",
    "lower_case",
)
_CLASS = 0x200000  # above every code point


@kernel
def _plain(char: int, classes: NDArray[np.uint8], fold: CodePoints) -> int:
    """A character without its case, and any digit as 0."""
    return ord("0") if classes[char] == DIGIT else np.int64(fold[char])  # type: ignore[return-value]


@kernel
def _spell(
    chars: CodePoints, starts: Offsets, ends: Offsets, classes: NDArray[np.uint8], fold: CodePoints
) -> Keys:
    """(attributes, words), in the order of _SPELLINGS and then _AFFIXES.

    `lower` and the affixes have no capitals, and every digit as 0. `shape` has one letter for each run
    of a class, so that "Rolls-Royce" is Xx-Xx.
    """
    keys = np.empty((5 + 2 * _AFFIX, len(starts)), np.uint64)
    for word in range(len(starts)):
        start, end = starts[word], ends[word]
        form = lower = shape = suffix = EMPTY_KEY
        previous, uppers, lowers = -1, 0, 0
        for at in range(start, end):
            char, kind = chars[at], classes[chars[at]]
            plain = _plain(char, classes, fold)
            uppers += kind == UPPER
            lowers += kind == LOWER
            form = mix(form, char)
            lower = mix(lower, plain)
            is_word = (kind == UPPER) | (kind == LOWER) | (kind == LETTER) | (kind == HAN) | (kind == DIGIT)
            symbol = _CLASS + kind if is_word else plain
            if symbol != previous and kind != MARK:
                shape, previous = mix(shape, symbol), symbol
            for size in range(at - start, _AFFIX):
                keys[5 + size, word] = lower
        for size in range(_AFFIX):
            if end - size > start:
                suffix = mix(suffix, _plain(chars[end - size - 1], classes, fold))
            keys[5 + _AFFIX + size, word] = suffix
        keys[0, word], keys[1, word], keys[4, word] = form, lower, min(end - start, _LONG)
        # One capital, as in "A" or "J.", is told apart from an acronym.
        keys[2, word] = mix(shape, uppers > 1 and lowers == 0)
        if classes[chars[start]] == UPPER:
            keys[3, word] = ALL_CAPITALS if uppers > 1 and lowers == 0 else CAPITALISED
        else:
            keys[3, word] = LOWER_CASE if lowers else CASELESS
    return keys


@kernel
def _paper_attributes(chars: CodePoints, starts: Offsets, ends: Offsets, classes: NDArray[np.uint8]) -> Keys:
    """(attributes, words), in the order of _LETTERS and then _BITS."""
    keys = np.empty((11, len(starts)), np.uint64)
    for word in range(len(starts)):
        start, end = starts[word], ends[word]
        uppers = lowers = others = digits = 0
        for at in range(start, end):
            kind = classes[chars[at]]
            uppers += kind == UPPER
            lowers += kind == LOWER
            others += (kind == LETTER) | (kind == HAN)
            digits += kind == DIGIT
        keys[0, word] = mix(EMPTY_KEY, chars[start])
        for back in range(1, 4):
            keys[back, word] = mix(EMPTY_KEY, chars[end - back]) if end - back >= start else EMPTY_KEY
        leading = classes[chars[start]] == UPPER
        keys[4, word] = NO + leading
        keys[5, word] = NO + (uppers > 0 and lowers == 0)
        keys[6, word] = NO + (uppers > leading)
        keys[7, word] = NO + (digits > 0)
        keys[8, word] = NO + (digits > 0 and uppers + lowers + others > 0)
        keys[9, word] = NO + (leading and end - start == 2 and chars[end - 1] == ord("."))
        keys[10, word] = NO + (lowers > 0 and uppers == 0)
    return keys


def _distinct_words(table: TokenTable) -> tuple[CodePoints, Offsets, Offsets]:
    tokens, firsts = table.tokens, table.words[1]
    return tokens.chars, tokens.starts[firsts], tokens.ends[firsts]


def _spellings(table: TokenTable) -> Columns:
    by_word = _spell(*_distinct_words(table), character_classes(), folded())
    return dict(zip(_SPELLINGS + _AFFIXES, by_word.take(table.words[0], axis=1), strict=True))


def _paper_columns(table: TokenTable) -> Columns:
    by_word = _paper_attributes(*_distinct_words(table), character_classes())
    return dict(zip(_LETTERS + _BITS, by_word.take(table.words[0], axis=1), strict=True))


# `character` is `lower` under a name that says it is no word, so that word dropout spares it.
SOURCES = (
    Derived(["character"], lambda table: {"character": table["lower"]}),
    Derived(_SPELLINGS + _AFFIXES, _spellings),
    Derived(_LETTERS + _BITS, _paper_columns),
)
