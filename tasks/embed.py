"""embed: word vectors and clusters from the raw text, and the states of a pretrained encoder."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from nerloom.corpus.parquet import load_documents
from nerloom.features.catalogue import FROM_RAW_TEXT
from nerloom.features.embedding import Embedding
from nerloom.features.encoder.settings import COLUMN
from nerloom.features.table import TokenTable
from nerloom.features.vectors import VectorSettings
from nerloom.model.parts import save_part, sources_for
from nerloom.text.segment import segment
from storage.checkpoints import Checkpoint
from tasks.encode import encode_splits
from tasks.plan import Plan
from tasks.run import Outputs, Run, Step, report_progress


def embed(run: Run, done: Outputs) -> Outputs:
    plan = Plan(run, done)
    return _word_vectors(run, plan) | (encode_splits(run, plan) if COLUMN in plan.wanted else {})


def _word_vectors(run: Run, plan: Plan) -> Outputs:
    if not plan.raw_shards or plan.wanted.isdisjoint(FROM_RAW_TEXT):
        return {}
    step = Step(
        "embed/vectors",
        learn_embedding,
        shards=[shard for shard, _ in plan.raw_shards],
        language=plan.language,
        settings=VectorSettings(**plan.config.embed.vectors),
        seed=plan.config.seed,
    )
    return run.named_steps([step])


def learn_embedding(
    folder: Path, shards: list[Checkpoint], language: str, settings: VectorSettings, seed: int
) -> list[str]:
    shards_read = count(1)

    def tables() -> Iterator[TokenTable]:
        for shard in shards:
            yield TokenTable(segment(load_documents(shard.path), language), sources_for(language))
            # The text is read three times, and the factorisation takes about as long as one reading more.
            report_progress(next(shards_read), 4 * len(shards))

    if embedding := Embedding.learn(tables, settings, seed):
        save_part(embedding, folder)
        return []
    return ["There is too little raw text to learn word vectors from."]
