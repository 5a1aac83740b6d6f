"""The second lattice of a sentence whose tags are only partly known.

Its paths are those that agree with what is known. The tag -1 - k marks a token of kind k, and row k of
`unknown`, (kinds, tags), has the factor by which each tag there weighs a path: 0 if it is ruled out.
"""

from nerloom.base.arrays import Doubles, Floats, Ints
from nerloom.learners.crf.lattice import POTENTIAL, kernel, set_marginals, set_potentials

_RULED_OUT = 1e-100
"""Far below any allowed tag's potential, but not 0, by which marginals could not be divided."""


@kernel
def set_agreeing(scores: Floats, tags: Ints, unknown: Doubles, links: Doubles, lattice: Doubles) -> None:
    """Fill `lattice` with the marginals of the agreeing paths."""
    set_potentials(scores, 1.0, lattice)
    potentials, tag_count = lattice[POTENTIAL], links.shape[1]
    for token, given in enumerate(tags):
        for tag in range(tag_count):
            weight = unknown[-1 - given, tag] if given < 0 else 1.0 * (tag == given)
            potentials[token + 1, tag] = max(weight * potentials[token + 1, tag], _RULED_OUT)
    set_marginals(lattice, len(tags), links)


@kernel
def add_known_costs(scores: Floats, tags: Ints, unknown: Doubles, cost: float, miss_cost: float) -> None:
    """As `gradient._add_costs`, but only for the labels that are completely marked in the sentence.

    A margin for a label that is never known to be absent would push it up everywhere.
    """
    for token, given in enumerate(tags):
        for tag in range(1, len(unknown)):
            if given <= 0:
                scores[token, tag - 1] += cost * (unknown[tag] == 0)
            elif unknown[given] == 0:
                scores[token, tag - 1] -= miss_cost + cost * (tag == given)


@kernel
def gradients_against(
    marginals: Doubles,
    agreeing: Doubles,
    tag_count: int,
    importance: float,
    negligible: float,
    steps: Floats,
    squares: Floats,
) -> None:
    """As `gradient._token_gradients`, with g = marginals - the agreeing paths' marginals."""
    for token in range(len(squares)):
        outside = marginals[token + 1, 0] - agreeing[token + 1, 0]
        distance, square = abs(outside), outside * outside
        for tag in range(1, tag_count):
            gradient = marginals[token + 1, tag] - agreeing[token + 1, tag]
            steps[token, tag - 1] = importance * (gradient - outside)
            distance, square = distance + abs(gradient), square + gradient * gradient
        squares[token] = importance * importance * square if distance > 2 * negligible else 0.0
