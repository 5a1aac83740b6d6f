"""Learning word vectors from raw text."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from nerloom.corpus.parquet import load_documents
from nerloom.features.embedding import Embedding
from nerloom.features.table import TokenTable
from nerloom.features.vectors import VectorSettings
from nerloom.model.parts import makers_for, save_part
from nerloom.text.segment import segment
from storage.checkpoints import Checkpoint
from storage.steps import report_progress


def learn_embedding(
    folder: Path, shards: list[Checkpoint], language: str, settings: VectorSettings, seed: int
) -> list[str]:
    shards_read = count(1)

    def tables() -> Iterator[TokenTable]:
        for shard in shards:
            yield TokenTable(segment(load_documents(shard.path), language), makers_for(language))
            # The text is read three times, and the factorisation takes about as long as one reading more.
            report_progress(next(shards_read), 4 * len(shards))

    if embedding := Embedding.learn(tables, settings, seed):
        save_part(embedding, folder)
        return []
    return ["There is too little raw text to learn word vectors from."]
