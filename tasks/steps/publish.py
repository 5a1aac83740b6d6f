"""The record of a model's data, and its comparison with an earlier model."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nerloom.gate.judging import Earlier, judge
from nerloom.gate.record import Record, write_record
from nerloom.model.model import Model
from storage.checkpoints import Checkpoint

JUDGEMENT = "judgement.json"


def record_data(folder: Path, train: Checkpoint, dev: Checkpoint, about: dict[str, Any]) -> None:
    write_record(folder, train.path, dev.path, about)


def compare(
    folder: Path,
    model: Checkpoint,
    record: Checkpoint,
    name: str,
    old_model: Checkpoint | None,
    old_record: Checkpoint | None,
    tolerance: float,
) -> None:
    old = Earlier(
        name,
        Model.load(old_model.path) if old_model else None,
        Record.load(old_record.path) if old_record else None,
    )
    judgement = judge(Model.load(model.path), Record.load(record.path), old, tolerance)
    (folder / JUDGEMENT).write_text(json.dumps(asdict(judgement)))
