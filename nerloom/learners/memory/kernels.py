"""The exact search for the k nearest distances, 32 queries at a time.

A distance is Σ round(weight × delta) over the columns, in integers, so that the order of a sum never
splits a tie. A coarse 16-bit lower bound of it, with a query in each vector lane, picks out the few
instances that are worth measuring exactly.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nerloom.arrays import Bools, Ints
from nerloom.learners.memory.index import Index
from nerloom.learners.memory.lanes import (
    LANES,
    LARGEST,
    LaneRows,
    add,
    at_most,
    excess,
    first_lane,
    load,
    splat,
    store,
)
from nerloom.learners.memory.weights import Doubles

Distances = NDArray[np.int64]

COARSE_UNIT = 2**26
TOTAL_WEIGHT = (LARGEST - 1) * COARSE_UNIT
"""What the weights are scaled to sum to, so that no coarse sum overflows."""
FAR = 2**62
"""Stands for the missing distances when there are fewer than k."""
_RADII = (0, 64, 256, 1024, LARGEST)


@njit(nogil=True, cache=True)
def search(
    index: Index,
    weights: Doubles,
    queries: Ints,
    slack: int,
    table: LaneRows,
    distances: Distances,
    counts: Ints,
    proven: Bools,
) -> None:
    """Fill in each query's k least `distances` (queries, k) and class `counts` (queries, k, classes).

    Every instance whose lower bound is within a query's limit, the k-th least bound plus `slack`, is
    measured. So the answer is exact if the k-th distance is within that limit too, as `proven` records.
    `distances` must start as FAR; `table` is working space, with a row for each row of the index.
    """
    limits = np.empty((1, LANES), np.uint16)
    shortlist = np.empty(len(index.instances), np.int32)
    k = distances.shape[1]
    for first in range(0, len(queries), LANES):
        batch = queries[first : first + LANES]
        _bound_values(index, weights, batch, table)
        _sum_parts(index, table)
        for entry in range(_shortlist(index, table, len(batch), k, slack, limits, shortlist)):
            instance = shortlist[entry]
            lanes = at_most(_bound(index.instances, table, instance), load(limits, 0)) % (1 << len(batch))
            while lanes:
                query = first + first_lane(lanes)
                lanes &= lanes - 1
                distance = _measure(index, weights, queries, query, instance)
                _tally(index, instance, distance, query, distances, counts)
        for lane in range(len(batch)):
            bounded = distances[first + lane, k - 1] + len(weights)  # Each term was rounded.
            for column in range(len(weights)):
                if batch[lane, column] == index.value_starts[column]:
                    bounded -= round(weights[column])
            proven[first + lane] = min(bounded // COARSE_UNIT, LARGEST) <= limits[0, lane]


@njit(nogil=True, cache=True)
def measure_all(index: Index, weights: Doubles, queries: Ints, query: int) -> Distances:
    """The distance from one query to every instance."""
    distances = np.empty(len(index.instances), np.int64)
    for instance in range(len(distances)):
        distances[instance] = _measure(index, weights, queries, query, instance)
    return distances


@njit(inline="always")
def _measure(index: Index, weights: Doubles, queries: Ints, query: int, instance: int) -> int:
    """Under MVDM, delta is ½ Σ |P(c|a) − P(c|b)|, which equals Σ max(P(c|a) − P(c|b), 0)."""
    distance = spelt = 0
    for slot in range(index.instances.shape[1]):
        kind = index.instances[instance, slot]
        for part in range(index.part_starts[kind], index.part_starts[kind + 1]):
            bundle = index.parts[part]
            for item in range(index.part_starts[bundle], index.part_starts[bundle + 1]):
                column = index.columns[spelt]
                spelt += 1
                a, b = queries[query, column], index.parts[item]
                if a == index.value_starts[column]:
                    distance += round(weights[column])
                elif a != b:
                    delta = 0.0 if index.distributions.shape[1] else 1.0
                    for label in range(index.distributions.shape[1]):
                        delta += max(index.distributions[a, label] - index.distributions[b, label], 0.0)
                    distance += round(weights[column] * delta)
    return distance


@njit(inline="always")
def _tally(
    index: Index, instance: int, distance: int, query: int, distances: Distances, counts: Ints
) -> None:
    k = distances.shape[1]
    if distance > distances[query, k - 1]:
        return
    level = 0
    while distances[query, level] < distance:
        level += 1
    if distances[query, level] > distance:
        for later in range(k - 1, level, -1):
            distances[query, later] = distances[query, later - 1]
            for label in range(counts.shape[2]):
                counts[query, later, label] = counts[query, later - 1, label]
        distances[query, level] = distance
        for label in range(counts.shape[2]):
            counts[query, level, label] = 0
    for member in range(index.member_starts[instance], index.member_starts[instance + 1]):
        counts[query, level, index.member_classes[member]] += 1


@njit(nogil=True, cache=True)
def _bound_values(index: Index, weights: Doubles, batch: Ints, table: LaneRows) -> None:
    """Each value's weight × delta from each query, rounded down.

    A column that is unknown in the query adds the same to every distance, so it is left at 0.
    """
    classes = index.distributions.shape[1]
    shares = np.empty((classes + 1, LANES), np.uint16)
    for column in range(len(weights)):
        weight = weights[column] / COARSE_UNIT
        unknown, end = index.value_starts[column], index.value_starts[column + 1]
        for lane in range(LANES):
            value = batch[min(lane, len(batch) - 1), column]
            shares[classes, lane] = int(weight) if value != unknown and classes == 0 else 0
            for label in range(classes):
                shares[label, lane] = int(weight * index.distributions[value, label])
        for value in range(unknown, end):
            bound = load(shares, classes)
            for label in range(classes):
                share = int(np.ceil(weight * index.distributions[value, label]))
                bound = add(bound, excess(load(shares, label), splat(share)))
            store(table, value, bound)
        for lane in range(len(batch)):
            table[batch[lane, column], lane] = 0


@njit(nogil=True, cache=True)
def _sum_parts(index: Index, table: LaneRows) -> None:
    for row in range(index.value_starts[-1], len(table)):
        bound = splat(0)
        for part in range(index.part_starts[row], index.part_starts[row + 1]):
            bound = add(bound, load(table, index.parts[part]))
        store(table, row, bound)


@njit(inline="always")
def _bound(instances: Ints, table: LaneRows, instance: int) -> object:
    bound = load(table, instances[instance, 0])
    for slot in range(1, instances.shape[1]):
        bound = add(bound, load(table, instances[instance, slot]))
    return bound


@njit(nogil=True, cache=True)
def _shortlist(
    index: Index, table: LaneRows, used: int, k: int, slack: int, limits: LaneRows, shortlist: Ints
) -> int:
    """List the instances that came within some lane's limit as the limits fell, and count them.

    Runs are visited in rings of growing radius, so that the limits fall early. One whose first type
    alone is beyond every limit is skipped.
    """
    least = np.full((LANES, k), LARGEST, np.uint16)
    bounds = np.empty((1, LANES), np.uint16)
    store(limits, 0, splat(LARGEST))
    in_use = (1 << used) - 1
    first_type = index.instances[0, 0]
    runs = np.arange(len(index.run_starts) - 1)
    waiting, listed = len(runs), 0
    for radius in _RADII:
        put_off = 0
        for entry in range(waiting):
            run = runs[entry]
            nearest = load(table, first_type + run)
            reached = at_most(nearest, load(limits, 0)) & in_use
            if not reached & at_most(nearest, splat(radius)):
                runs[put_off] = run
                put_off += reached != 0
                continue
            for instance in range(index.run_starts[run], index.run_starts[run + 1]):
                bound = _bound(index.instances, table, instance)
                lanes = at_most(bound, load(limits, 0)) & in_use
                if lanes:
                    shortlist[listed] = instance
                    listed += 1
                    store(bounds, 0, bound)
                    while lanes:
                        lane = first_lane(lanes)
                        lanes &= lanes - 1
                        _insert(least, lane, bounds[0, lane])
                        limits[0, lane] = min(least[lane, k - 1] + slack, LARGEST)
        waiting = put_off
    return listed


@njit(inline="always")
def _insert(least: LaneRows, lane: int, bound: int) -> None:
    """Keep `least[lane]` the least distinct bounds, in order."""
    level = least.shape[1]
    while level and least[lane, level - 1] > bound:
        level -= 1
    if level < least.shape[1] and (level == 0 or least[lane, level - 1] < bound):
        for later in range(least.shape[1] - 1, level, -1):
            least[lane, later] = least[lane, later - 1]
        least[lane, level] = bound
