"""The kernels behind `Gazetteer`: a key for each listed name, and the search for those keys in text.

Names are compared character by character, so they need no tokenising and match however the text was
tokenised. White space counts only between two letters or digits: "to go" is not "Togo", but
"Hewlett - Packard" is "Hewlett-Packard".
"""

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, CodePoints, Ints, Keys, Offsets
from nerloom.base.hashing import EMPTY_KEY, mix, slot_of
from nerloom.base.kernels import kernel
from nerloom.text.characters import DIGIT, LETTER, LOWER, SPACE, UPPER

FIRST, LAST = 1, 2  # the low bits of a mark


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
def hash_names(
    chars: CodePoints,
    offsets: Offsets,
    classes: NDArray[np.uint8],
    fold: CodePoints,
    match_case: bool,
    by_character: bool,
    beginnings: NDArray[np.uint8],
) -> Keys:
    """Each name's key. `beginnings` gains every prefix after which a token could end."""
    keys = np.empty(len(offsets) - 1, np.uint64)
    for name in range(len(keys)):
        key, after_word, gap = EMPTY_KEY, False, False
        for at in range(offsets[name], offsets[name + 1]):
            kind, letter = classes[chars[at]], fold[chars[at]]
            key, after_word, gap = _spell_on(key, after_word, gap, kind, letter, match_case, by_character)
            if gap:
                continue
            left = offsets[name + 1] - at - 1
            ends_word = not (after_word and left > 0 and _in_word(classes[chars[at + 1]], by_character))
            # A token may also end two characters before an apostrophe, as the "do" of "don't" does.
            if ends_word or (left > 1 and fold[chars[at + 2]] == ord("'")):
                byte, bit = _filter_bit(key, len(beginnings))
                beginnings[byte] |= bit
        keys[name] = key
    return keys


@kernel
def mark_names(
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
    members: Bools,
) -> Ints:
    """(columns, tokens): 0, or 4 × (the name's row of `members` + 1) plus FIRST and LAST as they apply.

    In each column, a token that no earlier match covers starts the longest name that it can.
    """
    marks = np.zeros((members.shape[1], len(starts)), np.int32)
    rows = np.empty(len(starts), np.int64)
    for sentence in range(len(sentence_starts) - 1):
        for first in range(sentence_starts[sentence], sentence_starts[sentence + 1]):
            key, after_word, end = EMPTY_KEY, False, first
            while end < sentence_starts[sentence + 1]:
                gap = end > first and starts[end] > ends[end - 1]
                for at in range(starts[end], ends[end]):
                    kind, letter = classes[chars[at]], fold[chars[at]]
                    key, after_word, gap = _spell_on(
                        key, after_word, gap, kind, letter, match_case, by_character
                    )
                byte, bit = _filter_bit(key, len(beginnings))
                if not beginnings[byte] & bit:
                    break
                rows[end] = slots[slot_of(slots, key), 1]
                end += 1
            for last in range(end - 1, first - 1, -1):
                for column in range(members.shape[1] if rows[last] else 0):
                    if members[rows[last] - 1, column] and not marks[column, first]:
                        for token in range(first, last + 1):
                            edges = FIRST * (token == first) + LAST * (token == last)
                            marks[column, token] = 4 * rows[last] + edges
    return marks


@kernel
def places_in_names(marks: Ints) -> Keys:
    """MISSING outside a name; else 1 to 4 for inside, first, last and alone."""
    places = np.empty(marks.shape, np.uint64)
    for column in range(marks.shape[0]):
        for token in range(marks.shape[1]):
            places[column, token] = (marks[column, token] & 3) + 1 if marks[column, token] else 0
    return places
