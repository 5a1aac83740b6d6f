"""From token tables and their entities to what a learner takes."""

from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from nerloom.base.arrays import Bools, Ints, offsets_of, select_groups
from nerloom.features.catalogue import family_of, kind_of, reads_no_system
from nerloom.features.table import TokenTable
from nerloom.features.templates import position
from nerloom.features.vocabulary import Vocabulary
from nerloom.learners.base import UNSEEN, Column, Dense, Examples, Instances
from nerloom.system.spec import SystemSpec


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
            if family_of(column).dense:
                self._dense[column] = (*self._dense.get(column, ()), offset)
            else:
                sparse.append(template)
        self.vocabulary = Vocabulary(sparse, shared=len(list(takewhile(reads_no_system, sparse))))
        self._columns = tuple(Column(position(template), kind_of(template)) for template in sparse)
        self.templates = (*sparse, *(((column, 0),) for column in self._dense))
        """One for each column of the instances, and then one for each dense block."""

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
        rows: Bools | slice = slice(None)
        if labelled.sentences is not None:
            rows, _ = select_groups(starts, labelled.sentences)
        if labelled.tokens is None:
            return Examples(instances, tags[rows], self._scheme)
        one_row_each = replace(instances, sentence_starts=np.arange(len(instances) + 1))
        return Examples(one_row_each.sentences(labelled.tokens[rows]), tags[labelled.tokens], self._scheme)


def gold_then_harvest(pieces: list[Examples]) -> Examples:
    """The pieces as one. The first is gold, and the last has seen the whole vocabulary."""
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
    """The blocks' rows in turn. A table that they share, as word vectors do, is kept once."""
    tables, rows = [blocks[0].table], []
    for block in blocks:
        if block.scale != blocks[0].scale:
            raise ValueError(f"One dense column has the scales {blocks[0].scale} and {block.scale}.")
        if block.table is not tables[-1] and not np.array_equal(block.table, tables[-1]):
            tables.append(block.table)
        rows.append(np.where(block.rows == UNSEEN, UNSEEN, block.rows + sum(map(len, tables[:-1]))))
    table = np.concatenate(tables) if len(tables) > 1 else tables[0]
    return replace(blocks[0], table=table, rows=np.concatenate(rows))
