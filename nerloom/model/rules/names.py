"""Listed names as rules."""

import json
from collections.abc import Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, Ints, Keys, Offsets, group_of, offsets_of
from nerloom.base.hashing import KeyMap, intern
from nerloom.corpus.name_lists import NameList
from nerloom.features.name_matching import Spelling
from nerloom.model.rules.capitals import stands_as_name
from nerloom.model.settling import Spans
from nerloom.text.cuts import AT_DASH, AT_HYPHEN, AT_SLASH
from nerloom.text.language import by_character
from nerloom.text.segment import cut_further
from nerloom.text.tokens import Tokens

_ARRAYS, _LISTS = "names.npz", "lists.json"


class _Entries(NamedTuple):
    """A row for each listed name. Those that differ at most in case form a group, and stand together."""

    group_keys: Keys
    group_starts: Offsets
    cased_keys: Keys
    lists: Ints
    ids: Ints
    """Into the table of ids, which starts with None."""
    beginnings: NDArray[np.uint8]


class _List(NamedTuple):
    name: str
    label: str
    case: str


class NameRules:
    """Like the model's other parts, it holds the names only as hashes."""

    def __init__(self, entries: _Entries, lists: list[_List], ids: list[str | None], language: str) -> None:
        self._entries, self._lists, self._ids, self._language = (
            entries,
            lists,
            np.array(ids, object),
            language,
        )
        self._groups = KeyMap.numbering(entries.group_keys)
        self._folded, self._cased = _spellings(language)
        self.labels = list(dict.fromkeys(each.label for each in lists))
        self._labels = np.array([each.label for each in lists], object)
        self._cases = np.array([each.case for each in lists])
        self._rules = np.array([f"is listed as {each.label} in {each.name}" for each in lists], object)

    @classmethod
    def build(cls, lists: Sequence[NameList], language: str) -> Self:
        names, (folded, cased) = [name for each in lists for name in each.names], _spellings(language)
        beginnings = folded.empty_filter(sum(map(len, names)))
        groups, firsts = intern(keys := folded.keys(names, beginnings))
        table: dict[str | None, int] = {None: 0}
        ids = chain.from_iterable(each.ids or repeat(None, len(each.names)) for each in lists)
        numbers = np.fromiter((table.setdefault(id, len(table)) for id in ids), np.int32, len(names))
        list_of = group_of(offsets_of([len(each.names) for each in lists])).astype(np.int32)
        order = np.argsort(groups, kind="stable")
        columns = cased.keys(names)[order], list_of[order], numbers[order]
        entries = _Entries(keys[firsts], offsets_of(np.bincount(groups)), *columns, beginnings)
        return cls(
            entries, [_List(each.name, each.label, each.case) for each in lists], list(table), language
        )

    def propose(self, tokens: Tokens) -> Spans:
        """Of the entries for one stretch of text, those that are spelt as it is come first."""
        entries, pieces = self._entries, cut_further(tokens, AT_HYPHEN | AT_DASH | AT_SLASH)
        firsts, ends, groups = self._folded.find(pieces, self._groups, entries.beginnings).T
        slices = map(slice, pieces.starts[firsts].tolist(), pieces.ends[ends - 1].tolist(), strict=True)
        names = list(map(tokens.text.__getitem__, slices))

        offsets = offsets_of(entries.group_starts[groups + 1] - entries.group_starts[groups])
        match = group_of(offsets)
        rows = entries.group_starts[groups[match]] + np.arange(len(match)) - offsets[match]
        as_listed = entries.cased_keys[rows] == self._cased.keys(names)[match]
        lists = entries.lists[rows]
        cases = self._cases[lists]
        has_capitals = entries.cased_keys[rows] != entries.group_keys[groups[match]]
        is_sure: Bools = ~(has_capitals & (cases == "auto"))
        if len(judged := np.flatnonzero(~is_sure)):
            own = [names[number] for number in match[judged].tolist()]
            is_sure[judged] = stands_as_name(
                own, firsts[match[judged]], as_listed[judged], pieces, self._language
            )

        spans = Spans(
            pieces.starts[firsts[match]],
            pieces.ends[ends[match] - 1],
            self._labels[lists],
            is_sure.astype(np.float32),
            self._ids[entries.ids[rows]],
            self._rules[lists],
        )
        return spans[
            np.concatenate([np.flatnonzero(as_listed), np.flatnonzero(~as_listed & (cases != "match"))])
        ]

    def save(self, folder: Path) -> None:
        np.savez(folder / _ARRAYS, **self._entries._asdict())
        (folder / _LISTS).write_text(json.dumps({"lists": self._lists, "ids": self._ids.tolist()}))

    @classmethod
    def load(cls, folder: Path, language: str) -> Self:
        about = json.loads((folder / _LISTS).read_bytes())
        with np.load(folder / _ARRAYS) as arrays:
            return cls(_Entries(**arrays), list(map(_List._make, about["lists"])), about["ids"], language)


def _spellings(language: str) -> tuple[Spelling, Spelling]:
    """Without regard to case, and with."""
    return Spelling(False, by_character(language)), Spelling(True, by_character(language))
