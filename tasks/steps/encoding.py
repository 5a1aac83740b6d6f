"""Running the encoder. All that this module imports is part of its states' key, so it imports little."""

import json
from pathlib import Path

import numpy as np

from storage.checkpoints import Checkpoint
from tasks.steps.encoder_states import SIZES, STATES


def encode_shard(folder: Path, encoder: Checkpoint, passages: dict[str, list[str]]) -> None:
    from nerloom.features.encoder.network import Network, sole_use

    with sole_use():  # so that threads which wait their turn hold no copy of the weights
        states = Network(encoder.path).encode(list(passages.values()))
    np.save(folder / STATES, np.concatenate(states))
    (folder / SIZES).write_text(json.dumps({key: len(words) for key, words in passages.items()}))
