"""Cutting documents into tokens, and learning a corpus's own columns."""

from pathlib import Path

import numpy as np

from nerloom.base.arrays import Ints
from nerloom.corpus.parquet import load_documents
from nerloom.features.table import TokenTable
from nerloom.features.table_files import save_columns, save_tokens
from nerloom.features.templates import Template
from nerloom.model.parts import load_part, makers_for, save_part
from nerloom.system import Labelled
from nerloom.system.corpus_column import CorpusColumn
from nerloom.text import segment as segmenter
from storage.checkpoints import Checkpoint


def learn_column(
    folder: Path,
    documents: Checkpoint,
    language: str,
    parts: list[Checkpoint],
    name: str,
    templates: tuple[Template, ...],
) -> None:
    save_part(CorpusColumn.learn(_table(documents, language, parts, training=True), name, templates), folder)


def segment_split(
    folder: Path,
    documents: Checkpoint,
    language: str,
    parts: list[Checkpoint],
    columns: list[str],
    labels: tuple[str, ...] | None,
    layers: int,
) -> list[str]:
    """Only the training split has `labels`: the others are cut up as any text would be, blind to theirs."""
    table = _table(documents, language, parts, training=labels is not None)
    save_tokens(table.tokens, folder)
    save_columns(table, columns, folder)
    if labels is None:
        return []
    (gold := Labelled.of(table, table.documents, labels, layers)).save(folder)
    if cut := _inside_tokens(table, spans := gold.spans, language):
        return [
            f"{cut:,} of {len(spans):,} training entities start or end inside a token, where tagging cannot."
        ]
    return []


def _inside_tokens(table: TokenTable, spans: Ints, language: str) -> int:
    blind, tokens = segmenter.segment(table.documents, language), table.tokens
    fits = np.isin(tokens.starts[spans[:, 0]], blind.starts) & np.isin(
        tokens.ends[spans[:, 1] - 1], blind.ends
    )
    return int(np.count_nonzero(~fits))


def _table(stored: Checkpoint, language: str, parts: list[Checkpoint], *, training: bool) -> TokenTable:
    documents = load_documents(stored.path)
    tokens = segmenter.segment(documents, language, honour_entities=training)
    return TokenTable(tokens, makers_for(language, [load_part(part.path) for part in parts]), documents)
