"""How a readable value becomes its 64-bit key. Stored models hold the keys, so this is part of their format.

polars' strings cannot hold a lone surrogate, and NUL separates values here. In a readable value both are
moved to plane 13, which Unicode leaves empty, and the key is that of the character that they stand for.
"""

from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl

from nerloom.base.arrays import CodePoints, Keys, Offsets, code_points
from nerloom.base.hashing import EMPTY_KEY, MISSING, mix
from nerloom.base.kernels import kernel
from nerloom.text.characters import DIGIT, HAN, LETTER, LOWER, UPPER

NO, YES = 1, 2
SEPARATOR = "\0"
CLASS_LETTERS = {UPPER: "X", LOWER: "x", LETTER: "L", HAN: "H", DIGIT: "0"}
"""How a shape spells the classes that make up words. Any other character stands for itself."""
ACRONYM_LETTER = "A"
"""In place of X, in a word that has several capitals and no lower case."""

_EMPTY_PLANE = 0xD0000
_FIRST_CLASS = 0x200000  # above every code point
_ACRONYM, _LENGTH_OF_TRUE = ord(ACRONYM_LETTER), len("true")
_SHAPE_SYMBOLS = np.arange(128)
for _class, _letter in (*CLASS_LETTERS.items(), (UPPER, ACRONYM_LETTER)):
    _SHAPE_SYMBOLS[ord(_letter)] = _FIRST_CLASS + _class


class Coding(IntEnum):
    """A null is MISSING in all of them."""

    NUMBER = 0
    """A whole number from 1, which is its own key."""
    FLAG = 1
    """A boolean, as NO or YES."""
    TEXT = 2
    ENDING = 3
    """Text that is hashed from its end."""
    SHAPE = 4


def keys_of(values: pl.Series, coding: Coding) -> Keys:
    if coding in (Coding.NUMBER, Coding.FLAG):
        numbers = values.cast(pl.UInt64) + (NO if coding == Coding.FLAG else 0)
        return numbers.fill_null(0).to_numpy(writable=True)
    text = values.fill_null("").str.join(SEPARATOR).item()
    keys = keys_in_text(code_points(text), np.array([coding], np.int64), len(values))[:, 0]
    if values.has_nulls():
        keys[values.is_null().to_numpy()] = MISSING
    return keys


def numbers_of(keys: Keys, coding: Coding) -> pl.Series:
    """The values behind the keys of a NUMBER or a FLAG."""
    values = pl.Series(keys == YES if coding == Coding.FLAG else keys)
    return values.scatter(np.flatnonzero(keys == MISSING), None)


@kernel
def storable(char: int) -> int:
    """The character as a readable value holds it."""
    return char + _EMPTY_PLANE if char == 0 or 0xD800 <= char <= 0xDFFF else char


@kernel
def keys_in_text(chars: CodePoints, codings: Offsets, rows: int) -> Keys:
    """(rows, columns) keys of values that are written out row by row, with SEPARATOR between them."""
    keys = np.empty((rows, len(codings)), np.uint64)
    start = 0
    for row in range(rows):
        for column, coding in enumerate(codings):
            end = start
            while end < len(chars) and chars[end]:
                end += 1
            key, number, acronym = EMPTY_KEY, 0, False
            for at in range(start, end):
                char: Any = np.int64(chars[start + end - 1 - at if coding == Coding.ENDING.value else at])
                if char >= _EMPTY_PLANE and storable(char - _EMPTY_PLANE) == char:
                    char -= _EMPTY_PLANE
                if coding == Coding.SHAPE.value and char < len(_SHAPE_SYMBOLS):
                    acronym |= char == _ACRONYM
                    char = _SHAPE_SYMBOLS[char]
                key, number = mix(key, char), 10 * number + char - ord("0")
            if coding == Coding.NUMBER.value:
                key = np.uint64(number)
            elif coding == Coding.FLAG.value:
                key = np.uint64(YES if end - start == _LENGTH_OF_TRUE else NO)
            elif coding == Coding.SHAPE.value:
                key = mix(key, acronym)
            keys[row, column], start = key, end + 1
    return keys
