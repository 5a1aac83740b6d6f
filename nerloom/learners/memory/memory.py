"""A memory of classified instances, and the questions that it can answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Doubles, Ints, group_of, offsets_of
from nerloom.learners.memory.index import Index, Indices, build_index, distinct_rows
from nerloom.learners.memory.search import Nearest, distances_from, map_nearest
from nerloom.learners.memory.settings import Metric, Settings, Weighting
from nerloom.learners.memory.votes import elect, vote_weights
from nerloom.learners.memory.weights import WEIGHTINGS, column_weights

_OWN_ARRAYS = ("value_of", "weights", "preference")


class Verdicts(NamedTuple):
    """What the neighbours of each row decided."""

    classes: Ints
    shares: Doubles
    """(rows, classes): the weighted votes, summing to 1."""
    distance: Doubles
    """To the nearest instance."""


class Neighbours(NamedTuple):
    """The training rows that voted on one row, nearest first."""

    rows: Indices
    classes: Indices
    distances: Doubles
    weights: Doubles
    """The vote of each."""
    votes: Doubles
    """The total for each class."""


@dataclass(frozen=True)
class Memory:
    """Instances under one metric. The weighting, k and vote are free until a question is asked."""

    index: Index
    value_of: Ints
    """Each feature's value in the index, or -1 if it has none. The last entry is no feature's."""
    weights: Doubles
    """(weightings, columns)."""
    preference: Ints
    """The classes in the order in which they win ties: commonest first, then first seen."""

    @classmethod
    def build(
        cls,
        features: Ints,
        classes: Ints,
        *,
        class_count: int,
        positions: Sequence[int],
        metric: Metric,
        trusted: int | None = None,
    ) -> Self:
        """Only the first `trusted` rows count in the weights, and in the distributions of their values."""
        value_of = np.full(features.max() + 2, -1, np.int32)
        values = np.empty(features.shape[::-1], np.int32)
        weights, distributions, start = [], [], 0
        for column, cells in enumerate(np.ascontiguousarray(features.T)):
            known, counts, all_counts = _count(cells, classes, class_count, trusted)
            weights.append(column_weights(counts))
            counts = np.where(counts.any(axis=1, keepdims=True), counts, all_counts)
            numbers, table = _number_values(counts[1:], metric)
            value_of[known] = start + numbers
            values[column] = np.maximum(value_of[cells], start)
            distributions.append(table)
            start += len(table)
        value_starts = offsets_of([len(table) for table in distributions]).astype(np.int32)
        index = build_index(values, value_starts, np.concatenate(distributions), classes, positions)
        return cls(index, value_of, np.column_stack(weights), _preference(classes, class_count))

    def classify(self, features: Ints, settings: Settings) -> Verdicts:
        def judge(nearest: Nearest) -> tuple[NDArray[Any], ...]:
            winners, votes, _ = elect(nearest, settings.k, settings.vote, self.preference)
            return winners, votes / votes.sum(axis=1, keepdims=True), nearest.distances[:, 0].copy()

        return Verdicts(*self._ask(judge, features, settings.weighting, settings.k + 1))

    def classify_each(self, features: Ints, candidates: Sequence[Settings]) -> list[Ints]:
        """The classes under each of some settings that differ only in k and vote, from one search."""

        def judge(nearest: Nearest) -> list[Ints]:
            return [elect(nearest, each.k, each.vote, self.preference)[0] for each in candidates]

        return self._ask(judge, features, candidates[0].weighting, max(each.k for each in candidates) + 1)

    def nearest_distance(self, features: Ints, weighting: Weighting) -> Doubles:
        return self._ask(lambda nearest: [nearest.distances[:, 0]], features, weighting, 1)[0]

    def neighbours(self, features: Ints, settings: Settings) -> Iterator[Neighbours]:
        """Row by row, measuring every instance: meant for explaining a few rows."""

        def judge(nearest: Nearest) -> tuple[NDArray[Any], ...]:
            return nearest.distances, *elect(nearest, settings.k, settings.vote, self.preference)[1:]

        index, queries = self.index, self._values(features)
        weights = self.weights[WEIGHTINGS.index(settings.weighting)]
        instance_of = group_of(index.member_starts.astype(np.int64))
        answers = self._ask(judge, features, settings.weighting, settings.k + 1)
        for query, (levels, votes, voting) in enumerate(zip(*answers, strict=True)):
            distances = distances_from(index, weights, queries, query)[instance_of]
            members = np.flatnonzero(distances <= levels[voting - 1])
            members = members[np.lexsort((index.member_rows[members], distances[members]))]
            rows, classes, near = (
                index.member_rows[members],
                index.member_classes[members],
                distances[members],
            )
            yield Neighbours(rows, classes, near, vote_weights(near, settings.vote), votes)

    def save(self, folder: Path) -> None:
        arrays = self.index._asdict() | {name: getattr(self, name) for name in _OWN_ARRAYS}
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Self:
        index = Index(*(np.load(folder / f"{name}.npy") for name in Index._fields))
        return cls(index, *(np.load(folder / f"{name}.npy") for name in _OWN_ARRAYS))

    def _values(self, features: Ints) -> Ints:
        if features.shape[1] != self.weights.shape[1]:
            raise ValueError(f"Got {features.shape[1]} columns, but the memory has {self.weights.shape[1]}.")
        values = self.value_of[np.minimum(features, len(self.value_of) - 1)]
        return np.maximum(values, self.index.value_starts[:-1], order="C")

    def _ask(
        self, judge: Callable[[Nearest], Sequence[NDArray[Any]]], features: Ints, weighting: Weighting, k: int
    ) -> list[NDArray[Any]]:
        """The arrays that `judge` makes of the rows' neighbours. Equal rows are searched once."""
        queries = self._values(features)
        first, query_of = distinct_rows(queries[:, self.index.columns])
        weights = self.weights[WEIGHTINGS.index(weighting)]
        chunks = map_nearest(judge, self.index, weights, queries[first], k, len(self.preference))
        return [np.concatenate(pieces)[query_of] for pieces in zip(*chunks, strict=True)]


def _count(
    cells: Ints, classes: Ints, class_count: int, trusted: int | None
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """A column's features, and their classes in the trusted rows and in all. Row 0 counts UNSEEN."""
    known = np.flatnonzero(np.bincount(cells + 1)[1:])
    rank = np.zeros(cells.max() + 2, np.intp)
    rank[known] = np.arange(1, len(known) + 1)
    pairs, size = rank[cells] * class_count + classes, (len(known) + 1) * class_count
    counts, all_counts = (np.bincount(some, minlength=size) for some in (pairs[:trusted], pairs))
    return known, counts.reshape(-1, class_count), all_counts.reshape(-1, class_count)


def _number_values(counts: NDArray[np.intp], metric: Metric) -> tuple[NDArray[np.intp], Doubles]:
    """Each feature's value within its column, and each value's distribution. Value 0 is unknown.

    MVDM cannot tell apart features with the same class distribution, so they share a value.
    """
    if metric == "overlap":
        return np.arange(1, len(counts) + 1), np.empty((len(counts) + 1, 0))
    shares = np.vstack([np.zeros(counts.shape[1]), counts / counts.sum(axis=1, keepdims=True)])
    first, numbers = distinct_rows(shares)
    return numbers[1:], shares[first]


def _preference(classes: Ints, class_count: int) -> Ints:
    first_seen = [np.argmax(classes == label) for label in range(class_count)]
    return np.lexsort((first_seen, -np.bincount(classes, minlength=class_count))).astype(np.int32)
