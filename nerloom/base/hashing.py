"""Strings as 64-bit keys, and a map from keys to numbers.

Stored models hold these keys, so the arithmetic here is part of the model format. Two of a
million strings share a key with a chance of 3 in 100 million.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import CodePoints, Ints, Keys, Offsets, code_points, offsets_of
from nerloom.base.kernels import kernel

MISSING = np.uint64(0)
EMPTY_KEY = np.uint64(0x243F6A8885A308D3)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_TOP_BIT = np.uint64(1 << 63)


@kernel
def mix(key: np.uint64, value: np.integer | int) -> np.uint64:
    """`key` extended by one value. The top bit is set, so the result is never MISSING."""
    product = (key ^ np.uint64(value)) * _MULTIPLIER
    return (product ^ (product >> _HALF)) | _TOP_BIT


@kernel
def joined(first: Keys, second: Keys) -> Keys:
    """A key for each pair."""
    keys = np.empty(len(first), np.uint64)
    for row in range(len(first)):
        keys[row] = mix(mix(EMPTY_KEY, first[row]), second[row])
    return keys


@kernel
def hash_slices(values: CodePoints | Keys, starts: Offsets, ends: Offsets) -> Keys:
    """The key of each `values[start:end]`: a string, or a run of words."""
    keys = np.empty(len(starts), np.uint64)
    for row in range(len(starts)):
        key = EMPTY_KEY
        for at in range(starts[row], ends[row]):
            key = mix(key, values[at])
        keys[row] = key
    return keys


def hash_strings(strings: Sequence[str]) -> Keys:
    offsets = offsets_of(list(map(len, strings)))
    return hash_slices(code_points("".join(strings)), offsets[:-1], offsets[1:])


@kernel
def slot_of(slots: Keys, key: np.uint64) -> np.uint64:
    """The row of `slots` that holds `key`, or else the free one where it belongs, by linear probing."""
    last = np.uint64(len(slots) - 1)
    slot = key & last
    while slots[slot, 0] != key and slots[slot, 0] != MISSING:
        slot = (slot + np.uint64(1)) & last
    return slot


def empty_slots(capacity: int) -> Keys:
    """Rows of (key, value + 1): a power of two, and at most half full with `capacity` keys."""
    return np.zeros((2 << max(capacity - 1, 1).bit_length(), 2), np.uint64)


def intern(keys: Keys) -> tuple[Ints, Offsets]:
    """Number the distinct keys in order of appearance: each row's number, and each number's first row."""
    return _intern(keys, np.zeros(2 << len(keys).bit_length(), np.int32))


class KeyMap:
    """Keys made by `mix`, each with a number from 0."""

    def __init__(self, keys: Keys, values: NDArray[np.integer], capacity: int = 0) -> None:
        self.slots = empty_slots(max(len(keys), capacity))
        _put(self.slots, keys, values.astype(np.uint64))

    @classmethod
    def numbering(cls, keys: Keys) -> Self:
        """A map from each key to its row."""
        return cls(keys, np.arange(len(keys)))

    def get(self, keys: Keys) -> Ints:
        """Each key's number, or -1."""
        return _get(self.slots, keys)

    def items(self) -> tuple[Keys, Ints]:
        used = np.flatnonzero(self.slots[:, 0])
        return self.slots[used, 0], self.slots[used, 1].astype(np.int32) - 1

    def with_room(self, capacity: int) -> Self:
        """Itself, or a larger copy if `capacity` keys would fill it more than half."""
        return self if 2 * capacity <= len(self.slots) else type(self)(*self.items(), capacity)

    def save(self, folder: Path) -> None:
        keys, values = self.items()
        np.save(folder / "keys.npy", keys)
        np.save(folder / "values.npy", values)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(np.load(folder / "keys.npy"), np.load(folder / "values.npy"))


@kernel
def _put(slots: Keys, keys: Keys, values: Keys) -> None:
    for row in range(len(keys)):
        slot = slot_of(slots, keys[row])
        slots[slot, 0] = keys[row]
        slots[slot, 1] = values[row] + np.uint64(1)


@kernel
def _get(slots: Keys, keys: Keys) -> Ints:
    values = np.empty(len(keys), np.int32)
    for row in range(len(keys)):
        values[row] = np.int64(slots[slot_of(slots, keys[row]), 1]) - 1
    return values


@kernel
def _intern(keys: Keys, slots: Ints) -> tuple[Ints, Offsets]:
    numbers = np.empty(len(keys), np.int32)
    firsts = np.empty(len(keys), np.int64)
    last = len(slots) - 1
    count = 0
    for row in range(len(keys)):
        slot = np.int64(keys[row]) & last
        while slots[slot] and keys[firsts[slots[slot] - 1]] != keys[row]:
            slot = (slot + 1) & last
        if not slots[slot]:
            firsts[count] = row
            count += 1
            slots[slot] = count
        numbers[row] = slots[slot] - 1
    return numbers, firsts[:count]
