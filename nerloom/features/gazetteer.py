"""Name lists, matched against text by forward maximum match."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from nerloom.base.arrays import Bools, Ints, Keys
from nerloom.base.hashing import KeyMap, hash_slices, hash_strings, intern
from nerloom.corpus.name_lists import NameList
from nerloom.features.family import Family
from nerloom.features.name_matching import FIRST, LAST, Beginnings, Spelling, mark_names, places_in_names
from nerloom.features.table import Columns, Part, TokenTable
from nerloom.text.tokens import Tokens


class Gazetteer(Part):
    """Gives `list:NAME` for each list and `listed:LABEL` for each label: a token's place in a listed name.

    Each name maps to a row of `members`, which says which of those columns it counts for; the last
    column stands for all lists together.
    """

    kind = "gazetteer"

    def __init__(
        self, names: KeyMap, members: Bools, beginnings: Beginnings, details: dict[str, Any]
    ) -> None:
        self._names, self._members, self._beginnings, self._details = names, members, beginnings, details
        self.columns = details["columns"]
        self.labels: list[str] = details["labels"]
        self._spelling = Spelling(details["match_case"], details["by_character"])

    @classmethod
    def build(cls, lists: Sequence[NameList], *, match_case: bool, by_character: bool) -> Self:
        labels = sorted({each.label for each in lists})
        columns = [*(f"list:{each.name}" for each in lists), *(f"listed:{label}" for label in labels)]
        spelling = Spelling(match_case, by_character)
        beginnings = spelling.empty_filter(sum(sum(map(len, each.names)) for each in lists))
        keys = [np.unique(spelling.keys(each.names, beginnings)) for each in lists]
        label_columns = [len(lists) + labels.index(each.label) for each in lists]
        names, members = _memberships(keys, columns, label_columns)
        details = {
            "columns": columns,
            "labels": labels,
            "match_case": match_case,
            "by_character": by_character,
            "sizes": {each.name: len(each.names) for each in lists},
        }
        return cls(names, members, beginnings, details)

    def compute(self, table: TokenTable, column: str) -> Columns:
        return dict(zip(self.columns, places_in_names(self._marks(table.tokens)[:-1]), strict=True))

    def matches(self, tokens: Tokens) -> list[tuple[int, int, list[str]]]:
        """The longest listed names, from left to right: first token, end token, and the labels it has."""
        marks = self._marks(tokens)[-1]
        firsts, lasts = np.flatnonzero(marks & FIRST), np.flatnonzero(marks & LAST)
        has_label = self._members[(marks[firsts] >> 2) - 1, -1 - len(self.labels) : -1]
        labels = [[self.labels[number] for number in np.flatnonzero(row)] for row in has_label]
        return list(zip(firsts.tolist(), (lasts + 1).tolist(), labels, strict=True))

    def names_matched(self, table: TokenTable) -> dict[str, int]:
        """How many different names of each list occur in the table."""
        counts = {}
        for column, marks in zip(self.columns, self._marks(table.tokens), strict=False):
            if column.startswith("list:"):
                spans = np.flatnonzero(marks & FIRST), np.flatnonzero(marks & LAST) + 1
                counts[column.removeprefix("list:")] = len(np.unique(hash_slices(table["lower"], *spans)))
        return counts

    def _marks(self, tokens: Tokens) -> Ints:
        return mark_names(
            self._spelling.find(tokens, self._names, self._beginnings), self._members, len(tokens)
        )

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


def _memberships(keys: list[Keys], columns: list[str], label_columns: list[int]) -> tuple[KeyMap, Bools]:
    """From each list's keys: each name's row of `members`, which names on the same lists share, and that."""
    all_keys, list_of = np.concatenate(keys), np.repeat(np.arange(len(keys)), list(map(len, keys)))
    name_of, firsts = intern(all_keys)
    signatures = np.zeros(len(firsts), np.uint64)
    np.add.at(signatures, name_of, hash_strings(columns)[list_of])
    row_of, rows = intern(signatures)
    members = np.zeros((len(rows), len(columns) + 1), np.bool_)
    members[row_of[name_of], list_of] = True
    members[row_of[name_of], np.array(label_columns)[list_of]] = True
    members[:, -1] = True
    return KeyMap(all_keys[firsts], row_of), members


_family = partial(Family, stage="gazetteer", needs="name_lists", part=Gazetteer)
FAMILIES = (
    _family("list", "{it} {place} a name on the list {member}"),
    _family("listed", "{it} {place} a name listed as {member}"),
)
