"""The encoder as a part of a model: its own copy of the weights, and how its states are standardised."""

import os
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, Floats, offsets_of
from nerloom.base.threads import thread_count
from nerloom.features.encoder.passages import EncoderInput, passage_starts, with_context
from nerloom.features.encoder.settings import COLUMN, require_extra, require_runtime
from nerloom.features.table import Columns, Part, Stored, TokenTable
from nerloom.learners.base import Dense

if TYPE_CHECKING:
    from nerloom.features.encoder.network import Network

States = Iterable[tuple[str, NDArray[np.float16]]]
"""Passages' keys, each with its (words, dimensions) states, in any order."""

_WEIGHTS, _MOMENTS, _TABLE = "weights", "moments.npy", "states.npy"
_STEPS = 24
"""Of int8 to a standard deviation, so that states are clipped at 5.3 of them."""


class Encoder(Part):
    kind = "encoder"
    columns = (COLUMN,)

    def __init__(self, weights: Path, language: str, moments: Floats) -> None:
        """`moments` is (2, dimensions): the mean and the standard deviation."""
        self._weights, self._language, self._moments = weights, language, moments

    @classmethod
    def calibrate(cls, weights: Path, language: str, sample: list[NDArray[np.float16]]) -> Self:
        states = np.concatenate(sample, dtype=np.float32)
        return cls(weights, language, np.stack([states.mean(axis=0), states.std(axis=0).clip(min=1e-4)]))

    def compute(self, table: TokenTable, column: str) -> Columns:
        passages = EncoderInput.of(table, self._language)
        return {COLUMN: self.standardised(passages, self._encoded(passages))}

    def of_sentences(self, table: TokenTable, sentences: Bools) -> Dense:
        """The column for these sentences alone, from passages that leave most others out."""
        read, kept = with_context(table, sentences), np.zeros(len(table), np.bool_)
        states = np.zeros((len(table), self._moments.shape[1]), np.int8)
        if isinstance(stored := table.makers[COLUMN], StoredStates) and len(table):
            # A passage that leaves nothing out has been encoded before.
            starts = passage_starts(table)
            kept = np.logical_and.reduceat(read, starts[:-1]).repeat(np.diff(starts))
            states[kept] = stored.states[kept]
        passages = EncoderInput.of(table, self._language, read & ~kept)
        states[read & ~kept] = self.standardised(passages, self._encoded(passages)).table
        return _dense(states)

    def standardised(self, passages: EncoderInput, states: States, folder: Path | None = None) -> Dense:
        """A row for each token of `passages`: in memory, or in `folder` for `StoredStates` to map."""
        starts = offsets_of([len(passages.words[key]) for key in passages.keys]).tolist()
        places: dict[str, list[int]] = {}
        for key, start in zip(passages.keys, starts, strict=False):
            places.setdefault(key, []).append(start)
        mean, deviation = self._moments
        shape = (starts[-1], len(mean))
        table = (
            np.lib.format.open_memmap(folder / _TABLE, "w+", np.int8, shape)
            if folder
            else np.zeros(shape, np.int8)
        )
        for key, rows in states:
            for start in places.get(key, ()):
                table[start : start + len(rows)] = np.rint((rows - mean) * (_STEPS / deviation)).clip(
                    -127, 127
                )
        return _dense(table)

    def save(self, folder: Path) -> dict[str, Any]:
        shutil.copytree(self._weights, folder / _WEIGHTS, copy_function=shutil.copyfile)
        np.save(folder / _MOMENTS, self._moments)
        return {"language": self._language}

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        require_runtime("This model")
        return cls((folder / _WEIGHTS).absolute(), details["language"], np.load(folder / _MOMENTS))

    def prepare(self) -> None:
        _ = self._network

    def _encoded(self, passages: EncoderInput) -> States:
        """Only a little ahead, so that a book takes little more memory than its int8 table."""
        if not passages.words:
            return ()
        threads = thread_count()
        pool = _pool(os.getpid(), threads)
        states = pool.map(self._network.encode, passages.words.values(), buffersize=2 * threads)
        return zip(passages.words, states, strict=True)

    @cached_property
    def _network(self) -> Network:
        """Not made on loading, since most steps of training read stored states."""
        from nerloom.features.encoder.network import GRAPH, Network

        if (self._weights / GRAPH).exists():
            return Network(self._weights)
        require_extra("This model, from an earlier nerloom,")
        from nerloom.features.encoder.fetching import convert_format_1

        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            convert_format_1(self._weights, Path(folder))
            return Network(Path(folder))


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Shared by all callers, so that every core works on a few passages as on many batches.

    A forked process has none of its parent's threads, and so gets a pool of its own.
    """
    return ThreadPoolExecutor(threads, "encoder")


class StoredStates(Stored):
    """The column that `Encoder.standardised` wrote to a folder, if it did, memory-mapped."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / _TABLE
        self.columns = [COLUMN] if self._path.exists() else []

    def compute(self, table: TokenTable, column: str) -> Columns:
        return {COLUMN: _dense(self.states)}

    @property
    def states(self) -> NDArray[np.int8]:
        return np.load(self._path, mmap_mode="r")


def _dense(table: NDArray[np.int8]) -> Dense:
    return Dense(table, 1 / _STEPS, np.arange(len(table), dtype=np.int32))
