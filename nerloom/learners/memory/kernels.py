"""The exact search for the k nearest distances, 32 queries at a time.

A distance is Σ round(weight × delta) over the columns, in integers, so that the order of a sum never
splits a tie. A coarse 16-bit lower bound of it, with a query in each vector lane, picks out the few
instances that are worth measuring exactly.
"""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, Doubles, Ints
from nerloom.base.kernels import kernel
from nerloom.learners.memory.index import Index, Indices
from nerloom.learners.memory.lanes import (
    LANES,
    LARGEST,
    LaneRows,
    add,
    at_most,
    excess,
    first_lane,
    greater,
    lesser,
    load,
    scale,
    splat,
    store,
)

Distances = NDArray[np.int64]

COARSE_UNIT = 2**26
TOTAL_WEIGHT = (LARGEST - 1) * COARSE_UNIT
"""What the weights are scaled to sum to, so that no coarse sum overflows."""
FAR = 2**62
"""Stands for the missing distances when there are fewer than k."""
_BLOCK = 32
_RADII = (0, 64, 256, 1024, LARGEST)
_KTH, _LIMIT = range(2)

# For steps that allocate nothing: counting references to their arrays would cost more than their work.
_inner = register_jitable(_nrt=False, forceinline=True)


@kernel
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
    limits = np.empty((2, LANES), np.uint16)
    shortlist = np.empty(len(index.instances), np.uint32)
    k = distances.shape[1]
    for first in range(0, len(queries), LANES):
        used = min(LANES, len(queries) - first)
        _bound_values(index, weights, queries[first : first + used], table)
        _sum_parts(index, table)
        listed = _shortlist(index.instances, table, k, slack, limits, shortlist)
        # The k least bounds come first, since their distances cut the limit short for the rest.
        for beyond_kth in (0, -1):
            for entry in range(listed):
                instance = shortlist[entry]
                bound = _bound(index.instances, table, instance)
                lanes = at_most(bound, load(limits, _KTH)) ^ beyond_kth
                lanes &= at_most(bound, load(limits, _LIMIT)) & ((1 << used) - 1)
                while lanes:
                    query = first + first_lane(lanes)
                    lanes &= lanes - 1
                    distance = _measure(index, weights, queries, query, instance)
                    _tally(index, instance, distance, query, distances, counts)
            for lane in range(used):
                needed = _greatest_bound(
                    index, weights, queries[first + lane], distances[first + lane, k - 1]
                )
                proven[first + lane] = needed <= limits[_LIMIT, lane]
                limits[_LIMIT, lane] = min(needed, limits[_LIMIT, lane])


@kernel
def measure_all(index: Index, weights: Doubles, queries: Ints, query: int) -> Distances:
    """The distance from one query to every instance."""
    distances = np.empty(len(index.instances), np.int64)
    for instance in range(len(distances)):
        distances[instance] = _measure(index, weights, queries, query, instance)
    return distances


@_inner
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


@_inner
def _tally(
    index: Index, instance: int, distance: int, query: int, distances: Distances, counts: Ints
) -> None:
    """Count the instance's rows at their distance, if it is among the query's k least."""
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


