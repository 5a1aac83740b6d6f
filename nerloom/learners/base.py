"""What every learner takes, returns and must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, Floats, Ints, Offsets, select_groups
from nerloom.corpus.schemes import SchemeName, TagScheme
from nerloom.learners.evidence import Case, Claim, Narrator

UNSEEN = -1


class Column(NamedTuple):
    """What a learner may know of one column of the feature matrix."""

    position: int = 0
    """The offset, furthest from the focus token, that the column reads."""
    kind: Literal["word", "document", "other"] = "other"
    """Whether it names a word outright, or needs the rest of the document; learners may drop either."""


@dataclass(frozen=True)
class Dense:
    """A vector for each token, `table[rows[token]] * scale`, read at `offsets` within the sentence."""

    table: NDArray[np.int8]
    scale: float
    rows: Ints
    """UNSEEN stands for a vector of zeros."""
    offsets: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Instances:
    """One row for each token. A feature is a (column, value) pair, numbered from 0 across all columns."""

    features: Ints
    """(tokens, columns), C-contiguous. UNSEEN, or a number that a learner was not fitted on, is unknown."""
    feature_count: int
    columns: tuple[Column, ...]
    sentence_starts: Offsets
    dense: tuple[Dense, ...] = ()

    def __len__(self) -> int:
        return len(self.features)

    def sentences(self, chosen: Bools) -> Self:
        """The rows of the chosen sentences."""
        rows, starts = select_groups(self.sentence_starts, chosen)
        dense = tuple(replace(block, rows=block.rows[rows]) for block in self.dense)
        return replace(self, features=self.features[rows], sentence_starts=starts, dense=dense)

    def excerpt(self, first: int, end: int) -> Self:
        """The rows from `first` to `end`, as one sentence."""
        dense = tuple(replace(block, rows=block.rows[first:end]) for block in self.dense)
        starts = np.array([0, end - first])
        return replace(self, features=self.features[first:end], sentence_starts=starts, dense=dense)

    def within(self, window: int) -> Self:
        """The columns that read no further than `window` tokens from the focus."""
        near = [number for number, column in enumerate(self.columns) if abs(column.position) <= window]
        columns = tuple(self.columns[number] for number in near)
        return replace(self, features=np.take(self.features, near, axis=1), columns=columns)


@dataclass(frozen=True)
class Examples:
    """Instances with their tags: gold rows first, then any that were harvested."""

    instances: Instances
    tags: Ints
    scheme: TagScheme
    harvested: int = 0
    """How many rows at the end were labelled by a model."""
    open_labels: Bools = field(default_factory=lambda: np.zeros((0, 0), np.bool_))
    """(kinds, labels). The tag -1 - k says that a token is O, or part of a name with a label of row k."""

    def sentences(self, chosen: Bools) -> Self:
        """The rows of the chosen sentences."""
        rows, _ = select_groups(self.instances.sentence_starts, chosen)
        harvested = int(np.count_nonzero(rows[len(rows) - self.harvested :]))
        return replace(
            self, instances=self.instances.sentences(chosen), tags=self.tags[rows], harvested=harvested
        )

    def known(self) -> Self:
        """Without the tokens whose tag is unknown. Each run of the others is a sentence."""
        is_known = self.tags >= 0
        if is_known.all():
            return self
        starts = np.union1d(self.instances.sentence_starts, np.flatnonzero(np.diff(is_known)) + 1)
        runs = replace(self, instances=replace(self.instances, sentence_starts=starts))
        return runs.sentences(is_known[starts[:-1]])


@dataclass(frozen=True)
class Prediction:
    """Tags, the entities that they spell, and how sure the learner is of each, from 0 to 1."""

    tags: Ints
    confidence: Floats
    spans: Ints
    """Rows of (first token, end token, label)."""
    span_confidence: Floats
    inner: tuple[Prediction, ...] = ()
    """A nested model's further layers."""

    @classmethod
    def from_tags(cls, tags: Ints, confidence: Floats, scheme: TagScheme, sentence_starts: Offsets) -> Self:
        """For learners that judge token by token: an entity is as sure as its least sure token."""
        spans = scheme.decode(tags, sentence_starts)
        least = np.minimum.reduceat(np.append(confidence, np.float32(1)), spans[:, :2].ravel())[::2]
        return cls(tags, confidence, spans, least)

    @classmethod
    def merged(cls, pieces: Sequence[Prediction], rows: Sequence[Bools]) -> Self:
        """Each piece is for its mask of `rows`. The masks hold whole sentences, and together every row."""
        tags, confidence = np.empty(len(rows[0]), np.int32), np.empty(len(rows[0]), np.float32)
        moved = [piece.spans.copy() for piece in pieces]
        for piece, own, spans in zip(pieces, rows, moved, strict=True):
            tags[own], confidence[own] = piece.tags, piece.confidence
            spans[:, :2] += (np.flatnonzero(own)[spans[:, 0]] - spans[:, 0])[:, None]
        spans, sure = np.concatenate(moved), np.concatenate([piece.span_confidence for piece in pieces])
        order = np.argsort(spans[:, 0])
        inner = (cls.merged(layer, rows) for layer in zip(*(piece.inner for piece in pieces), strict=True))
        return cls(tags, confidence, spans[order], sure[order], tuple(inner))


