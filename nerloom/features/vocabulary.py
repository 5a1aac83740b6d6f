"""From templates over a token table to the integer matrix that every learner takes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nerloom.base.arrays import Bools, Ints, Keys, Offsets, offsets_of
from nerloom.base.hashing import MISSING, KeyMap, mix, slot_of
from nerloom.base.kernels import kernel
from nerloom.features.table import TokenTable
from nerloom.features.templates import Template, columns_of, position
from nerloom.learners.base import UNSEEN

_CHUNK_TOKENS = 1024  # so that a chunk's columns and features stay in the processor's cache
_OFF_THE_EDGE = np.uint64(0x13198A2E03707344)
_PATTERN = np.uint64(0xA4093822299F31D0)
"""Not EMPTY_KEY, from which strings start: pattern 48 with "2" would meet pattern 50 with "0"."""
_KEYS, _FEATURES, _CHECKSUM = range(3)


class _Patterns:
    """Consecutive templates, grouped into patterns: `lower[-2]` to `lower[2]` are one, at five shifts."""

    def __init__(self, templates: Sequence[Template], first_number: int) -> None:
        self.columns = columns_of(templates)
        self.reach = max((abs(position(template)) for template in templates), default=0)
        uses: dict[Template, list[tuple[int, int]]] = {}
        for number, template in enumerate(templates, first_number):
            shift = template[0][1]
            uses.setdefault(tuple((name, offset - shift) for name, offset in template), []).append(
                (number, shift)
            )
        self.count = len(uses)
        parts = [(self.columns.index(name), offset) for pattern in uses for name, offset in pattern]
        self.arrays = (
            np.array(parts, np.int64).reshape(-1, 2),
            offsets_of([len(pattern) for pattern in uses]),
            np.array([use for each in uses.values() for use in each], np.int64).reshape(-1, 2),
            offsets_of([len(each) for each in uses.values()]),
        )


class Vocabulary:
    """Numbers the (template, value) pairs that training has seen.

    A pattern's value is looked up once, and has a run of consecutive numbers, one for each shift.

    The first `shared` templates are numbered before the rest. So a second stage numbers them just as its
    first stage does, and when tagging it copies that stage's features instead of looking them up again.
    `checksum` is how the two know that their numbers are the same.
    """

    def __init__(self, templates: Sequence[Template], shared: int) -> None:
        self.templates = tuple(templates)
        self.size = self.checksum = 0
        self._shared = self.templates[:shared]
        self._head, self._tail = _Patterns(self._shared, 0), _Patterns(templates[shared:], shared)
        self._numbers = KeyMap.numbering(np.empty(0, np.uint64))
        self._key_count = 0

    def encode(self, table: TokenTable, sentences: Bools | None = None, *, learn: bool = False) -> Ints:
        """(tokens, templates) for the chosen sentences. With `learn`, new values are given numbers."""
        starts, ends = table.tokens.sentence_starts[:-1], table.tokens.sentence_starts[1:]
        if sentences is not None:
            starts, ends = starts[sentences], ends[sentences]
        rows = offsets_of(ends - starts)
        features = np.empty((rows[-1], len(self.templates)), np.int32)
        # This runs the first stage, if there is one, before its features are looked for.
        tail_columns = [table[column] for column in self._tail.columns]
        identity = (self._shared, self.checksum) if not learn else None
        if identity in table.encoded:
            _copy_sentences(table.encoded[identity], len(self._shared), starts, ends, features)
        else:
            head_columns = [table[column] for column in self._head.columns]
            self.checksum ^= self._fill(self._head, head_columns, starts, ends, rows, learn, features)
            if identity and sentences is None:
                table.encoded[identity] = features
        self._fill(self._tail, tail_columns, starts, ends, rows, learn, features)
        return features

    def _fill(
        self,
        patterns: _Patterns,
        columns: list[Keys],
        starts: Offsets,
        ends: Offsets,
        rows: Offsets,
        learn: bool,
        features: Ints,
    ) -> int:
        """Returns a checksum of what was learnt."""
        counts = np.array([self._key_count, self.size, 0], np.int64)
        first = 0
        while columns and first < len(starts):
            end = min(int(rows.searchsorted(rows[first] + _CHUNK_TOKENS)), len(starts))
            left, right = starts[first], ends[end - 1]
            if learn:
                places = rows[end] - rows[first] + patterns.reach * (end - first + 1)
                self._numbers = self._numbers.with_room(int(counts[_KEYS] + places * patterns.count))
            values = np.array(
                columns if right - left == len(columns[0]) else [each[left:right] for each in columns]
            )
            padded, place = _pad(values, starts[first:end] - left, ends[first:end] - left, patterns.reach)
            chunk = features[rows[first] : rows[end]]
            _encode(
                padded, place, *patterns.arrays, patterns.reach, self._numbers.slots, learn, counts, chunk
            )
            first = end
        if learn:
            self._key_count, self.size = int(counts[_KEYS]), int(counts[_FEATURES])
        return int(counts[_CHECKSUM])

    def save(self, folder: Path) -> dict[str, int]:
        self._numbers.save(folder)
        return {"size": self.size, "checksum": self.checksum}

    def load(self, folder: Path, details: dict[str, int]) -> None:
        self._numbers, self.size, self.checksum = KeyMap.load(folder), details["size"], details["checksum"]


@kernel
def _copy_sentences(whole: Ints, width: int, starts: Offsets, ends: Offsets, features: Ints) -> None:
    """The first `width` columns of the sentences' rows."""
    row = 0
    for sentence in range(len(starts)):
        for token in range(starts[sentence], ends[sentence]):
            source, target = whole[token], features[row]
            for column in range(width):
                target[column] = source[column]
            row += 1


