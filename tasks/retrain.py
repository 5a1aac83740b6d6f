"""retrain: systems that learn from the gold data and a harvest."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from nerloom.learners import learner_class
from nerloom.model.parts import load_part, save_part
from nerloom.system import Labelled, System, SystemSpec
from storage.checkpoints import Checkpoint
from tasks.harvest import labelled_shards
from tasks.plan import Plan
from tasks.run import Outputs, Run, Step, report_progress
from tasks.tables import TableFiles


def retrain(run: Run, done: Outputs) -> Outputs:
    plan = Plan(run, done)
    steps = []
    for name, system in plan.systems.items():
        if system.harvest_from:
            spec = plan.spec(name)
            step = Step(
                f"retrain/{name}",
                refit,
                table=plan.table("train", spec),
                spec=spec,
                shards=labelled_shards(done, system.harvest_from),
                choice=done[f"harvest/for-{name}"],
                parts=list(plan.parts_making(spec.needs).values()),
            )
            steps.append(step)
    return run.named_steps(steps)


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
