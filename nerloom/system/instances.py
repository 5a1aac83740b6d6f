"""From token tables and their entities to what a learner takes."""

from dataclasses import replace
from itertools import takewhile

import numpy as np

from nerloom.base.arrays import Bools, Ints, offsets_of, select_groups
from nerloom.features.catalogue import family_of, kind_of, reads_no_system
from nerloom.features.table import TokenTable
from nerloom.features.templates import position
from nerloom.features.vocabulary import Vocabulary
from nerloom.learners.base import UNSEEN, Column, Dense, Examples, Instances
from nerloom.system.labelled import Labelled
from nerloom.system.spec import SystemSpec


class InstanceMaker:
    """Turns token tables into a learner's instances."""

    def __init__(self, spec: SystemSpec) -> None:
        self._scheme, self._layers = spec.scheme, spec.nesting.layers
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
        """With the tags of the outermost entities."""
        return self.layers(labelled, learn=learn)[0]

    def layers(self, labelled: Labelled, *, learn: bool = True) -> list[Examples]:
        """The same instances with each layer's tags."""
        instances = self.instances(labelled.table, labelled.sentences, learn=learn)
        tokens = labelled.table.tokens
        rows: Bools | slice = slice(None)
        if labelled.sentences is not None:
            rows, _ = select_groups(tokens.sentence_starts, labelled.sentences)
        if labelled.tokens is not None:
            one_row_each = replace(instances, sentence_starts=np.arange(len(instances) + 1))
            instances, rows = one_row_each.sentences(labelled.tokens[rows]), labelled.tokens
        kinds, unmarked = np.zeros((0, len(self._scheme.labels)), np.bool_), np.zeros(len(tokens), np.int32)
        if labelled.open_labels is not None:
            kinds, kind_of_document = np.unique(labelled.open_labels, axis=0, return_inverse=True)
            unmarked[:] = np.where(kinds.any(axis=1)[kind_of_document], -1 - kind_of_document, 0)[
                tokens.document_of
            ]
        layers = (
            self._scheme.encode(labelled.layer(at), tokens.sentence_starts) for at in range(self._layers)
        )
        return [
            Examples(instances, np.where(tags, tags, unmarked)[rows], self._scheme, 0, kinds)
            for tags in layers
        ]


def gold_then_harvest(pieces: list[list[Examples]]) -> list[Examples]:
    """For each layer, the pieces as one. The first is gold, and the last has seen the whole vocabulary."""
    if len(pieces) == 1:
        return pieces[0]
    blocks = [layers[0].instances for layers in pieces]
    instances = replace(
        blocks[-1],
        features=np.concatenate([block.features for block in blocks]),
        sentence_starts=offsets_of(np.concatenate([np.diff(block.sentence_starts) for block in blocks])),
        dense=tuple(map(_stacked, zip(*(block.dense for block in blocks), strict=True))),
    )
    kinds = [layers[0].open_labels for layers in pieces]
    earlier_kinds = offsets_of(list(map(len, kinds)))[:-1].tolist()
    joined = Examples(
        instances,
        np.empty(0, np.int32),
        pieces[0][0].scheme,
        len(instances) - len(blocks[0]),
        np.concatenate(kinds),
    )

    def tags(layer: tuple[Examples, ...]) -> Ints:
        own = zip(layer, earlier_kinds, strict=True)
        return np.concatenate([np.where(each.tags < 0, each.tags - kinds, each.tags) for each, kinds in own])

    return [replace(joined, tags=tags(layer)) for layer in zip(*pieces, strict=True)]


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
