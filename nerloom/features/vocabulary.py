"""From templates over a token table to the integer matrix that every learner takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numba import njit

from nerloom.arrays import Bools, Ints, Keys, Offsets, offsets_of
from nerloom.features.table import TokenTable
from nerloom.features.templates import Template, columns_of
from nerloom.hashing import EMPTY_KEY, MISSING, KeyMap, mix, slot_of
from nerloom.learners.base import UNSEEN

_CHUNK_TOKENS = 4096  # so that a chunk's columns stay in the processor's cache
_OFF_THE_EDGE = np.uint64(0x13198A2E03707344)


class Vocabulary:
    """Numbers the (template, value) pairs that training has seen.

    Templates that are one pattern at several shifts, like `lower[-2]` to `lower[2]`, share a lookup:
    a value is given a run of consecutive numbers, one for each shift.
    """

    def __init__(self, templates: Sequence[Template], numbers: KeyMap | None = None, size: int = 0) -> None:
        self.templates = tuple(templates)
        self.columns = columns_of(templates)
        self._numbers = numbers or KeyMap.numbering(np.empty(0, np.uint64))
        self._counts = np.array([0, size], np.int64)
        shifts: dict[Template, list[tuple[int, int]]] = {}
        for number, template in enumerate(templates):
            shift = template[0][1]
            pattern = tuple((column, offset - shift) for column, offset in template)
            shifts.setdefault(pattern, []).append((number, shift))
        self._pattern_count = len(shifts)
        self._reach = max((abs(template[0][1]) for template in templates), default=0)
        parts = [(self.columns.index(column), offset) for pattern in shifts for column, offset in pattern]
        self._plan = (
            np.array(parts, np.int64).reshape(-1, 2),
            offsets_of([len(pattern) for pattern in shifts]),
            np.array([use for uses in shifts.values() for use in uses], np.int64).reshape(-1, 2),
            offsets_of([len(uses) for uses in shifts.values()]),
        )

    def encode(self, table: TokenTable, sentences: Bools | None = None, *, learn: bool = False) -> Ints:
        """(tokens, templates) for the chosen sentences. With `learn`, new values are given numbers."""
        starts, ends = table.tokens.sentence_starts[:-1], table.tokens.sentence_starts[1:]
        if sentences is not None:
            starts, ends = starts[sentences], ends[sentences]
        rows = offsets_of(ends - starts)
        features = np.empty((rows[-1], len(self.templates)), np.int32)
        columns = [table[column] for column in self.columns]
        first = 0
        while first < len(starts) and columns:
            end = min(int(rows.searchsorted(rows[first] + _CHUNK_TOKENS)), len(starts))
            left, right = starts[first], ends[end - 1]
            values = np.array([column[left:right] for column in columns])
            chunk = features[rows[first] : rows[end]]
            self._encode_chunk(values, starts[first:end] - left, ends[first:end] - left, learn, chunk)
            first = end
        return features

    def _encode_chunk(
        self, values: Keys, starts: Offsets, ends: Offsets, learn: bool, features: Ints
    ) -> None:
        most_new_keys = (len(features) + 2 * self._reach * len(starts)) * self._pattern_count
        if learn and 2 * (self._counts[0] + most_new_keys) > len(self._numbers.slots):
            self._numbers = self._numbers.enlarged(int(self._counts[0]) + most_new_keys)
        _encode(
            values, starts, ends, *self._plan, self._reach, self._numbers.slots, learn, self._counts, features
        )

    @property
    def size(self) -> int:
        """How many features there are."""
        return int(self._counts[1])

    def save(self, folder: Path) -> None:
        self._numbers.save(folder)

    @classmethod
    def load(cls, folder: Path, templates: Sequence[Template], size: int) -> Self:
        return cls(templates, KeyMap.load(folder), size)


@njit(nogil=True, cache=True)
def _encode(
    values: Keys,
    starts: Offsets,
    ends: Offsets,
    parts: Offsets,
    part_starts: Offsets,
    uses: Offsets,
    use_starts: Offsets,
    reach: int,
    slots: Keys,
    learn: bool,
    counts: Offsets,
    features: Ints,
) -> None:
    """Fill `features` from `values`, (columns, tokens), for the sentences from `starts` to `ends`.

    Pattern p joins the (column, offset) rows `parts[part_starts[p]:part_starts[p + 1]]`, and fills the
    (template, shift) rows `uses[use_starts[p]:use_starts[p + 1]]`. A value with a MISSING part is UNSEEN.
    `counts` holds the numbers of keys and of features, which learning raises.
    """
    longest = 0
    for sentence in range(len(starts)):
        longest = max(longest, ends[sentence] - starts[sentence])
    keys = np.empty(longest + 2 * reach, np.uint64)
    numbers = np.empty(longest + 2 * reach, np.int32)
    row = 0
    for sentence in range(len(starts)):
        start, length = starts[sentence], ends[sentence] - starts[sentence]
        for pattern in range(len(part_starts) - 1):
            first_use, use_count = use_starts[pattern], use_starts[pattern + 1] - use_starts[pattern]
            low = high = uses[first_use, 1]
            for use in range(first_use, first_use + use_count):
                low, high = min(low, uses[use, 1]), max(high, uses[use, 1])
            width = length + high - low
            seed = mix(EMPTY_KEY, pattern)
            for at in range(width):
                keys[at] = seed
            for part in range(part_starts[pattern], part_starts[pattern + 1]):
                column, offset = values[parts[part, 0]], parts[part, 1] + low
                for at in range(width):
                    value = column[start + at + offset] if 0 <= at + offset < length else _OFF_THE_EDGE
                    keys[at] = MISSING if (value == MISSING) | (keys[at] == MISSING) else mix(keys[at], value)
            for at in range(width):
                slot = slot_of(slots, keys[at])
                if learn and keys[at] != MISSING and slots[slot, 0] == MISSING:
                    slots[slot, 0], slots[slot, 1] = keys[at], counts[1] + 1
                    counts[0] += 1
                    counts[1] += use_count
                numbers[at] = np.int64(slots[slot, 1]) - 1
            for use in range(use_count):
                template, shift = uses[first_use + use, 0], uses[first_use + use, 1] - low
                for token in range(length):
                    number = numbers[token + shift]
                    features[row + token, template] = number + use if number >= 0 else UNSEEN
        row += length
