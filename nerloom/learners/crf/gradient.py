"""One epoch of AdaGrad on the softmax-margin loss (Gimpel and Smith 2010), a sentence at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Doubles, Floats, Ints, Offsets
from nerloom.learners.crf.emissions import Table, add_product, read_vector, sum_weights, weight_row
from nerloom.learners.crf.lanes import LANES, load, store
from nerloom.learners.crf.lattice import (
    BACKWARD,
    FORWARD,
    MARGINAL,
    kernel,
    new_lattice,
    predecessor,
    predecessor_count,
    set_marginals,
    set_potentials,
    successor_slot,
)
from nerloom.learners.crf.masked import add_known_costs, gradients_against, set_agreeing

MASK_BITS = 12


class Sparse(NamedTuple):
    """Feature weights. `squares`, here and below, is AdaGrad's sum of squared gradients."""

    weights: Floats
    squares: Floats
    """One a feature."""
    rate: float


class Projections(NamedTuple):
    """The weights of the dense blocks. A view is one block at one offset."""

    views: Offsets
    """Rows of (block, offset, first row of `weights`)."""
    scales: Floats
    """For each block, what brings its vectors to unit length on average."""
    rows: Ints
    """(blocks, tokens)."""
    weights: Floats
    squares: Floats
    """One a view."""
    rate: float


class Transitions(NamedTuple):
    """All but `links` are (tag, slot of its predecessor)."""

    weights: Doubles
    squares: Doubles
    gradient: Doubles
    links: Doubles
    rate: float


class Loss(NamedTuple):
    cost: float
    miss_cost: float
    negligible: float
    """A token whose gold tag lacks less probability than this is skipped."""


class Visits(NamedTuple):
    """The sentences of an epoch, in order. A mask has a number a column: -1 hides it and 0 keeps it."""

    sentences: Offsets
    importance: Floats
    group_masks: NDArray[np.int8]
    """One a visit."""
    token_masks: NDArray[np.int8]
    """2 ** MASK_BITS of them, of which each token draws one."""
    seed: int


@kernel
def _hide_features(features: Ints, visits: Visits, visit: int, shown: Ints) -> None:
    state = visits.seed + visit * 0x2545F4914F6CDD1D
    for token in range(len(features)):
        state = state * 6364136223846793005 + 1442695040888963407  # Knuth's MMIX generator
        mask = (state >> (64 - MASK_BITS)) & (2**MASK_BITS - 1)
        for column in range(features.shape[1]):
            hidden = visits.token_masks[mask, column] | visits.group_masks[visit, column]
            shown[token, column] = features[token, column] | hidden


@kernel
def _token_gradients(
    marginals: Doubles,
    tag_count: int,
    tags: Ints,
    importance: float,
    negligible: float,
    steps: Floats,
    squares: Floats,
) -> None:
    """The loss's gradient in a token's scores is g = marginals - gold. Fill squares = |g|², 0 if negligible.

    O's weights are held at 0, so the others move for it: steps[k - 1] = g[k] - g[O]. That gives the same
    probabilities as a model with weights for O.
    """
    for token in range(len(tags)):
        gold, square = tags[token], 0.0
        if 1 - marginals[token + 1, gold] > negligible:
            outside = importance * (marginals[token + 1, 0] - (gold == 0))
            square = outside * outside
            for tag in range(1, tag_count):
                gradient = importance * (marginals[token + 1, tag] - (gold == tag))
                steps[token, tag - 1] = gradient - outside
                square += gradient * gradient
        squares[token] = square


@kernel
def _update_features(shown: Ints, steps: Floats, squares: Floats, sparse: Sparse) -> None:
    weights, unknown = sparse.weights, len(sparse.weights) - 1
    for token in range(len(shown)):
        if squares[token] > 0:
            for column in range(shown.shape[1]):
                row = weight_row(shown[token, column], unknown)
                sparse.squares[row] += squares[token]
                rate = np.float32(sparse.rate) / np.sqrt(sparse.squares[row])
                for lane in range(0, weights.shape[1], LANES):
                    store(weights, row, lane, load(weights, row, lane) - load(steps, token, lane) * rate)
    for lane in range(0, weights.shape[1], LANES):  # Cheaper than a branch on every feature.
        store(weights, unknown, lane, 0.0)


@kernel
def _score_view(table: Table, dense: Projections, view: int, start: int, scores: Floats) -> None:
    block, offset, first = dense.views[view, 0], dense.views[view, 1], dense.views[view, 2]
    vector = np.empty(table.shape[1], np.float32)
    for token in range(max(0, -offset), len(scores) - max(0, offset)):
        row = dense.rows[block, start + token + offset]
        if 0 <= row < len(table):
            read_vector(table, row, dense.scales[block], vector)
            add_product(vector, dense.weights, first, scores, token)


@kernel
def _update_view(
    table: Table, dense: Projections, view: int, start: int, steps: Floats, squares: Floats
) -> None:
    block, offset, first = dense.views[view, 0], dense.views[view, 1], dense.views[view, 2]
    weights, vector = dense.weights, np.empty(table.shape[1], np.float32)
    for token in range(max(0, -offset), len(squares) - max(0, offset)):
        row = dense.rows[block, start + token + offset]
        if squares[token] > 0 and 0 <= row < len(table):
            dense.squares[view] += squares[token]
            read_vector(table, row, dense.scales[block] * dense.rate / np.sqrt(dense.squares[view]), vector)
            for lane in range(0, weights.shape[1], LANES):
                step = load(steps, token, lane)
                for at in range(len(vector)):
                    store(weights, first + at, lane, load(weights, first + at, lane) - step * vector[at])


