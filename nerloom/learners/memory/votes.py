"""From the nearest distances to a class, by TiMBL's votes and tie rules."""

from typing import get_args

import numpy as np

from nerloom.base.arrays import Doubles, Ints
from nerloom.base.kernels import kernel
from nerloom.learners.memory.search import Nearest
from nerloom.learners.memory.settings import Vote

VOTES: tuple[Vote, ...] = get_args(Vote)
_MAJORITY, _INVERSE_DISTANCE, _INVERSE_LINEAR, _DECAY_1, _DECAY_4 = range(len(VOTES))
_EPSILON = 2.0**-52


def elect(nearest: Nearest, k: int, vote: Vote, preference: Ints) -> tuple[Ints, Doubles, Ints]:
    """Each query's class, the (queries, classes) votes that chose it, and how many distances voted.

    A tie is retried with k + 1 distances, which `nearest` must hold. If that ties too, the first
    count stands, and the tied class that comes first in `preference` wins.
    """
    return _elect(nearest.distances, nearest.counts, k, VOTES.index(vote), preference)


def vote_weights(distances: Doubles, vote: Vote) -> Doubles:
    """The vote of an instance at each of `distances`, which rise from the nearest to the k-th."""
    return np.array([_weigh(VOTES.index(vote), each, distances[0], distances[-1]) for each in distances])


@kernel
def _weigh(vote: int, distance: float, nearest: float, furthest: float) -> float:
    if vote == _INVERSE_DISTANCE:
        return 1 / (distance + _EPSILON)
    if vote == _MAJORITY or distance == nearest:
        return 1.0
    if vote == _INVERSE_LINEAR:
        return (furthest - distance) / (furthest - nearest)
    # Decay starts at the nearest distance, since chi-square distances would underflow it.
    return np.exp((1 if vote == _DECAY_1 else 4) * (nearest - distance))


@kernel
def _elect(
    distances: Doubles, counts: Ints, k: int, vote: int, preference: Ints
) -> tuple[Ints, Doubles, Ints]:
    queries, searched, classes = counts.shape
    winners, voting = np.empty(queries, np.int32), np.empty(queries, np.int32)
    totals = np.empty((queries, classes))
    for query in range(queries):
        for levels in (k, k + 1, k):  # The last only restores the first count.
            levels = min(levels, searched)
            while distances[query, levels - 1] == np.inf:
                levels -= 1
            for label in range(classes):
                totals[query, label] = 0.0
            for level in range(levels):
                weight = _weigh(
                    vote, distances[query, level], distances[query, 0], distances[query, levels - 1]
                )
                for label in range(classes):
                    totals[query, label] += weight * counts[query, level, label]
            winner, tied = preference[0], False
            for rank in range(1, classes):
                lead = totals[query, preference[rank]] - totals[query, winner]
                if lead >= 0:
                    winner, tied = (preference[rank], False) if lead else (winner, True)
            winners[query], voting[query] = winner, levels
            if not tied:
                break
    return winners, totals, voting