@_inner
def _greatest_bound(index: Index, weights: Doubles, query: Ints, distance: int) -> int:
    """The most that the lower bound of an instance within `distance` can be."""
    distance += len(weights)  # Each of its terms was rounded.
    for column in range(len(weights)):
        if query[column] == index.value_starts[column]:
            distance -= round(weights[column])
    return min(distance // COARSE_UNIT, LARGEST)


@kernel
def _bound_values(index: Index, weights: Doubles, batch: Ints, table: LaneRows) -> None:
    """Each value's weight × delta from each query, rounded down.

    A column that is unknown in the query adds the same to every distance, so it is left at 0.
    Lanes beyond a short batch repeat its last query. The last row of `shares` is overlap's delta.
    """
    distributions = index.distributions
    classes = distributions.shape[1]
    shares = np.empty((classes + 1, LANES), np.uint16)
    for column in range(len(weights)):
        weight = splat(int(weights[column] / COARSE_UNIT))
        unknown, end = index.value_starts[column], index.value_starts[column + 1]
        for lane in range(LANES):
            value = batch[min(lane, len(batch) - 1), column]
            shares[classes, lane] = LARGEST if value != unknown and classes == 0 else 0
            for label in range(classes):
                shares[label, lane] = int(LARGEST * distributions[value, label])
        for value in range(unknown, end):
            delta = load(shares, classes)
            for label in range(classes):
                share = int(np.ceil(LARGEST * distributions[value, label]))
                delta = add(delta, excess(load(shares, label), splat(share)))
            store(table, value, scale(delta, weight))
        for lane in range(LANES):
            table[batch[min(lane, len(batch) - 1), column], lane] = 0


@kernel
def _sum_parts(index: Index, table: LaneRows) -> None:
    """The bounds of the bundles, then of the types."""
    starts, parts = index.part_starts, index.parts
    for row in range(np.uint32(index.value_starts[-1]), len(table)):
        bound = splat(0)
        for part in range(starts[row], starts[row + 1]):
            bound = add(bound, load(table, parts[part]))
        store(table, row, bound)


@_inner
def _bound(instances: Indices, table: LaneRows, instance: int) -> object:
    bound = load(table, instances[instance, 0])
    for slot in range(1, instances.shape[1]):
        bound = add(bound, load(table, instances[instance, slot]))
    return bound


@kernel
def _shortlist(
    instances: Indices, table: LaneRows, k: int, slack: int, limits: LaneRows, shortlist: Indices
) -> int:
    """List the instances that came within some lane's limit as the limits fell, and count them.

    Blocks of instances are visited in rings of growing radius, so that the limits fall early.
    A block is skipped if its first types alone are beyond every limit.
    """
    floors = _block_floors(instances, table)
    blocks = len(floors)
    waiting = np.empty(blocks, np.uint32)
    for block in range(blocks):
        waiting[block] = block
    least = np.empty((k, LANES), np.uint16)
    for level in range(k):
        store(least, level, splat(LARGEST))
    limit, listed = splat(LARGEST), 0
    for radius in _RADII:
        put_off = 0
        for entry in range(blocks):
            block = waiting[entry]
            reached = at_most(load(floors, block), limit)
            if not reached & at_most(load(floors, block), splat(radius)):
                waiting[put_off] = block
                put_off += reached != 0
                continue
            fresh = listed
            for instance in range(block * _BLOCK, min((block + 1) * _BLOCK, len(instances))):
                shortlist[listed] = instance
                listed += at_most(_bound(instances, table, instance), limit) != 0
            for hit in range(fresh, listed):
                _insert(least, _bound(instances, table, shortlist[hit]))
                limit = add(lesser(load(least, k - 1), splat(LARGEST - slack)), splat(slack))
        blocks = put_off
    store(limits, _KTH, load(least, k - 1))
    store(limits, _LIMIT, limit)
    return listed


@kernel
def _block_floors(instances: Indices, table: LaneRows) -> LaneRows:
    """The least bound of the first types in each block. They are consecutive, as instances are sorted."""
    floors = np.empty((-(-len(instances) // _BLOCK), LANES), np.uint16)
    for block in range(len(floors)):
        floor, last = splat(LARGEST), min((block + 1) * _BLOCK, len(instances)) - 1
        for row in range(instances[block * _BLOCK, 0], instances[last, 0] + 1):
            floor = lesser(floor, load(table, row))
        store(floors, block, floor)
    return floors


@_inner
def _insert(least: LaneRows, bound: object) -> None:
    """Keep each lane of `least` its least distinct bounds, in order."""
    for level in range(len(least)):
        held = load(least, level)
        store(least, level, lesser(held, bound))
        bound = greater(held, bound)
