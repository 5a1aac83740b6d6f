"""Iterative deepening over a grid of settings."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from nerloom.corpus.splits import a_tenth
from nerloom.learners import learner_class
from nerloom.learners.deepening import deepen, expand_grid
from nerloom.system import InstanceMaker, SystemSpec
from storage.steps import report_progress
from tasks.steps.tables import TableFiles


def search(folder: Path, table: TableFiles, spec: SystemSpec, grid: list[tuple[str, list[Any]]]) -> list[str]:
    gold, maker = table.labelled(), InstanceMaker(spec)
    held = a_tenth(gold.table.tokens, spec.seed)
    if held.all():
        (folder / "best.json").write_text("{}")
        return [f"There is too little data to tune {spec.name}."]
    examples = maker.examples(replace(gold, sentences=~held)).known()
    held_out = maker.examples(replace(gold, sentences=held), learn=False).known()
    candidates = expand_grid(dict(grid))
    result = deepen(
        learner_class(spec.learner),
        examples,
        held_out,
        candidates,
        spec.settings,
        seed=spec.seed,
        on_round=report_progress,
    )
    result.rounds.write_parquet(folder / "rounds.parquet")
    (folder / "best.json").write_text(json.dumps(result.best))
    choice = ", ".join(f"{name} {value}" for name, value in result.best.items())
    return [f"Of {len(candidates):,} settings, {spec.name} does best with {choice}."]
