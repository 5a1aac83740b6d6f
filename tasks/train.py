"""train: first-stage systems, and what each makes of training text that it has not seen."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from nerloom.corpus.splits import Folds
from nerloom.features.table_files import save_columns
from nerloom.model.parts import save_part
from nerloom.system import System, SystemSpec
from storage.checkpoints import Checkpoint
from tasks.plan import Plan
from tasks.run import Outputs, Run, Step
from tasks.tables import TableFiles

_GUESSES = "guesses.parquet"


def train(run: Run, done: Outputs) -> Outputs:
    plan = Plan(run, done)
    first = [name for name, each in plan.systems.items() if not each.builds_on and not each.harvest_from]
    bases = [name for name in first if any(name in each.builds_on for each in plan.systems.values())]
    folds = {name: [_fold_step(plan, name, fold) for fold in range(plan.folds.count)] for name in bases}
    fits = [fit_step("train", plan, name) for name in first]
    made = run.named_steps(fits + [step for steps in folds.values() for step in steps], spread=True)
    gathers = [
        Step(
            f"train/{name}/out-of-fold",
            gather,
            folds=[made[step.name] for step in steps],
            spec=plan.spec(name),
        )
        for name, steps in folds.items()
    ]
    return made | run.named_steps(gathers)


def fit_step(stage: str, plan: Plan, name: str) -> Step:
    spec = plan.spec(name)
    return Step(f"{stage}/{name}", fit, table=plan.table("train", spec), spec=spec)


def _fold_step(plan: Plan, name: str, fold: int) -> Step:
    spec = plan.spec(name)
    return Step(
        f"train/{name}/fold-{fold + 1}",
        guess_fold,
        table=plan.table("train", spec),
        spec=spec,
        folds=plan.folds,
        fold=fold,
    )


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
    save_columns(spec.guess_columns(guesses["tag"].to_numpy(), guesses["confidence"].to_numpy()), folder)


def read_guesses(folds: list[Checkpoint]) -> pl.DataFrame:
    """Each training token's out-of-fold `tag` and `confidence`."""
    return pl.read_parquet([fold.path / _GUESSES for fold in folds], glob=False).sort("row")
