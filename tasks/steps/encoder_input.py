"""What the encoder is to read of a table, and its states as that table's column."""

from pathlib import Path

from nerloom.features.encoder.part import Encoder
from nerloom.features.encoder.passages import EncoderInput
from nerloom.model.parts import load_part, save_part
from storage.checkpoints import Checkpoint
from tasks.steps.encoder_states import read_states
from tasks.steps.tables import TableFiles

_CALIBRATION_PASSAGES = 500


def cut_passages(folder: Path, table: TableFiles) -> None:
    EncoderInput.of(table.open(), table.language).save(folder)


def calibrate(
    folder: Path, weights: Checkpoint, language: str, passages: Checkpoint, shards: list[Checkpoint]
) -> None:
    """On training passages alone. Keys are digests, so the first in order are a random sample."""
    chosen = set(sorted(EncoderInput.load(passages.path).words)[:_CALIBRATION_PASSAGES])
    sample = {key: states.copy() for key, states in read_states(shards) if key in chosen}
    save_part(Encoder.calibrate(weights.path, language, [sample[key] for key in sorted(sample)]), folder)


def standardise(folder: Path, encoder: Checkpoint, passages: Checkpoint, shards: list[Checkpoint]) -> None:
    load_part(encoder.path).standardised(EncoderInput.load(passages.path), read_states(shards), folder)
