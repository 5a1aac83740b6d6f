"""Name lists as features and as rules: a key for each listed name, and the search for those keys in text.

Names are compared character by character, so they need no tokenising and match however the text was
tokenised. White space counts only between two letters or digits: "to go" is not "Togo", but
"Hewlett - Packard" is "Hewlett-Packard".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, CodePoints, Ints, Keys, Offsets, code_points, offsets_of
from nerloom.base.hashing import EMPTY_KEY, KeyMap, mix, slot_of
from nerloom.base.kernels import kernel
from nerloom.text.characters import DIGIT, LETTER, LOWER, SPACE, UPPER, character_classes, folded
from nerloom.text.tokens import Tokens

FIRST, LAST = 1, 2  # the low bits of a mark


Beginnings = NDArray[np.uint8]
"""A Bloom filter of the ways in which names begin, so that a search stops where no name goes on."""


@dataclass(frozen=True)
class Spelling:
    """How names are compared."""

    match_case: bool
    by_character: bool

    def empty_filter(self, characters: int) -> Beginnings:
        """A power of two of bytes. Where each character is a token, names have more ways to begin."""
        bits_per_character = 6 if self.by_character else 2
        return np.zeros(1 << (characters * bits_per_character // 12 + 8).bit_length(), np.uint8)

    def keys(self, names: Sequence[str], beginnings: Beginnings | None = None) -> Keys:
        """A key for each name. `beginnings` gains the names."""
        offsets = offsets_of(np.fromiter(map(len, names), np.int64, len(names)))
        filled = self.empty_filter(0) if beginnings is None else beginnings
        return _hash_names(code_points("".join(names)), offsets, *self._arguments(), filled)

    def find(self, tokens: Tokens, names: KeyMap, beginnings: Beginnings) -> Offsets:
        """A row of (first token, end token, the name's number) for every match, in order."""
        layout = tokens.chars, tokens.starts, tokens.ends, tokens.sentence_starts
        return _find_names(*layout, *self._arguments(), beginnings, names.slots)

    def _arguments(self) -> tuple[NDArray[np.uint8], CodePoints, bool, bool]:
        return character_classes(), folded(), self.match_case, self.by_character


@kernel
def _in_word(kind: int, by_character: bool) -> bool:
    return not by_character and (kind == UPPER) | (kind == LOWER) | (kind == DIGIT) | (kind == LETTER)


@kernel
def _spell_on(
    key: np.uint64, after_word: bool, gap: bool, kind: int, letter: int, match_case: bool, by_character: bool
) -> tuple[np.uint64, bool, bool]:
    """One character on: the key, whether it ends within a word, and whether white space has followed."""
    if kind == SPACE:
        return key, after_word, True
    in_word = _in_word(kind, by_character)
    capital, new_word = match_case & (kind == UPPER), gap & after_word & in_word
    return mix(key, letter + (capital << 21) + (new_word << 22)), in_word, False


@kernel
def _filter_bit(key: np.uint64, size: int) -> tuple[int, int]:
    """The byte and the bit that stand for a key in a filter of `size` bytes."""
    scrambled = np.int64(key >> np.uint64(24))
    return (scrambled >> 3) & (size - 1), 1 << (scrambled & 7)  # type: ignore[return-value]


@kernel
def _hash_names(
    chars: CodePoints,
    offsets: Offsets,
    classes: NDArray[np.uint8],
    fold: CodePoints,
    match_case: bool,
    by_character: bool,
    beginnings: NDArray[np.uint8],
) -> Keys:
    """Each name's key. `beginnings` gains every prefix that ends with a word or a sign."""
    keys = np.empty(len(offsets) - 1, np.uint64)
    for name in range(len(keys)):
        key, after_word, gap = EMPTY_KEY, False, False
        for at in range(offsets[name], offsets[name + 1]):
            kind, letter = classes[chars[at]], fold[chars[at]]
            key, after_word, gap = _spell_on(key, after_word, gap, kind, letter, match_case, by_character)
            if gap:
                continue
            if not (
                after_word and at + 1 < offsets[name + 1] and _in_word(classes[chars[at + 1]], by_character)
            ):
                byte, bit = _filter_bit(key, len(beginnings))
                beginnings[byte] |= bit
        keys[name] = key
    return keys


@kernel
def _find_names(
    chars: CodePoints,
    starts: Offsets,
    ends: Offsets,
    sentence_starts: Offsets,
    classes: NDArray[np.uint8],
    fold: CodePoints,
    match_case: bool,
    by_character: bool,
    beginnings: NDArray[np.uint8],
    slots: Keys,
) -> Offsets:
    found = [0][:0]  # so that Numba knows the type
    for sentence in range(len(sentence_starts) - 1):
        for first in range(sentence_starts[sentence], sentence_starts[sentence + 1]):
            key, after_word = EMPTY_KEY, False
            for last in range(first, sentence_starts[sentence + 1]):
                gap = last > first and starts[last] > ends[last - 1]
                for at in range(starts[last], ends[last]):
                    kind, letter = classes[chars[at]], fold[chars[at]]
                    key, after_word, gap = _spell_on(
                        key, after_word, gap, kind, letter, match_case, by_character
                    )
                byte, bit = _filter_bit(key, len(beginnings))
                if beginnings[byte] & bit:
                    name = np.int64(slots[slot_of(slots, key), 1]) - 1
                    if name >= 0:
                        found.extend([first, last + 1, int(name)])
                # The filter knows nothing of a token that ends within a word, as in "don't" or a cut "A380".
                elif not (after_word and _in_word(classes[chars[ends[last]]], by_character)):
                    break
    return np.array(found).reshape(-1, 3)


@kernel
def mark_names(found: Offsets, members: Bools, tokens: int) -> Ints:
    """(columns, tokens): 0, or 4 × (the name's row of `members` + 1) plus FIRST and LAST as they apply.

    In each column, a token that no earlier match covers starts the longest name that it can.
    """
    marks = np.zeros((members.shape[1], tokens), np.int32)
    opening = 0
    for closing in range(1, len(found) + 1):
        if closing < len(found) and found[closing, 0] == found[opening, 0]:
            continue
        for row in range(closing - 1, opening - 1, -1):
            first, last, name = found[row, 0], found[row, 1] - 1, found[row, 2]
            for column in range(members.shape[1]):
                if members[name, column] and not marks[column, first]:
                    for token in range(first, last + 1):
                        edges = FIRST * (token == first) + LAST * (token == last)
                        marks[column, token] = 4 * (name + 1) + edges
        opening = closing
    return marks


@kernel
def places_in_names(marks: Ints) -> Keys:
    """MISSING outside a name; else 1 to 4 for inside, first, last and alone."""
    places = np.empty(marks.shape, np.uint64)
    for column in range(marks.shape[0]):
        for token in range(marks.shape[1]):
            places[column, token] = (marks[column, token] & 3) + 1 if marks[column, token] else 0
    return places
