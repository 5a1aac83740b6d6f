"""A system: feature templates, a vocabulary and a fitted learner, which together tag a token table."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

import numpy as np

from nerloom.arrays import Bools, Ints, Keys, offsets_of, select_groups
from nerloom.corpus.schemes import TagScheme
from nerloom.features import mentions
from nerloom.features.catalogue import DENSE_FAMILIES, kind_of, reads_no_system
from nerloom.features.table import Columns, Derived, Part, TokenTable
from nerloom.features.templates import Template, columns_of, family, position
from nerloom.features.vocabulary import Vocabulary
from nerloom.learners import learner_class
from nerloom.learners.base import Column, Dense, Examples, Instances, Learner, Prediction


@dataclass(frozen=True)
class SystemSpec:
    """All that training needs to know of a system."""

    name: str
    learner: str
    settings: dict[str, Any]
    templates: tuple[Template, ...]
    labels: tuple[str, ...]
    seed: int = 0

    @cached_property
    def scheme(self) -> TagScheme:
        return TagScheme(learner_class(self.learner).scheme_name, self.labels)

    @property
    def needs(self) -> list[str]:
        return columns_of(self.templates)

    @property
    def tag_column(self) -> str:
        return f"tag:{self.name}"

    @property
    def mentions(self) -> Derived:
        """The columns that follow from `tag_column`, for the systems that build on this one."""
        return Derived([f"{name}:{self.name}" for name in mentions.FAMILIES], self._mention_columns)

    def within(self, window: int | None) -> Self:
        if window is None:
            return self
        return replace(
            self, templates=tuple(each for each in self.templates if abs(position(each)) <= window)
        )

    def tuned(self, choice: dict[str, Any]) -> Self:
        """With the settings that tuning chose, among which may be the window."""
        settings = {name: value for name, value in choice.items() if name != "window"}
        return replace(self, settings=self.settings | settings).within(choice.get("window"))

    def _mention_columns(self, table: TokenTable) -> Columns:
        spans = self.scheme.decode(table[self.tag_column].astype(np.int32) - 1, table.tokens.sentence_starts)
        return mentions.mention_columns(table, spans, len(self.labels), self.name)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        templates = tuple(tuple((name, offset) for name, offset in each) for each in values["templates"])
        return replace(cls(**values), templates=templates, labels=tuple(values["labels"]))


@dataclass(frozen=True)
class Labelled:
    """A table with its entities as rows of (first token, end token, label), and which of it to learn from."""

    table: TokenTable
    spans: Ints
    sentences: Bools | None = None
    tokens: Bools | None = None
    """For learners that judge each row alone: the tokens to keep, all within the chosen sentences."""


class InstanceMaker:
    """Turns token tables into a learner's instances."""

    def __init__(self, spec: SystemSpec) -> None:
        self._scheme = spec.scheme
        self._dense: dict[str, tuple[int, ...]] = {}
        sparse = []
        for template in spec.templates:
            column, offset = template[0]
            if family(column) in DENSE_FAMILIES:
                self._dense[column] = (*self._dense.get(column, ()), offset)
            else:
                sparse.append(template)
        self.vocabulary = Vocabulary(sparse, shared=len(list(takewhile(reads_no_system, sparse))))
        self._columns = tuple(Column(position(template), kind_of(template)) for template in sparse)

    def instances(
        self, table: TokenTable, sentences: Bools | None = None, *, learn: bool = False
    ) -> Instances:
        features = self.vocabulary.encode(table, sentences, learn=learn)
        starts = table.tokens.sentence_starts
        dense = [replace(table.dense(column), offsets=offsets) for column, offsets in self._dense.items()]
        if sentences is not None:
            rows, starts = select_groups(starts, sentences)
            dense = [replace(block, rows=block.rows[rows]) for block in dense]
        return Instances(features, self.vocabulary.size, self._columns, starts, tuple(dense))

    def examples(self, labelled: Labelled, *, learn: bool = True) -> Examples:
        instances = self.instances(labelled.table, labelled.sentences, learn=learn)
        starts = labelled.table.tokens.sentence_starts
        tags = self._scheme.encode(labelled.spans, starts)
        rows: Any = (
            slice(None) if labelled.sentences is None else select_groups(starts, labelled.sentences)[0]
        )
        if labelled.tokens is None:
            return Examples(instances, tags[rows], self._scheme)
        one_row_each = replace(instances, sentence_starts=np.arange(len(instances) + 1))
        return Examples(one_row_each.sentences(labelled.tokens[rows]), tags[labelled.tokens], self._scheme)


class System(Part):
    def __init__(self, spec: SystemSpec, maker: InstanceMaker, learner: Learner) -> None:
        self.spec = spec
        self.maker = maker
        self.learner = learner
        self._mentions = spec.mentions
        self.columns = [spec.tag_column, *self._mentions.columns]
        self.needs = spec.needs

    @classmethod
    def fit(cls, spec: SystemSpec, gold: Labelled, harvest: Iterable[Labelled] = ()) -> Self:
        maker = InstanceMaker(spec)
        examples = _gold_then_harvest([maker.examples(gold), *map(maker.examples, harvest)])
        learner = learner_class(spec.learner)
        return cls(spec, maker, learner.fit(examples, learner.Settings(**spec.settings), seed=spec.seed))

    def predict(self, table: TokenTable, sentences: Bools | None = None) -> Prediction:
        return self.learner.predict(self.maker.instances(table, sentences))

    def best_tags(self, table: TokenTable, sentences: Bools | None = None) -> Ints:
        return self.learner.best_tags(self.maker.instances(table, sentences))

    def compute(self, table: TokenTable, column: str) -> Columns:
        if column == self.spec.tag_column:
            return {column: tag_keys(self.best_tags(table))}
        return self._mentions.compute(table, column)

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / "learner").mkdir()
        self.learner.save(folder / "learner")
        return {"spec": asdict(self.spec), "vocabulary": self.maker.vocabulary.save(folder)}

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        spec = SystemSpec.from_json(details["spec"])
        learner = learner_class(spec.learner).load(folder / "learner", spec.scheme)
        maker = InstanceMaker(spec)
        maker.vocabulary.load(folder, details["vocabulary"])
        return cls(spec, maker, learner)


def tag_keys(tags: Ints) -> Keys:
    """Tags as a column, in which 0 would mean MISSING."""
    return (tags + 1).astype(np.uint64)


def _gold_then_harvest(pieces: list[Examples]) -> Examples:
    gold = pieces[0]
    if len(pieces) == 1:
        return gold
    blocks = [piece.instances for piece in pieces]
    instances = replace(
        blocks[-1],
        features=np.concatenate([block.features for block in blocks]),
        sentence_starts=offsets_of(np.concatenate([np.diff(block.sentence_starts) for block in blocks])),
        dense=tuple(map(_stacked, zip(*(block.dense for block in blocks), strict=True))),
    )
    tags = np.concatenate([piece.tags for piece in pieces])
    return Examples(instances, tags, gold.scheme, harvested=len(tags) - len(gold.tags))


def _stacked(blocks: tuple[Dense, ...]) -> Dense:
    """The blocks' rows in turn. They share one table, since only word vectors reach a harvest's student."""
    return replace(blocks[0], rows=np.concatenate([block.rows for block in blocks]))
