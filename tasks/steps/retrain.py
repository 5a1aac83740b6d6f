"""Fitting a system on the gold data and a harvest."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from nerloom.learners import learner_class
from nerloom.model.parts import load_part, save_part
from nerloom.system import Labelled, System, SystemSpec
from storage.checkpoints import Checkpoint
from storage.steps import report_progress
from tasks.steps.tables import TableFiles


def refit(
    folder: Path,
    table: TableFiles,
    spec: SystemSpec,
    shards: list[Checkpoint],
    choice: Checkpoint,
    parts: list[Checkpoint],
) -> None:
    loaded = [load_part(part.path) for part in parts]

    def harvested() -> Iterator[Labelled]:
        for number, shard in enumerate(shards):
            if (keep := np.load(choice.path / f"{number}.npy")).any():
                whole = TableFiles(table.language, shard).labelled(*loaded)
                sentences = np.logical_or.reduceat(keep, whole.table.tokens.sentence_starts[:-1])
                yield replace(
                    whole,
                    sentences=sentences,
                    tokens=None if learner_class(spec.learner).reads_sequences else keep,
                )
            report_progress(number + 1, 2 * len(shards))

    save_part(System.fit(spec, table.labelled(), harvested()), folder)
