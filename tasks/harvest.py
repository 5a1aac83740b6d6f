"""harvest: teachers label the raw text a shard at a time, and what they are sure of is kept."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nerloom.corpus.parquet import load_documents
from nerloom.features.catalogue import PARTS_OF_SPEECH
from nerloom.features.encoder.part import Encoder
from nerloom.features.encoder.passages import EncoderInput
from nerloom.features.encoder.settings import COLUMN
from nerloom.features.table import Source, TokenTable
from nerloom.features.table_files import load_sentence_starts, save_columns, save_tokens
from nerloom.features.templates import family
from nerloom.learners import learner_class
from nerloom.model.parts import load_part, sources_for
from nerloom.system.harvesting import Thresholds, worth_keeping
from nerloom.text.segment import segment
from storage.checkpoints import Checkpoint
from tasks.encode import ENCODER, WEIGHTS, stored_states
from tasks.encode_shard import read_states
from tasks.plan import Plan
from tasks.run import Outputs, Run, Step, report_progress
from tasks.tables import SPANS

_ASSESSMENT = "assessment.parquet"
_COSTLY = (*PARTS_OF_SPEECH, "tag", "confidence")


@dataclass(frozen=True)
class RawShard:
    documents: Checkpoint
    most_tokens: int
    language: str

    @property
    def name(self) -> str:
        return f"shard-{self.documents.digest[:12]}"

    def open(self, *parts: Source) -> TokenTable:
        documents = load_documents(self.documents.path)
        tokens = segment(documents, self.language)
        if len(tokens) > self.most_tokens:
            starts = tokens.sentence_starts[tokens.document_starts]
            tokens = segment(documents[: starts.searchsorted(self.most_tokens)], self.language)
        return TokenTable(tokens, sources_for(self.language, parts))


def harvest(run: Run, done: Outputs) -> Outputs:
    """Labelling and choosing are separate steps, so a new threshold costs no new labelling."""
    plan = Plan(run, done)
    students = {name: each for name, each in plan.systems.items() if each.harvest_from}
    settings = plan.config.harvest
    thresholds = Thresholds(settings.max_entropy, settings.min_distance, settings.min_confidence)
    made: Outputs = {}
    for teacher in dict.fromkeys(each.harvest_from for each in students.values() if each.harvest_from):
        made |= run.named_steps(_label_steps(run, plan, teacher), spread=True)
    choices = [
        Step(
            f"harvest/for-{name}",
            choose,
            shards=labelled_shards(made, str(student.harvest_from)),
            thresholds=thresholds,
            whole_sentences=learner_class(student.learner).reads_sequences,
            student=name,
        )
        for name, student in students.items()
    ]
    return made | run.named_steps(choices)


def labelled_shards(made: Outputs, teacher: str) -> list[Checkpoint]:
    return [made[name] for name in sorted(made) if name.startswith(f"harvest/{teacher}/")]


def _within_cap(shards: list[tuple[Checkpoint, int]], cap: int) -> Iterator[tuple[Checkpoint, int]]:
    """Shards in the order of their digests, which samples all the files and moves little as text is added."""
    for _, (shard, size) in sorted({shard.digest: (shard, size) for shard, size in shards}.items()):
        if cap > 0:
            yield shard, min(size, cap)
        cap -= size


def _label_steps(run: Run, plan: Plan, teacher: str) -> list[Step]:
    """Encoder states are stored apart from the labels, so that new gold data encodes no raw text again."""
    parts = plan.parts_of(teacher)
    shards = [
        RawShard(shard, most, plan.language)
        for shard, most in _within_cap(plan.raw_shards, plan.config.harvest.max_words)
    ]
    states: list[list[Checkpoint]] = [[] for _ in shards]
    if ENCODER in parts:
        cuts = run.steps(
            Step(f"harvest/passages-{each.name}", cut_raw_passages, shard=each) for each in shards
        )
        states = stored_states(run, plan.done[WEIGHTS], cuts)
    return [
        Step(f"harvest/{teacher}/{each.name}", label, shard=each, parts=list(parts.values()), states=own)
        for each, own in zip(shards, states, strict=True)
    ]


def cut_raw_passages(folder: Path, shard: RawShard) -> None:
    EncoderInput.of(shard.open(), shard.language).save(folder)


def label(folder: Path, shard: RawShard, parts: list[Checkpoint], states: list[Checkpoint]) -> None:
    loaded = _teacher_parts(tuple(part.path for part in parts))
    table, teacher = shard.open(*loaded), loaded[-1]
    tokens = table.tokens
    if states:
        encoder = next(part for part in loaded if isinstance(part, Encoder))
        table.made[COLUMN] = encoder.standardised(EncoderInput.of(table, shard.language), read_states(states))
    assessment = teacher.learner.assess(teacher.maker.instances(table))
    save_tokens(tokens, folder)
    save_columns(
        {column: table[column] for column in sorted(table.made) if family(column) in _COSTLY}, folder
    )
    np.save(folder / SPANS, teacher.spec.scheme.decode(assessment.pop("tag"), tokens.sentence_starts))
    pl.DataFrame(assessment).write_parquet(folder / _ASSESSMENT)


@lru_cache(maxsize=1)
def _teacher_parts(folders: tuple[Path, ...]) -> list[Any]:
    """Loaded once for all shards. The folders are named by their content, so this cannot go stale."""
    return list(map(load_part, folders))


def choose(
    folder: Path, shards: list[Checkpoint], thresholds: Thresholds, whole_sentences: bool, student: str
) -> list[str]:
    kept = total = 0
    for number, shard in enumerate(shards):
        assessment = {
            column.name: column.to_numpy() for column in pl.read_parquet(shard.path / _ASSESSMENT, glob=False)
        }
        keep = worth_keeping(
            assessment, load_sentence_starts(shard.path), thresholds, whole_sentences=whole_sentences
        )
        np.save(folder / f"{number}.npy", keep)
        kept, total = kept + int(keep.sum()), total + len(keep)
        report_progress(number + 1, len(shards))
    (folder / "harvest.json").write_text(json.dumps({"kept": kept, "tokens": total, **asdict(thresholds)}))
    return [f"Harvested {kept:,} of {total:,} raw tokens ({kept / total:.1%}) for {student}."]
