"""Word vectors and clusters from raw text, by canonical correlation (Stratos, Collins and Hsu 2015).

A word is any 64-bit key. The text is read twice, and memory is capped by the settings, however long it is.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Floats, Ints, Keys, Offsets, group_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Batch = tuple[Keys, Offsets]
Counts = NDArray[np.int64]

CLUSTER_COUNTS = (64, 256, 1024)
_OFFSETS = (-2, -1, 1, 2)
_FEWEST_WORDS = 50
_WORDS_A_DIMENSION = 8
_WORDS_A_CLUSTER = 4
_SMALL_TEXT = 1_000_000
"""Under this many tokens, two occurrences earn a word its vector."""
_RUN_TOKENS = 500_000


@dataclass(frozen=True)
class VectorSettings:
    dimensions: int = 128
    """A small vocabulary gets fewer."""
    words: int = 150_000
    """At most this many of the commonest words get a vector."""
    min_count: int = 3
    """Rarer words get none; a small text lowers it to 2."""
    contexts: int = 10_000
    """A word is described by how often each of this many commonest words stands near it."""
    sample: int = 8_000_000
    """About how many occurrences are kept. Common words are thinned first, so rare ones keep all theirs."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value < 1:
                raise ValueError(f"{name} must be at least 1, not {value}.")


@dataclass(frozen=True)
class WordVectors:
    """A row a word, commonest first."""

    keys: Keys
    counts: Counts
    table: NDArray[np.int8]
    """(words, dimensions). Times `scale`, each row has unit length."""
    scale: float
    clusters: Ints
    """(words, levels), a level for each of CLUSTER_COUNTS; a small vocabulary has fewer clusters in each."""


def learn_vectors(
    batches: Callable[[], Iterable[Batch]], settings: VectorSettings, *, seed: int = 0
) -> WordVectors | None:
    """Learn from batches of (a key a token, sentence starts), or return None if there is too little text."""
    keys, counts = _vocabulary(_runs(batches()), settings)
    if len(keys) < _FEWEST_WORDS:
        return None
    neighbours = _count_neighbours(_runs(batches()), keys, counts, settings, np.random.default_rng(seed))
    vectors, clusters = _factorise(neighbours, settings.dimensions, seed)
    scale = float(np.abs(vectors).max()) / 127
    return WordVectors(keys, counts, np.rint(vectors / scale).astype(np.int8), scale, clusters)


def _runs(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Small batches joined together, since each one costs a pass over the vocabulary."""
    keys, starts, size = [], [], 0
    for batch_keys, batch_starts in batches:
        keys.append(batch_keys)
        starts.append(batch_starts[:-1] + size)
        size += len(batch_keys)
        if size >= _RUN_TOKENS:
            yield np.concatenate(keys), np.concatenate([*starts, [size]])
            keys, starts, size = [], [], 0
    if size:
        yield np.concatenate(keys), np.concatenate([*starts, [size]])


def _vocabulary(runs: Iterable[Batch], settings: VectorSettings) -> tuple[Keys, Counts]:
    """The commonest words. Counts are exact until there are ten times too many; then the rarest restart."""
    keys, counts, tokens = np.empty(0, np.uint64), np.empty(0, np.int64), 0
    for run, _ in runs:
        tokens += len(run)
        new_keys, new_counts = np.unique(run, return_counts=True)
        keys, places = np.unique(np.concatenate([keys, new_keys]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([counts, new_counts])).astype(np.int64)
        if len(keys) > 10 * settings.words:
            keys, counts = _commonest(keys, counts, 5 * settings.words)
    enough = counts >= (settings.min_count if tokens >= _SMALL_TEXT else min(settings.min_count, 2))
    return _commonest(keys[enough], counts[enough], settings.words)


def _commonest(keys: Keys, counts: Counts, limit: int) -> tuple[Keys, Counts]:
    order = np.argsort(-counts, kind="stable")[:limit]
    return keys[order], counts[order]


def _quota(counts: Counts, sample: int) -> float:
    """The q at which sum(min(count, q)) is `sample`, for falling counts; infinity if they sum to less."""
    if counts.sum() <= sample:
        return np.inf
    from_here_on = np.cumsum(counts[::-1])[::-1]
    return float(np.max((sample - (from_here_on - counts)) / np.arange(1, len(counts) + 1)))


def _count_neighbours(
    runs: Iterable[Batch], keys: Keys, counts: Counts, settings: VectorSettings, random: np.random.Generator
) -> csr_array:
    """(words, offsets * contexts). Two more contexts stand for any rarer word and for the sentence's edge."""
    from scipy.sparse import csr_array, hstack

    rare = min(settings.contexts, len(keys))
    edge = rare + 1
    chance = np.append(_quota(counts, settings.sample) / counts, 0)
    by_key = np.argsort(keys).astype(np.int32)
    windows = []
    for run, sentence_starts in runs:
        distinct, places = np.unique(run, return_inverse=True)
        found = by_key[np.searchsorted(keys, distinct, sorter=by_key) % len(keys)]
        words = np.where(keys[found] == distinct, found, len(keys))[places]
        kept = np.flatnonzero(random.random(len(words)) < chance[words])
        # With room between the sentences, no window reaches into the next one.
        spread = np.arange(len(words)) + max(_OFFSETS) * (group_of(sentence_starts) + 1)
        contexts = np.full(spread[-1] + 1 + max(_OFFSETS), edge, np.int32)
        contexts[spread] = np.minimum(words, rare)
        windows.append(np.stack([words[kept], *(contexts[spread[kept] + offset] for offset in _OFFSETS)]))
    focus, *sides = np.concatenate(windows, axis=1)
    ones, shape = np.ones(len(focus), np.float32), (len(keys), edge + 1)
    return hstack([csr_array((ones, (focus, side)), shape) for side in sides], format="csr")


def _factorise(neighbours: csr_array, dimensions: int, seed: int) -> tuple[Floats, Ints]:
    """Unit vectors and their clusters, on one thread: more would add floats up in another order."""
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    words = neighbours.shape[0]
    roots = neighbours.sqrt()
    roots.data /= np.sqrt(roots.sum(axis=1)[group_of(roots.indptr)] * roots.sum(axis=0)[roots.indices])
    with threadpool_limits(1):
        rank = min(dimensions, words // _WORDS_A_DIMENSION)
        vectors = normalize(randomized_svd(roots, rank, n_iter=3, random_state=seed)[0])
        levels = []
        for count in CLUSTER_COUNTS:
            means = MiniBatchKMeans(
                min(count, words * count // (_WORDS_A_CLUSTER * CLUSTER_COUNTS[-1]) + 2),
                batch_size=4096,
                max_iter=5,
                n_init=1,
                random_state=seed,
            )
            levels.append(means.fit_predict(vectors))
    return vectors, np.stack(levels, axis=1).astype(np.int32)
