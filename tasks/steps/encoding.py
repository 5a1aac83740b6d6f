"""Running the encoder. All that this module imports is part of its states' key, so it imports little."""

import json
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from storage.checkpoints import Checkpoint
from tasks.steps.encoder_states import SIZES, STATES

if TYPE_CHECKING:
    from nerloom.features.encoder.network import Network


def encode_shard(folder: Path, encoder: Checkpoint, passages: dict[str, list[str]]) -> None:
    np.save(folder / STATES, np.concatenate(list(map(_network(encoder).encode, passages.values()))))
    (folder / SIZES).write_text(json.dumps({key: len(words) for key, words in passages.items()}))


@lru_cache(maxsize=1)
def _network(encoder: Checkpoint) -> Network:
    """Shards share one copy of the weights."""
    from nerloom.features.encoder.network import Network

    return Network(encoder.path)
