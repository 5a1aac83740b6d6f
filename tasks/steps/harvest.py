"""Labelling a shard of raw text, and choosing what to keep of it."""

import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nerloom.corpus.parquet import load_documents
from nerloom.features.catalogue import made_in
from nerloom.features.encoder.part import Encoder
from nerloom.features.encoder.passages import EncoderInput
from nerloom.features.encoder.settings import COLUMN
from nerloom.features.table import ColumnMaker, TokenTable
from nerloom.features.table_files import load_sentence_starts, save_columns, save_tokens
from nerloom.features.templates import family
from nerloom.learners import learner_class
from nerloom.learners.base import Thresholds
from nerloom.model.model import Deployment, Model
from nerloom.model.parts import load_part, makers_for
from nerloom.model.routes import assessed
from nerloom.system import Labelled
from nerloom.system.harvesting import worth_keeping
from nerloom.text.segment import segment
from storage.checkpoints import Checkpoint
from storage.steps import report_progress
from tasks.steps.encoder_states import read_states

_ASSESSMENT = "assessment.parquet"
_COSTLY = made_in("segment", "train")


@dataclass(frozen=True)
class RawShard:
    documents: Checkpoint
    most_tokens: int
    language: str

    @property
    def name(self) -> str:
        return f"shard-{self.documents.digest[:12]}"

    def open(self, *parts: ColumnMaker) -> TokenTable:
        documents = load_documents(self.documents.path)
        tokens = segment(documents, self.language)
        if len(tokens) > self.most_tokens:
            starts = tokens.sentence_starts[tokens.document_starts]
            tokens = segment(documents[: starts.searchsorted(self.most_tokens)], self.language)
        return TokenTable(tokens, makers_for(self.language, parts))


def cut_raw_passages(folder: Path, shard: RawShard) -> None:
    EncoderInput.of(shard.open(), shard.language).save(folder)


def label_shard(
    folder: Path, shard: RawShard, parts: list[Checkpoint], deployment: Deployment, states: list[Checkpoint]
) -> None:
    loaded = _teacher_parts(tuple(part.path for part in parts))
    table, teacher = shard.open(*loaded), loaded[-1]
    tokens = table.tokens
    if states:
        encoder = next(part for part in loaded if isinstance(part, Encoder))
        table.made[COLUMN] = encoder.standardised(EncoderInput.of(table, shard.language), read_states(states))
    assessment = assessed(table, Model(loaded, deployment).shares(table))
    save_tokens(tokens, folder)
    save_columns(table, [column for column in sorted(table.made) if family(column) in _COSTLY], folder)
    layers = [assessment.pop(name) for name in list(assessment) if name.startswith("tag")]
    outer, *inner = (teacher.spec.scheme.decode(tags, tokens.sentence_starts) for tags in layers)
    Labelled(table, outer, inner=tuple(inner)).save(folder)
    pl.DataFrame(assessment).write_parquet(folder / _ASSESSMENT)


@lru_cache(maxsize=1)
def _teacher_parts(folders: tuple[Path, ...]) -> list[Any]:
    """Loaded once for all shards. The folders are named by their content, so this cannot go stale."""
    return list(map(load_part, folders))


def choose(
    folder: Path,
    shards: list[Checkpoint],
    thresholds: Thresholds,
    teacher: str,
    whole_sentences: bool,
    student: str,
) -> list[str]:
    kept = total = 0
    for number, shard in enumerate(shards):
        assessment = {
            column.name: column.to_numpy() for column in pl.read_parquet(shard.path / _ASSESSMENT, glob=False)
        }
        keep = worth_keeping(
            learner_class(teacher),
            assessment,
            load_sentence_starts(shard.path),
            thresholds,
            whole_sentences=whole_sentences,
        )
        np.save(folder / f"{number}.npy", keep)
        kept, total = kept + int(keep.sum()), total + len(keep)
        report_progress(number + 1, len(shards))
    (folder / "harvest.json").write_text(json.dumps({"kept": kept, "tokens": total, **asdict(thresholds)}))
    return [f"Harvested {kept:,} of {total:,} raw tokens ({kept / total:.1%}) for {student}."]