@kernel
def _pad(values: Keys, starts: Offsets, ends: Offsets, reach: int) -> tuple[Keys, Offsets]:
    """The sentences' columns with `reach` places off the edge between them and 3 × `reach` at either end,
    so that no offset needs a test; and each token's place."""
    count = 0
    for sentence in range(len(starts)):
        count += ends[sentence] - starts[sentence]
    padded = np.full((len(values), count + reach * (len(starts) + 5)), _OFF_THE_EDGE, np.uint64)
    place, source = np.empty(count, np.int64), np.empty(count, np.int64)
    row = 0
    for sentence in range(len(starts)):
        for token in range(starts[sentence], ends[sentence]):
            place[row], source[row] = row + reach * (sentence + 3), token
            row += 1
    for column in range(len(values)):
        for row in range(count):
            padded[column, np.uint64(place[row])] = values[column, np.uint64(source[row])]
    return padded, place


@kernel
def _encode(
    padded: Keys,
    place: Offsets,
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
    """Fill `features`, (tokens, templates), from `padded`, (columns, places).

    Pattern p joins the (column, offset) rows `parts[part_starts[p]:part_starts[p + 1]]`, and fills the
    (template, shift) rows `uses[use_starts[p]:use_starts[p + 1]]`. A value with a MISSING part is UNSEEN.
    """
    margin = 2 * reach
    width = padded.shape[1] - 2 * margin
    keys, found, numbers = np.empty(width, np.uint64), np.empty(width, np.uint64), np.empty(width, np.int32)
    last_slot = np.uint64(len(slots) - 1)
    for pattern in range(len(part_starts) - 1):
        first_use, use_count = use_starts[pattern], use_starts[pattern + 1] - use_starts[pattern]
        seed = mix(_PATTERN, uses[first_use, 0])
        for at in range(width):
            keys[at] = seed
        for part in range(part_starts[pattern], part_starts[pattern + 1]):
            column = padded[parts[part, 0], margin + parts[part, 1] :]
            for at in range(width):
                keys[at] = (
                    MISSING if (column[at] == MISSING) | (keys[at] == MISSING) else mix(keys[at], column[at])
                )
        # Most keys are in their first slot. A loop without branches lets all those loads overlap.
        for at in range(width):
            slot = keys[at] & last_slot
            found[at], numbers[at] = slots[slot, 0], np.int64(slots[slot, 1]) - 1 if keys[at] else UNSEEN
        for at in range(width):
            if (found[at] != keys[at]) & (keys[at] != MISSING):
                slot = slot_of(slots, keys[at])
                if learn and slots[slot, 0] == MISSING:
                    slots[slot, 0], slots[slot, 1] = keys[at], counts[_FEATURES] + 1
                    counts[_CHECKSUM] ^= np.int64(mix(keys[at], counts[_FEATURES]))
                    counts[_KEYS] += 1
                    counts[_FEATURES] += use_count
                numbers[at] = np.int64(slots[slot, 1]) - 1
        for use in range(use_count):
            template, shift = np.uint64(uses[first_use + use, 0]), uses[first_use + use, 1] - margin
            for row in range(len(place)):
                number = numbers[np.uint64(place[row] + shift)]
                features[row, template] = number + use if number >= 0 else UNSEEN
