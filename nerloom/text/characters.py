"""Tables over all code points, for kernels to take as arguments. They are shared: never write to them."""

import sys
import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import CodePoints, code_points

Classes = NDArray[np.uint8]

# Kernels rely on the order: classes up to CONTROL are invisible, those from UPPER on make up words,
# and those from MARK on cling to the character before.
SPACE, CONTROL, PUNCTUATION, SYMBOL, HAN, UPPER, LOWER, LETTER, DIGIT, MARK, JOINER = range(11)
CLASS_COUNT = JOINER + 1

# Beyond the first two planes there are only ideographs, selectors and private use.
_VARIED = 0x20000
_RANGES = {
    HAN: [(0x3005, 0x3007), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF)],
    CONTROL: [
        *[(0x00, 0x1F), (0x7F, 0x9F), (0x200B, 0x200B), (0xFEFF, 0xFEFF), (0xFFF9, 0xFFFB)],
        *[(0x61C, 0x61C), (0x200E, 0x200F), (0x202A, 0x202E), (0x2061, 0x206F)],  # writing direction
    ],
    PUNCTUATION: [(0x2BC, 0x2BC)],  # the apostrophe that Unicode counts as a letter
    MARK: [(0x1F3FB, 0x1F3FF)],  # skin tones
    JOINER: [
        *[(0xAD, 0xAD), (0x180E, 0x180E), (0x200C, 0x200D), (0x2060, 0x2060)],
        *[(0xFE00, 0xFE0F), (0xE0000, 0xE01EF)],  # variation selectors, and the tags that spell flags
    ],
}
_FULL_WIDTH_SHIFT = ord("Ａ") - ord("A")
_PLAIN_FORMS = {"'": "‘’‚‛ʼ´‹›＇", '"': "“”„‟«»＂", "σ": "ς"}


@cache
def character_classes() -> Classes:
    """The class of each code point. LETTER has no case; what Unicode leaves unassigned is a SYMBOL."""
    table = np.full(sys.maxunicode + 1, SYMBOL, np.uint8)
    classes, characters = table[:_VARIED], np.arange(_VARIED, dtype=np.uint32).view("U1")
    letters, alphanumeric = np.strings.isalpha(characters), np.strings.isalnum(characters)
    classes[alphanumeric] = DIGIT
    classes[letters] = LETTER
    classes[letters & np.strings.isupper(characters)] = UPPER
    classes[letters & np.strings.islower(characters)] = LOWER
    others = characters[~alphanumeric].tobytes().decode("utf-32-le", "surrogatepass")
    printable = "".join(filter(str.isprintable, others))
    categories = np.array(list(map(unicodedata.category, printable)), "U1")
    classes[code_points(printable)[categories == "P"]] = PUNCTUATION
    classes[code_points(printable)[categories == "M"]] = MARK
    for kind, ranges in _RANGES.items():
        for first, last in ranges:
            table[first : last + 1] = kind
    classes[np.strings.isspace(characters)] = SPACE
    return table


@cache
def folded() -> CodePoints:
    """Each code point in lower case, with plain quotes and with full-width letters and digits as ASCII."""
    table = np.arange(sys.maxunicode + 1, dtype=np.uint32)
    characters = table[:_VARIED].view("U1")
    capitals = np.flatnonzero(np.strings.isupper(characters) | np.strings.istitle(characters))
    table[capitals] = [ord(chr(capital).lower()[0]) for capital in capitals.tolist()]
    for first, last in ("０９", "ＡＺ", "ａｚ"):
        table[ord(first) : ord(last) + 1] -= _FULL_WIDTH_SHIFT
    for plain, variants in _PLAIN_FORMS.items():
        table[code_points(variants)] = ord(plain)
    return table
