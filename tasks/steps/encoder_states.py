"""Reading a shard of encoder states."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from storage.checkpoints import Checkpoint

STATES, SIZES = "float16.npy", "sizes.json"


def passages_in(shard: Checkpoint) -> dict[str, int]:
    """The key of each passage, and its number of tokens."""
    return shard.json(SIZES)


def read_states(shards: Iterable[Checkpoint]) -> Iterator[tuple[str, NDArray[np.float16]]]:
    for shard in shards:
        states, start = np.load(shard.path / STATES, mmap_mode="r"), 0
        for key, size in passages_in(shard).items():
            yield key, states[start : start + size]
            start += size
