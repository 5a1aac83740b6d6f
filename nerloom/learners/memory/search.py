"""Find the nearest distances of many queries, on all cores."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nerloom.base.arrays import Doubles, Ints
from nerloom.base.threads import thread_map
from nerloom.learners.memory import kernels
from nerloom.learners.memory.index import Index
from nerloom.learners.memory.lanes import LANES, LARGEST, lane_rows

_CHUNK = 32 * LANES


class Nearest(NamedTuple):
    """The k least distinct distances from each query, and the classes of the instances at each."""

    distances: Doubles
    """(queries, k), rising; infinite where the memory has no more."""
    counts: Ints
    """(queries, k, classes)."""


def map_nearest[Result](
    function: Callable[[Nearest], Result], index: Index, weights: Doubles, queries: Ints, k: int, classes: int
) -> list[Result]:
    """`function` of the neighbours of each chunk of the queries, which are quickest in sorted order."""
    k, unit = min(k, len(index.instances)), _unit(weights)
    slack = min(len(weights), LARGEST)  # A bound loses about half a unit in each column.

    def search_chunk(start: int) -> Result:
        chunk = queries[start : start + _CHUNK]
        distances, counts = _search(index, weights / unit, chunk, k, classes, slack)
        return function(Nearest(np.where(distances < kernels.FAR, distances * unit, np.inf), counts))

    return list(thread_map(search_chunk, range(0, max(len(queries), 1), _CHUNK)))


def distances_from(index: Index, weights: Doubles, queries: Ints, query: int) -> Doubles:
    """The distance to every instance, equal to the last bit to what the search finds."""
    return kernels.measure_all(index, weights / _unit(weights), queries, query) * _unit(weights)


def _unit(weights: Doubles) -> np.float64:
    """The distance that the kernels count as 1."""
    return np.float64(weights.sum() or 1) / kernels.TOTAL_WEIGHT


def _search(
    index: Index, weights: Doubles, queries: Ints, k: int, classes: int, slack: int
) -> tuple[kernels.Distances, Ints]:
    """Search, then again with more slack for the few queries whose answer was not proven."""
    distances = np.full((len(queries), k), kernels.FAR, np.int64)
    counts = np.zeros((len(queries), k, classes), np.int32)
    proven = np.empty(len(queries), np.bool_)
    table = lane_rows(len(index.part_starts) - 1)
    kernels.search(index, weights, queries, slack, table, distances, counts, proven)
    if not proven.all():
        again = ~proven
        distances[again], counts[again] = _search(
            index, weights, queries[again], k, classes, min(4 * slack, LARGEST)
        )
    return distances, counts
