"""Fitting a system, on all the gold data or on all but a fold."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from nerloom.corpus.splits import Folds
from nerloom.features.table_files import save_numbers
from nerloom.model.parts import save_part
from nerloom.system import System, SystemSpec
from storage.checkpoints import Checkpoint
from tasks.steps.tables import TableFiles

_GUESSES = "guesses.parquet"


@dataclass(frozen=True)
class OutOfFold:
    """What a system makes of training text that it has not seen."""

    spec: SystemSpec
    folds: list[Checkpoint]
    columns: Checkpoint


def fit(folder: Path, table: TableFiles, spec: SystemSpec) -> None:
    save_part(System.fit(spec, table.labelled()), folder)


def guess_fold(folder: Path, table: TableFiles, spec: SystemSpec, folds: Folds, fold: int) -> None:
    gold = table.labelled()
    held = folds.of(gold.table.tokens) == fold
    rows = np.flatnonzero(np.repeat(held, np.diff(gold.table.tokens.sentence_starts)))
    tags, confidence = np.zeros(len(rows), np.int32), np.zeros(len(rows), np.float32)
    if held.any() and not held.all():
        system = System.fit(spec, replace(gold, sentences=~held))
        prediction = system.predict(gold.table, held)
        tags, confidence = prediction.tags, prediction.confidence
    pl.DataFrame({"row": rows, "tag": tags, "confidence": confidence}).write_parquet(folder / _GUESSES)


def gather(folder: Path, folds: list[Checkpoint], spec: SystemSpec) -> None:
    guesses = read_guesses(folds)
    save_numbers(spec.guess_columns(guesses["tag"].to_numpy(), guesses["confidence"].to_numpy()), folder)


def read_guesses(folds: list[Checkpoint]) -> pl.DataFrame:
    """Each training token's out-of-fold `tag` and `confidence`."""
    return pl.read_parquet([fold.path / _GUESSES for fold in folds], glob=False).sort("row")
