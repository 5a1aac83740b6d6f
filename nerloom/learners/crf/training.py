"""Fitting a CRF: which sentences each epoch sees, what is hidden from them, and the weights that result."""

from collections.abc import Iterator
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from nerloom.base.arrays import Doubles, Floats
from nerloom.corpus.schemes import BEGIN, SINGLE, TagScheme
from nerloom.learners.base import Dense, Examples, Instances
from nerloom.learners.crf.emissions import read_only
from nerloom.learners.crf.gradient import MASK_BITS, Loss, Projections, Sparse, Transitions, Visits, run_epoch
from nerloom.learners.crf.lanes import aligned_zeros, padded
from nerloom.learners.crf.lattice import link_tables
from nerloom.learners.crf.settings import CrfSettings

_NEGLIGIBLE = 0.02
_USUAL_COLUMNS = 32
_FIRST_SQUARE = 0.001
"""Where AdaGrad's sums start, so that a tiny first gradient does not make a full step."""
_FEWEST_VISITS = 5000
"""A small corpus gets more epochs, until it has had this many updates."""
_MOST_EPOCHS_IF_SMALL = 100
_WORD_DROPOUT_IF_PARTIAL = 0.6
"""Those who miss a name tend to miss it every time, and its word alone would then be learnt as no name."""


class Weights(NamedTuple):
    """A fitted CRF. The columns of `features` and `dense` are as lattice.py describes."""

    features: Floats
    """A row a feature, then a row of zeros for unknown ones."""
    dense: Floats
    """A row for each block, offset and dimension, nested in that order."""
    transitions: Floats
    """(tag before, tag after), and minus infinity where that is illegal."""


class Trainer:
    """The weights in training, and AdaGrad's sums."""

    def __init__(
        self, examples: Examples, settings: CrfSettings, *, seed: int, negligible: float = _NEGLIGIBLE
    ) -> None:
        self._examples, self._settings, self._random = examples, settings, np.random.default_rng(seed)
        self._loss = Loss(float(settings.cost), float(settings.miss_cost), float(negligible))
        width = padded(max(len(examples.scheme) - 1, 1))
        rate = settings.rate * sqrt(_USUAL_COLUMNS / max(len(examples.instances.columns), 1))
        self.sparse = _new_sparse(examples.instances.feature_count, width, rate)
        self.dense = _new_projections(examples.instances, width, settings.dense_rate)
        self.transitions = _new_transitions(examples.scheme, rate)
        self._unknown = unknown_weights(examples, settings.unmarked)

    def epochs(self) -> Iterator[Visits]:
        """Each has all the gold and the next share of the harvest, which is no larger than the gold."""
        instances, settings, random = self._examples.instances, self._settings, self._random
        gold_tokens = len(instances) - self._examples.harvested
        gold = np.arange(np.searchsorted(instances.sentence_starts, gold_tokens))
        harvest = random.permutation(np.arange(len(gold), len(instances.sentence_starts) - 1))
        count = settings.harvest_passes
        if gold_tokens:
            count = max(
                settings.epochs,
                min(ceil(_FEWEST_VISITS / len(gold)), _MOST_EPOCHS_IF_SMALL),
                ceil(settings.harvest_passes * self._examples.harvested / gold_tokens),
            )
        is_partial = np.minimum.reduceat(self._examples.tags, instances.sentence_starts[:-1]) < 0
        word_dropout = np.maximum(settings.word_dropout, is_partial * _WORD_DROPOUT_IF_PARTIAL)
        kinds = np.array([column.kind for column in instances.columns], str)
        token_masks = -(random.random((2**MASK_BITS, len(kinds))) < settings.dropout).astype(np.int8)
        for share in np.array_split(np.tile(harvest, settings.harvest_passes), count):
            sentences = random.permutation(np.concatenate([gold, share]))
            importance = np.where(sentences < len(gold), 1, settings.harvest_weight).astype(np.float32)
            hidden = (random.random((len(sentences), 1)) < word_dropout[sentences, None]) & (kinds == "word")
            hidden |= (random.random((len(sentences), 1)) < settings.document_dropout) & (kinds == "document")
            yield Visits(
                sentences, importance, -hidden.astype(np.int8), token_masks, int(random.integers(2**62))
            )

    def run(self, visits: Visits) -> None:
        instances = self._examples.instances
        features, starts = read_only(instances.features), read_only(instances.sentence_starts)
        gold = read_only(self._examples.tags)
        # Numba cannot index an empty tuple.
        tables = tuple(
            map(read_only, [block.table for block in instances.dense] or [np.zeros((0, 0), np.int8)])
        )
        run_epoch(
            features,
            tables,
            starts,
            gold,
            visits,
            self.sparse,
            self.dense,
            self.transitions,
            self._loss,
            self._unknown,
        )

    def weights(self) -> Weights:
        """For tagging, which sees all features, not a share, and reads vectors at their own scale."""
        features, dense = aligned_zeros(*self.sparse.weights.shape), aligned_zeros(*self.dense.weights.shape)
        np.multiply(self.sparse.weights, 1 - self._settings.dropout, out=features)
        for number, _, first in self.dense.views:
            block = self._examples.instances.dense[number]
            rows = slice(first, first + block.table.shape[1])
            dense[rows] = self.dense.weights[rows] * (self.dense.scales[number] / block.scale)
        return Weights(features, dense, _transition_matrix(self.transitions, self._examples.scheme))


def unknown_weights(examples: Examples, unmarked: float) -> Doubles:
    """As masked.py describes. An entity that nobody marked weighs `unmarked`, which is paid at its start."""
    scheme = examples.scheme
    weights = np.ones((len(examples.open_labels), len(scheme)))
    if len(weights):
        starts = np.isin(scheme.prefix_of[1:], (BEGIN, SINGLE))
        weights[:, 1:] = examples.open_labels[:, scheme.label_of[1:]] * np.where(starts, unmarked, 1)
    return weights


def _new_sparse(feature_count: int, width: int, rate: float) -> Sparse:
    rows = feature_count + 1
    return Sparse(aligned_zeros(rows, width), np.full(rows, _FIRST_SQUARE, np.float32), rate)


def _new_projections(instances: Instances, width: int, rate: float) -> Projections:
    views, size = [], 0
    for number, block in enumerate(instances.dense):
        for offset in block.offsets:
            views.append((number, offset, size))
            size += block.table.shape[1]
    return Projections(
        views=np.array(views, np.int64).reshape(-1, 3),
        scales=np.array([1 / _typical_length(block) for block in instances.dense], np.float32),
        rows=np.array([block.rows for block in instances.dense], np.int32, ndmin=2),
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
    return Transitions(np.zeros(shape), np.full(shape, _FIRST_SQUARE), np.zeros(shape), links, rate)


def _transition_matrix(transitions: Transitions, scheme: TagScheme) -> Floats:
    matrix = np.full(scheme.allowed.shape, -np.inf, np.float32)
    in_use = np.arange(transitions.weights.shape[1]) < scheme.allowed.sum(axis=0)[:, None]
    matrix.T[scheme.allowed.T] = transitions.weights[in_use]
    return matrix
