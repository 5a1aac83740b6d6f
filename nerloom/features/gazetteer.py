"""Name lists, matched against text by forward maximum match.

Names are compared character by character, so they need no tokenising and match however the text was
tokenised. White space counts only between two letters or digits: "to go" is not "Togo", but
"Hewlett - Packard" is "Hewlett-Packard".
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nerloom.arrays import Bools, CodePoints, Ints, Keys, Offsets, offsets_of
from nerloom.corpus.name_lists import NameList
from nerloom.features.table import Columns, Part, TokenTable
from nerloom.hashing import EMPTY_KEY, KeyMap, hash_slices, hash_strings, intern, mix, slot_of
from nerloom.text.characters import DIGIT, LETTER, LOWER, SPACE, UPPER, character_classes, code_points, folded
from nerloom.text.tokens import Tokens

_FIRST, _LAST = 1, 2  # the low bits of a mark


class Gazetteer(Part):
    """Gives `list:NAME` for each list and `listed:LABEL` for each label: a token's place in a listed name.

    Each name maps to a row of `members`, which says which of those columns it counts for; the last
    column stands for all lists together. `beginnings` is a Bloom filter of the ways in which names
    begin, so that a search stops at the first token that no name goes on with.
    """

    def __init__(
        self, names: KeyMap, members: Bools, beginnings: NDArray[np.uint8], details: dict[str, Any]
    ) -> None:
        self._names, self._members, self._beginnings, self._details = names, members, beginnings, details
        self.columns = details["columns"]
        self.labels: list[str] = details["labels"]
        self._spelling = _spelling(details["match_case"], details["by_character"])

    @classmethod
    def build(cls, lists: Sequence[NameList], *, match_case: bool, by_character: bool) -> Self:
        labels = sorted({each.label for each in lists})
        columns = [*(f"list:{each.name}" for each in lists), *(f"listed:{label}" for label in labels)]
        spelling = _spelling(match_case, by_character)
        lengths = [np.fromiter(map(len, each.names), np.int64, len(each.names)) for each in lists]
        bits_a_character = 6 if by_character else 2
        beginnings = np.zeros(
            1 << int(sum(map(np.sum, lengths)) * bits_a_character // 12 + 8).bit_length(), np.uint8
        )
        keys = [
            np.unique(_hash_names(code_points("".join(each.names)), offsets_of(sizes), *spelling, beginnings))
            for each, sizes in zip(lists, lengths, strict=True)
        ]
        list_of = np.repeat(np.arange(len(lists)), list(map(len, keys)))
        name_of, firsts = intern(all_keys := np.concatenate(keys))
        # Names that are on the same lists share a row of `members`.
        signatures = np.zeros(len(firsts), np.uint64)
        np.add.at(signatures, name_of, hash_strings(columns)[list_of])
        row_of, rows = intern(signatures)
        members = np.zeros((len(rows), len(columns) + 1), np.bool_)
        label_column = np.array([len(lists) + labels.index(each.label) for each in lists])
        members[row_of[name_of], list_of] = members[row_of[name_of], label_column[list_of]] = members[
            :, -1
        ] = True
        details: dict[str, Any] = {
            "columns": columns,
            "labels": labels,
            "match_case": match_case,
            "by_character": by_character,
        }
        details["sizes"] = {each.name: len(each.names) for each in lists}
        return cls(KeyMap(all_keys[firsts], row_of), members, beginnings, details)

    def compute(self, table: TokenTable, column: str) -> Columns:
        return dict(zip(self.columns, _places(self._marks(table.tokens)[:-1]), strict=True))

    def matches(self, tokens: Tokens) -> list[tuple[int, int, list[str]]]:
        """The longest listed names, from left to right: first token, end token, and the labels it has."""
        marks = self._marks(tokens)[-1]
        firsts, lasts = np.flatnonzero(marks & _FIRST), np.flatnonzero(marks & _LAST)
        has_label = self._members[(marks[firsts] >> 2) - 1, -1 - len(self.labels) : -1]
        labels = [[self.labels[number] for number in np.flatnonzero(row)] for row in has_label]
        return list(zip(firsts.tolist(), (lasts + 1).tolist(), labels, strict=True))

    def names_matched(self, table: TokenTable) -> dict[str, int]:
        """How many different names of each list occur in the table."""
        counts = {}
        for column, marks in zip(self.columns, self._marks(table.tokens), strict=False):
            if column.startswith("list:"):
                spans = np.flatnonzero(marks & _FIRST), np.flatnonzero(marks & _LAST) + 1
                counts[column.removeprefix("list:")] = len(np.unique(hash_slices(table["lower"], *spans)))
        return counts

    def _marks(self, tokens: Tokens) -> Ints:
        layout = tokens.chars, tokens.starts, tokens.ends, tokens.sentence_starts
        return _match(*layout, *self._spelling, self._beginnings, self._names.slots, self._members)

    def save(self, folder: Path) -> dict[str, Any]:
        self._names.save(folder)
        np.save(folder / "members.npy", self._members)
        np.save(folder / "beginnings.npy", self._beginnings)
        return self._details

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        return cls(
            KeyMap.load(folder), np.load(folder / "members.npy"), np.load(folder / "beginnings.npy"), details
        )


def _spelling(match_case: bool, by_character: bool) -> tuple[NDArray[np.uint8], CodePoints, bool, bool]:
    return character_classes(), folded(), match_case, by_character


@njit(nogil=True, cache=True)
def _in_word(kind: int, by_character: bool) -> bool:
    return not by_character and (kind == UPPER) | (kind == LOWER) | (kind == DIGIT) | (kind == LETTER)


@njit(nogil=True, cache=True)
def _extend(key: np.uint64, letter: int, capital: bool, new_word: bool) -> np.uint64:
    return mix(key, letter + (capital << 21) + (new_word << 22))


@njit(nogil=True, cache=True)
def _filter_bit(key: np.uint64, size: int) -> tuple[int, int]:
    """The byte and the bit that stand for a key in a filter of `size` bytes."""
    scrambled = np.int64(key >> np.uint64(24))
    return (scrambled >> 3) & (size - 1), 1 << (scrambled & 7)  # type: ignore[return-value]


@njit(nogil=True, cache=True)
def _hash_names(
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
            kind = classes[chars[at]]
            if kind == SPACE:
                gap = True
                continue
            in_word = _in_word(kind, by_character)
            key = _extend(key, fold[chars[at]], match_case and kind == UPPER, gap and after_word and in_word)
            after_word, gap = in_word, False
            # Two characters on, for the "do" of "don't".
            for ahead in range(at + 1, at + 3):
                if (
                    not in_word
                    or ahead >= offsets[name + 1]
                    or not _in_word(classes[chars[ahead]], by_character)
                ):
                    if ahead == at + 1 or (ahead < offsets[name + 1] and fold[chars[ahead]] == ord("'")):
                        byte, bit = _filter_bit(key, len(beginnings))
                        beginnings[byte] |= bit
                    break
        keys[name] = key
    return keys


@njit(nogil=True, cache=True)
def _match(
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
    """(columns, tokens): 0, or 4 × (the name's row of `members` + 1) plus _FIRST and _LAST as they apply.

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
                    kind = classes[chars[at]]
                    if kind == SPACE:
                        gap = True
                        continue
                    in_word = _in_word(kind, by_character)
                    key = _extend(
                        key, fold[chars[at]], match_case and kind == UPPER, gap and after_word and in_word
                    )
                    after_word, gap = in_word, False
                byte, bit = _filter_bit(key, len(beginnings))
                if not beginnings[byte] & bit:
                    break
                rows[end] = slots[slot_of(slots, key), 1]
                end += 1
            for last in range(end - 1, first - 1, -1):
                for column in range(members.shape[1] if rows[last] else 0):
                    if members[rows[last] - 1, column] and not marks[column, first]:
                        for token in range(first, last + 1):
                            marks[column, token] = (
                                4 * rows[last] + _FIRST * (token == first) + _LAST * (token == last)
                            )
    return marks


@njit(nogil=True, cache=True)
def _places(marks: Ints) -> Keys:
    """MISSING outside a name; else 1 to 4 for inside, first, last and alone."""
    places = np.empty(marks.shape, np.uint64)
    for column in range(marks.shape[0]):
        for token in range(marks.shape[1]):
            places[column, token] = (marks[column, token] & 3) + 1 if marks[column, token] else 0
    return places
