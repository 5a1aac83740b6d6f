"""The CRF as a learner: fitting, tagging, explaining, saving."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from nerloom.base.arrays import Floats, Ints, Offsets
from nerloom.corpus.schemes import TagScheme
from nerloom.learners.base import Dense, Examples, Instances, Learner, Prediction
from nerloom.learners.crf.emissions import add_dense, read_only, score_features, weight_rows
from nerloom.learners.crf.lanes import aligned_zeros
from nerloom.learners.crf.lattice import best_masses, best_paths, best_paths_with_chances, link_tables
from nerloom.learners.crf.readings import Readings
from nerloom.learners.crf.settings import CrfSettings
from nerloom.learners.crf.training import Trainer, Weights
from nerloom.learners.evidence import Case, Claim, Narrator

_LIKELIER_THAN_NOT = 0.5
_CHUNK_TOKENS = 32_768
"""About how many tokens are scored at once, so that memory stays flat."""


class Contributions(NamedTuple):
    """What each feature adds to each tag's score, measured from O, whose own score is therefore 0.

    A path's score is the sum of both arrays at its tags, plus `CrfLearner.transitions` along it, from O
    before the sentence to O after it. Its probability is proportional to exp(score / temperature).
    """

    columns: Floats
    """(tokens, columns, tags)."""
    dense: Floats
    """(tokens, blocks, tags)."""


class CrfLearner(Learner):
    """A linear-chain conditional random field (Lafferty, McCallum and Pereira 2001)."""

    Settings = CrfSettings
    scheme_name = "BIOES"
    learns_unknown_tags = True

    def __init__(
        self,
        weights: Weights,
        scheme: TagScheme,
        temperature: float,
        row_of: Ints | None = None,
        min_confidence: float = 0.0,
    ) -> None:
        """`row_of` gives each feature's row of the weights; without it, each feature has its own."""
        if row_of is None:
            weights, row_of = _without_idle_rows(weights)
        self._row_of = read_only(row_of)
        self.scheme = scheme
        self.temperature, self.min_confidence = float(temperature), min_confidence
        self._weights = Weights(*map(read_only, weights))
        self._links = link_tables(weights.transitions / self.temperature, scheme)

    @classmethod
    def fit(cls, examples: Examples, settings: CrfSettings, *, seed: int = 0) -> Self:
        trainer = Trainer(examples, settings, seed=seed)
        for visits in trainer.epochs():
            trainer.run(visits)
        return cls(trainer.weights(), examples.scheme, settings.temperature, None, settings.min_confidence)

    @classmethod
    def wary(cls, settings: CrfSettings) -> CrfSettings:
        return replace(settings, min_confidence=max(settings.min_confidence, _LIKELIER_THAN_NOT))

    @property
    def transitions(self) -> Floats:
        """The score of (tag before, tag after), and minus infinity where that is illegal."""
        return self._weights.transitions

    def best_tags(self, instances: Instances) -> Ints:
        tags = np.empty(len(instances), np.int32)
        for rows, starts, scores in self._scored_chunks(instances):
            best_paths(scores, starts, self._links, 1 / self.temperature, tags[rows])
        return tags

    def predict(self, instances: Instances) -> Prediction:
        """The likeliest path, each of its tags' marginals, and the exact probability of each entity."""
        best = self._best_reading(instances)
        likely = best.span_confidence >= self.min_confidence
        return Prediction(best.tags, best.confidence, best.spans[likely], best.span_confidence[likely])

    def _best_reading(self, instances: Instances) -> Prediction:
        tags = np.empty(len(instances), np.int32)
        marginals, entity_so_far = np.empty(len(tags), np.float32), np.empty(len(tags), np.float32)
        for rows, starts, scores in self._scored_chunks(instances):
            outputs = tags[rows], marginals[rows], entity_so_far[rows]
            best_paths_with_chances(scores, starts, self._links, 1 / self.temperature, *outputs)
        spans = self.scheme.decode(tags, instances.sentence_starts)
        return Prediction(tags, marginals, spans, entity_so_far[spans[:, 1] - 1])

    def contributions(self, instances: Instances, tokens: Ints | slice = slice(None)) -> Contributions:
        """Each column's and each dense block's score for every tag, at the given rows."""
        weights = self._weights.features
        columns = weights[self._rows(instances.features[tokens])]
        dense = np.zeros((len(instances.dense), len(instances), weights.shape[1]), np.float32)
        for scores, (block, projection) in zip(dense, self._projections(instances), strict=True):
            _add_block(block, slice(None), projection, instances.sentence_starts, scores)
        parts = columns, dense[:, tokens].swapaxes(0, 1)
        return Contributions(*(np.insert(part[..., : len(self.scheme) - 1], 0, 0, axis=2) for part in parts))

    def cases(self, sentence: Instances, narrator: Narrator) -> Callable[[Claim], Case]:
        best, (_, _, scores) = np.empty(len(sentence), np.int32), next(self._scored_chunks(sentence))
        lattice = best_masses(scores, self._links, 1 / self.temperature, best)
        parts = np.concatenate(self.contributions(sentence), axis=1) / self.temperature
        readings = Readings(best, lattice, parts, self.transitions / self.temperature, self.scheme, narrator)
        reading = self._best_reading(sentence)
        chances = dict(zip(map(Claim._make, reading.spans.tolist()), reading.span_confidence, strict=True))

        def case(claim: Claim) -> Case:
            own = readings.case(claim)
            if (chance := chances.get(claim, 1)) >= self.min_confidence:
                return own
            doubt = f"It is only {chance:.0%} likely, and an entity must reach {self.min_confidence:.0%}."
            return own._replace(reason=f"{doubt} {own.reason}")

        return case

    def save(self, folder: Path) -> None:
        settings = {"temperature": self.temperature, "min_confidence": self.min_confidence}
        (folder / "crf.json").write_text(json.dumps(settings), encoding="utf-8")
        for name, array in (*self._weights._asdict().items(), ("rows", self._row_of)):
            np.save(folder / f"crf-{name}.npy", array)

    @classmethod
    def load(cls, folder: Path, scheme: TagScheme) -> Self:
        weights = Weights(*(np.load(folder / f"crf-{name}.npy", mmap_mode="r") for name in Weights._fields))
        if len(weights.transitions) != len(scheme):
            raise ValueError(f"{folder} holds a CRF of {len(weights.transitions)} tags, not {len(scheme)}.")
        settings = json.loads((folder / "crf.json").read_bytes())
        return cls(weights, scheme, row_of=np.load(folder / "crf-rows.npy"), **settings)

    def _rows(self, features: Ints) -> Ints:
        rows = np.empty(features.shape, np.int32)
        weight_rows(read_only(features).ravel(), self._row_of, rows.ravel())
        return rows

    def _scored_chunks(self, instances: Instances) -> Iterator[tuple[slice, Offsets, Floats]]:
        """Runs of whole sentences: their rows, their own sentence starts, and their scores."""
        weights, projections = self._weights.features, self._projections(instances)
        for rows, starts in _chunks(instances.sentence_starts):
            features = read_only(instances.features[rows])
            scores = np.empty((len(features), weights.shape[1]), np.float32)
            score_features(features, self._row_of, weights, scores)
            for block, projection in projections:
                _add_block(block, rows, projection, starts, scores)
            yield rows, starts, scores

    def _projections(self, instances: Instances) -> list[tuple[Dense, Floats]]:
        """Each dense block with its weights. Kernels check no bounds, so the sizes are checked here."""
        weights, pairs, size = self._weights.dense, [], 0
        for block in instances.dense:
            first, size = size, size + len(block.offsets) * block.table.shape[1]
            pairs.append((block, weights[first:size]))
        if size != len(weights):
            raise ValueError(f"The CRF was fitted on {len(weights)} dense columns, but got {size}.")
        return pairs


def _without_idle_rows(weights: Weights) -> tuple[Weights, Ints]:
    """Most features only ever stand at tokens that were easy already, and never get a weight."""
    kept = np.count_nonzero(weights.features, axis=1) > 0
    kept[-1] = True
    features = aligned_zeros(int(kept.sum()), weights.features.shape[1])
    np.compress(kept, weights.features, axis=0, out=features)
    row_of = np.where(kept, np.cumsum(kept) - 1, len(features) - 1).astype(np.int32)
    return weights._replace(features=features), row_of


def _add_block(block: Dense, rows: slice, projection: Floats, starts: Offsets, scores: Floats) -> None:
    table, offsets = read_only(block.table), np.array(block.offsets, np.int64)
    add_dense(table, float(block.scale), read_only(block.rows[rows]), offsets, projection, starts, scores)


def _chunks(starts: Offsets) -> Iterator[tuple[slice, Offsets]]:
    cuts = [0, len(starts) - 1]
    if starts[-1] > _CHUNK_TOKENS:
        cuts[:1] = np.searchsorted(starts, range(0, starts[-1], _CHUNK_TOKENS)).tolist()
    for first, last in pairwise(cuts):
        yield slice(starts[first], starts[last]), starts[first : last + 1] - starts[first]