@dataclass(frozen=True)
class Thresholds:
    """For harvesting. Each learner reads those that its `assess` has a measure for."""

    max_entropy: float
    min_distance: float
    min_confidence: float


class Learner(ABC):
    """A fitted tagger of instances. The same input and seed give the same one at any thread count."""

    Settings: ClassVar[type]
    """A frozen dataclass with a default for every field, which raises ValueError for a bad value."""
    scheme_name: ClassVar[SchemeName]
    reads_sequences: ClassVar[bool] = True
    """False if each row is judged alone, so that it can learn from single harvested tokens."""
    learns_unknown_tags: ClassVar[bool] = False
    """False if the tokens whose tag is only partly known must be left out."""
    quotes_training_text: ClassVar[bool] = False
    """Whether its evidence is training examples, whose text its model must then carry."""

    @classmethod
    @abstractmethod
    def fit(cls, examples: Examples, settings: Any, *, seed: int = 0) -> Self: ...

    @abstractmethod
    def predict(self, instances: Instances) -> Prediction:
        """Safe to call from several threads at once."""

    @abstractmethod
    def cases(self, sentence: Instances, narrator: Narrator) -> Callable[[Claim], Case]:
        """What gives its case for or against an entity in one sentence, from the numbers that it tags by.

        The work for a claim must not grow with the sentence, so do the rest here, once.
        """

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write JSON and npy files into an existing folder, the same bytes for the same model."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, scheme: TagScheme) -> Self: ...

    @classmethod
    def wary(cls, settings: Any) -> Any:
        """The settings for an inner layer, which should add only the entities that it is sure of."""
        return settings

    def best_tags(self, instances: Instances) -> Ints:
        """The tags of `predict`, for callers that need no confidence; a learner may find them faster."""
        return self.predict(instances).tags

    def assess(self, instances: Instances) -> dict[str, NDArray[Any]]:
        """For harvesting, a value a row: `tag`, `confidence`, and any other measure of trust."""
        prediction = self.predict(instances)
        return {"tag": prediction.tags, "confidence": prediction.confidence}

    @classmethod
    def sure_and_new(cls, assessment: Mapping[str, NDArray[Any]], limits: Thresholds) -> tuple[Bools, Bools]:
        """Its harvest rule: for each row of `assess`, whether it is sure, and whether the row is news."""
        sure = assessment["confidence"] >= limits.min_confidence
        return sure, np.ones_like(sure)

    @classmethod
    def try_settings(
        cls, examples: Examples, held_out: Instances, candidates: Sequence[Any], *, seed: int = 0
    ) -> Iterator[Ints]:
        """The held-out tags under each candidate, in order; a learner may share work between them."""
        for settings in candidates:
            yield cls.fit(examples, settings, seed=seed).best_tags(held_out)
