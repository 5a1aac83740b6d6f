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
    guesses = {
        "row": rows,
        "tag": np.zeros(len(rows), np.int32),
        "confidence": np.zeros(len(rows), np.float32),
    }
    guesses |= {"inner": guesses["tag"]} if gold.inner else {}
    if held.any() and not held.all():
        found = System.fit(spec, replace(gold, sentences=~held)).predict(gold.table, held)
        guesses |= {"tag": found.tags, "confidence": found.confidence}
        guesses |= {"inner": found.inner[0].tags} if found.inner else {}
    pl.DataFrame(guesses).write_parquet(folder / _GUESSES)


def gather(folder: Path, folds: list[Checkpoint], spec: SystemSpec) -> None:
    save_numbers(spec.guess_columns(*(each.to_numpy() for each in read_guesses(folds).drop("row"))), folder)


def read_guesses(folds: list[Checkpoint]) -> pl.DataFrame:
    """Each training token's out-of-fold `tag` and `confidence`."""
    return pl.read_parquet([fold.path / _GUESSES for fold in folds], glob=False).sort("row")
