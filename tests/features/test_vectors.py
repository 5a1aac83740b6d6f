"""Word vectors, on an invented language whose words fall into known classes."""

from itertools import pairwise

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from nerloom.base.arrays import offsets_of
from nerloom.features.vectors import VectorSettings, learn_vectors

CLASSES = 6
BASE = np.uint64(2**63 + 1)
"""Keys this large are mangled by any trip through a float or a signed integer."""


def text(sentences, words_a_class=40):
    """A sentence has a word of each class in turn, and a word's class is its number modulo CLASSES."""
    odds = 1 / np.arange(3, words_a_class + 3)
    random = np.random.default_rng(7)  # Not the learner's seed, or its sampling would echo these draws.
    ranks = random.choice(words_a_class, (sentences, CLASSES), p=odds / odds.sum())
    return (ranks * CLASSES + np.arange(CLASSES)).ravel().astype(np.uint64) + BASE


def in_batches(keys, sentences=100):
    cuts = [*range(0, len(keys), sentences * CLASSES), len(keys)]
    return lambda: ((keys[a:b], offsets_of([CLASSES] * ((b - a) // CLASSES))) for a, b in pairwise(cuts))


def share_nearest_to_own_class(vectors):
    points, classes = vectors.table.astype(float), (vectors.keys - BASE) % CLASSES
    similarity = points @ points.T
    np.fill_diagonal(similarity, -np.inf)
    return np.mean(classes[similarity.argmax(axis=1)] == classes)


def test_words_of_a_class_lie_together_and_share_clusters():
    vectors = learn_vectors(in_batches(text(3000)), VectorSettings(dimensions=CLASSES))
    assert share_nearest_to_own_class(vectors) == 1
    finest, classes = vectors.clusters[:, -1], (vectors.keys - BASE) % CLASSES
    assert len(set(zip(finest, classes, strict=True))) == len(set(finest)) >= CLASSES
    np.testing.assert_allclose(np.linalg.norm(vectors.table * vectors.scale, axis=1), 1, atol=0.02)


def test_a_few_thousand_words_give_small_vectors_and_exact_counts():
    keys = text(400)
    vectors = learn_vectors(in_batches(keys), VectorSettings())
    expected = {
        key: count for key, count in zip(*np.unique(keys, return_counts=True), strict=True) if count > 1
    }
    assert dict(zip(vectors.keys, vectors.counts, strict=True)) == expected
    assert np.all(np.diff(vectors.counts) <= 0)
    assert vectors.table.shape[1] < 32
    assert (vectors.table.dtype, vectors.clusters.shape) == (np.int8, (len(expected), 3))
    assert share_nearest_to_own_class(vectors) > 0.9


def test_caps_keep_the_commonest_words_and_enough_of_their_uses():
    keys = text(100_000, words_a_class=400)
    vectors = learn_vectors(in_batches(keys), VectorSettings(words=60, contexts=30, sample=6000))
    distinct, counts = np.unique(keys, return_counts=True)
    assert set(vectors.keys) == set(distinct[np.argsort(-counts)[:60]])
    assert share_nearest_to_own_class(vectors) > 0.9


@pytest.mark.parametrize("sentences", [0, 1, 10])
def test_too_little_text_gives_nothing(sentences):
    assert learn_vectors(in_batches(text(sentences)), VectorSettings()) is None


@pytest.mark.filterwarnings("error")
def test_words_with_nothing_to_tell_them_apart_are_no_error():
    keys = np.tile(np.arange(100, dtype=np.uint64), 3)
    vectors = learn_vectors(lambda: [(keys, np.arange(301))], VectorSettings())
    assert len(vectors.keys) == 100
    assert np.isfinite(vectors.scale)


def test_threads_and_batch_sizes_change_no_byte():
    keys, results = text(2000, words_a_class=150), []
    for threads, sentences in ((1, 7), (2, 2000)):
        with threadpool_limits(threads):
            results.append(learn_vectors(in_batches(keys, sentences), VectorSettings(sample=8000)))
    for name, values in vars(results[0]).items():
        np.testing.assert_array_equal(values, getattr(results[1], name))


def test_a_bad_setting_is_named():
    with pytest.raises(ValueError, match="dimensions must be at least 1"):
        VectorSettings(dimensions=0)
