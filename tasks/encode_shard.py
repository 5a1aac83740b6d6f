"""A shard of encoder states. All that this module imports is part of their key, so it imports little."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storage.checkpoints import Checkpoint

_STATES, _SIZES = "float16.npy", "sizes.json"


def encode_shard(folder: Path, encoder: Checkpoint, passages: dict[str, list[str]]) -> None:
    from nerloom.features.encoder.network import Network, sole_use

    with sole_use():  # so that threads which wait their turn hold no copy of the weights
        states = Network(encoder.path).encode(list(passages.values()))
    np.save(folder / _STATES, np.concatenate(states))
    (folder / _SIZES).write_text(json.dumps({key: len(words) for key, words in passages.items()}))


def passages_in(shard: Checkpoint) -> dict[str, int]:
    """The key of each passage, and its number of tokens."""
    return json.loads((shard.path / _SIZES).read_bytes())


def read_states(shards: Iterable[Checkpoint]) -> Iterator[tuple[str, NDArray[np.float16]]]:
    for shard in shards:
        states, start = np.load(shard.path / _STATES, mmap_mode="r"), 0
        for key, size in passages_in(shard).items():
            yield key, states[start : start + size]
            start += size