@kernel
def _transition_gradient(
    lattice: Doubles,
    sign: float,
    tags: Ints,
    squares: Floats,
    negligible: float,
    links: Doubles,
    gradient: Doubles,
) -> None:
    """Add sign * expected - gold counts. P(a, b) is b's marginal, shared out by forward[a] * link[a, b]."""
    length, tag_count = len(tags), links.shape[1]
    for token in range(length + 1):
        if squares[max(token - 1, 0)] == 0 and squares[min(token, length - 1)] == 0:
            continue
        gold_before, gold = tags[token - 1] if token else 0, tags[token] if token < length else 0
        for tag in range(tag_count if token < length else 1):
            chance = lattice[MARGINAL, token + 1, tag] if token < length else 1.0
            if chance <= negligible and tag != gold:
                continue
            slots, incoming = predecessor_count(tag, tag_count), 0.0
            for slot in range(slots):
                incoming += lattice[FORWARD, token, predecessor(tag, slot)] * links[BACKWARD, tag, slot]
            share = sign * chance / incoming
            for slot in range(slots):
                before = predecessor(tag, slot)
                expected = share * lattice[FORWARD, token, before] * links[BACKWARD, tag, slot]
                gradient[tag, slot] += expected - (tag == gold and before == gold_before)


@kernel
def _update_transitions(transitions: Transitions, importance: float, negligible: float) -> None:
    """A gradient too small to be worth an exp waits, and adds up, until it is."""
    weights, squares, gradient, links, rate = transitions
    for tag in range(len(weights)):
        for slot in range(predecessor_count(tag, len(weights))):
            if abs(gradient[tag, slot]) > negligible:
                step, gradient[tag, slot] = importance * gradient[tag, slot], 0
                squares[tag, slot] += step * step
                weights[tag, slot] -= rate * step / np.sqrt(squares[tag, slot])
                link = links[BACKWARD, tag, slot] = np.exp(weights[tag, slot])
                links[FORWARD, predecessor(tag, slot), successor_slot(tag)] = link


@kernel
def _add_costs(scores: Floats, tags: Ints, loss: Loss) -> None:
    """Raise the wrong tags' scores by their costs, less that of O, whose score stays 0."""
    for token in range(len(tags)):
        shift = loss.cost if tags[token] == 0 else -loss.miss_cost
        for lane in range(0, scores.shape[1], LANES):
            store(scores, token, lane, load(scores, token, lane) + shift)
        if tags[token] > 0:
            scores[token, tags[token] - 1] -= loss.cost


@kernel
def run_epoch(
    features: Ints,
    tables: tuple[Table, ...],
    sentence_starts: Offsets,
    gold: Ints,
    visits: Visits,
    sparse: Sparse,
    dense: Projections,
    transitions: Transitions,
    loss: Loss,
    unknown: Doubles,
) -> None:
    """For each visit, w -= rate * g / sqrt(squares), with g the gradient of log Z(with cost) - gold score.

    Where some tags are unknown, the gold score is log Z over the paths that agree with the others.
    """
    width, tag_count, negligible = sparse.weights.shape[1], len(transitions.weights), loss.negligible
    lattice = new_lattice(sentence_starts, width)
    longest, agreeing = lattice.shape[1], np.empty_like(lattice)
    no_gold = np.full(longest, -1, np.int32)
    all_shown, all_squares = np.empty((longest, features.shape[1]), np.int32), np.empty(longest, np.float32)
    all_scores, steps = np.empty((longest, width), np.float32), np.zeros((longest, width), np.float32)
    for visit, sentence in enumerate(visits.sentences):
        start, end = sentence_starts[sentence], sentence_starts[sentence + 1]
        length, tags, importance = end - start, gold[start:end], visits.importance[visit]
        shown, scores, squares = all_shown[:length], all_scores[:length], all_squares[:length]

        _hide_features(features[start:end], visits, visit, shown)
        sum_weights(shown, sparse.weights, scores)
        for view in range(len(dense.views)):
            _score_view(tables[dense.views[view, 0]], dense, view, start, scores)
        kind = -1 - tags.min()
        if kind < 0:
            _add_costs(scores, tags, loss)
        else:
            set_agreeing(scores, tags, unknown, transitions.links, agreeing)
            add_known_costs(scores, tags, unknown[kind], loss.cost, loss.miss_cost)
        set_potentials(scores, 1.0, lattice)
        set_marginals(lattice, length, transitions.links)

        marginals, links, counts = lattice[MARGINAL], transitions.links, transitions.gradient
        if kind < 0:
            _token_gradients(marginals, tag_count, tags, importance, negligible, steps, squares)
            _transition_gradient(lattice, 1.0, tags, squares, negligible / 10, links, counts)
        else:
            gradients_against(
                marginals, agreeing[MARGINAL], tag_count, importance, negligible, steps, squares
            )
            _transition_gradient(lattice, 1.0, no_gold[:length], squares, negligible / 10, links, counts)
            _transition_gradient(agreeing, -1.0, no_gold[:length], squares, negligible / 10, links, counts)
        _update_features(shown, steps, squares, sparse)
        for view in range(len(dense.views)):
            _update_view(tables[dense.views[view, 0]], dense, view, start, steps, squares)
        _update_transitions(transitions, importance, negligible)
