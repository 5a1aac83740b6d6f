"""Fitting a CRF: which sentences each epoch sees, what is hidden from them, and the weights that result."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

from nerloom.arrays import Floats, Offsets
from nerloom.corpus.schemes import TagScheme
from nerloom.learners.base import Dense, Examples, Instances
from nerloom.learners.crf.emissions import read_only
from nerloom.learners.crf.gradient import MASK_BITS, Projections, Sparse, Transitions, Visits, run_epoch
from nerloom.learners.crf.lanes import aligned_zeros, padded
from nerloom.learners.crf.lattice import link_tables
from nerloom.learners.crf.settings import CrfSettings

NEGLIGIBLE = 0.01
"""A token whose gold tag lacks less probability than this teaches nothing."""
FIRST_SQUARE = 0.01
"""Where AdaGrad's sums start, so that a tiny first gradient does not make a full step."""
LEAST_VISITS = 5000
MOST_EXTRA_EPOCHS = 100


class Weights(NamedTuple):
    """A fitted CRF. The columns of `features` and `dense` are as lattice.py describes."""

    features: Floats
    """A row a feature, then a row of zeros for unknown ones."""
    dense: Floats
    """A row for each block, offset and dimension, nested in that order."""
    transitions: Floats
    """(tag before, tag after), and minus infinity where that is illegal."""


def train(examples: Examples, settings: CrfSettings, seed: int) -> Weights:
    instances, scheme = examples.instances, examples.scheme
    width = padded(max(len(scheme) - 1, 1))
    sparse = _new_sparse(instances.feature_count, width, settings.rate)
    dense = _new_projections(instances, width, settings.dense_rate)
    transitions = _new_transitions(scheme, settings.rate)
    # Numba cannot index an empty tuple.
    tables = tuple(read_only(block.table) for block in instances.dense) or (
        read_only(np.zeros((0, 0), np.int8)),
    )
    data = (
        read_only(instances.features),
        tables,
        read_only(instances.sentence_starts),
        read_only(examples.tags),
    )
    for visits in _epochs(examples, settings, np.random.default_rng(seed)):
        run_epoch(*data, visits, sparse, dense, transitions, float(settings.cost), NEGLIGIBLE)

    # Tagging sees every feature, where training saw a share of them.
    sparse.weights[:] *= 1 - settings.dropout
    for block, _, first in dense.views:
        source = instances.dense[block]
        dense.weights[first : first + source.table.shape[1]] *= dense.scales[block] / source.scale
    return Weights(sparse.weights, dense.weights, _transition_matrix(transitions, scheme))


def _new_sparse(feature_count: int, width: int, rate: float) -> Sparse:
    rows = feature_count + 1
    return Sparse(aligned_zeros(rows, width), np.full(rows, FIRST_SQUARE, np.float32), float(rate))


def _new_projections(instances: Instances, width: int, rate: float) -> Projections:
    views, size = [], 0
    for number, block in enumerate(instances.dense):
        for offset in block.offsets:
            views.append((number, offset, size))
            size += block.table.shape[1]
    return Projections(
        views=np.array(views, np.int64).reshape(-1, 3),
        scales=np.array([1 / _typical_length(block) for block in instances.dense], np.float32),
        rows=np.array([block.rows for block in instances.dense] or [[]], np.int32),
        weights=aligned_zeros(size, width),
        squares=np.ones(len(views), np.float32),
        rate=float(rate),
    )


def _typical_length(block: Dense) -> float:
    """The root mean square length of a sample of the vectors in use, so that one rate suits any table."""
    rows = block.rows[(block.rows >= 0) & (block.rows < len(block.table))]
    sample = block.table[rows[:: len(rows) // 1000 + 1]].astype(np.int64)
    return float(np.sqrt(np.square(sample).sum() / max(len(sample), 1))) or 1.0


def _new_transitions(scheme: TagScheme, rate: float) -> Transitions:
    links = link_tables(np.zeros(scheme.allowed.shape, np.float32), scheme)
    shape = links.shape[1:]
    return Transitions(np.zeros(shape), np.full(shape, FIRST_SQUARE), np.zeros(shape), links, float(rate))


def _transition_matrix(transitions: Transitions, scheme: TagScheme) -> Floats:
    matrix = np.full(scheme.allowed.shape, -np.inf, np.float32)
    in_use = np.arange(transitions.weights.shape[1]) < scheme.allowed.sum(axis=0)[:, None]
    matrix.T[scheme.allowed.T] = transitions.weights[in_use]
    return matrix


def _epochs(examples: Examples, settings: CrfSettings, random: np.random.Generator) -> Iterator[Visits]:
    """Each epoch has all the gold, and the next share of the harvest, which is no larger than the gold."""
    instances = examples.instances
    gold_tokens = len(instances) - examples.harvested
    gold = np.arange(np.searchsorted(instances.sentence_starts, gold_tokens))
    harvest = np.arange(len(gold), len(instances.sentence_starts) - 1)
    count = max(
        settings.epochs,
        min(ceil(LEAST_VISITS / max(len(gold), 1)), MOST_EXTRA_EPOCHS),
        ceil(settings.harvest_passes * examples.harvested / max(gold_tokens, 1)),
    )
    harvest_order: Offsets = np.tile(random.permutation(harvest), settings.harvest_passes)
    kinds = np.array([column.kind for column in instances.columns], str)
    token_masks = -(random.random((2**MASK_BITS, len(kinds))) < settings.dropout).astype(np.int8)
    for share in np.array_split(harvest_order, count):
        sentences = random.permutation(np.concatenate([gold, share]))
        importance = np.where(sentences < len(gold), 1, settings.harvest_weight).astype(np.float32)
        hidden = (random.random((len(sentences), 1)) < settings.word_dropout) & (kinds == "word")
        hidden |= (random.random((len(sentences), 1)) < settings.document_dropout) & (kinds == "document")
        yield Visits(sentences, importance, -hidden.astype(np.int8), token_masks, int(random.integers(2**62)))
