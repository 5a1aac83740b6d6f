"""The CRF as a learner: what it learns, and that every way of tagging agrees."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from nerloom.base.arrays import offsets_of
from nerloom.corpus.schemes import TagScheme
from nerloom.learners.base import UNSEEN, Column, Dense, Examples, Instances
from nerloom.learners.crf.learner import CrfLearner
from nerloom.learners.crf.settings import CrfSettings

NOISE = 30


def corpus(sentences, labels=3, length=12, seed=0, kinds=("other", "other")):
    """Random entities. The first two columns each give the tag away, and the third is noise."""
    random = np.random.default_rng(seed)
    scheme = TagScheme("BIOES", tuple(f"L{number}" for number in range(labels)))
    starts = offsets_of([length] * sentences)
    first = np.flatnonzero(random.random(starts[-1] // 4) < 0.6 * bool(labels)) * 4
    spans = [first, first + random.integers(1, 5, len(first)), random.integers(0, labels or 1, len(first))]
    tags = scheme.encode(np.stack(spans, axis=1), starts)
    size = len(scheme)
    features = np.stack([tags, size + tags, 2 * size + random.integers(0, NOISE, len(tags))], axis=1)
    columns = (*(Column(kind=kind) for kind in kinds), Column())
    return Examples(Instances(features.astype(np.int32), 2 * size + NOISE, columns, starts), tags, scheme)


def hide(instances, columns):
    features = instances.features.copy()
    features[:, columns] = UNSEEN
    return replace(instances, features=features)


def with_vectors(examples, tables):
    """The tag shows only in the next token's vector, and the second block is noise."""
    rows = np.roll(examples.tags, 1)
    noise = np.random.default_rng(0).integers(UNSEEN, len(tables[1]), len(rows), np.int32)
    dense = Dense(tables[0], 0.01, rows, (-1, 0, 1)), Dense(tables[1], 2.0, noise)
    return replace(examples, instances=replace(hide(examples.instances, [0, 1]), dense=dense))


def accuracy(learner, examples):
    return np.mean(learner.best_tags(examples.instances) == examples.tags)


def assert_same(first, second):
    for name, values in vars(first).items():
        np.testing.assert_array_equal(values, getattr(second, name))


@pytest.fixture(scope="module")
def tables():
    random = np.random.default_rng(0)
    return random.integers(-127, 128, (13, 34), np.int8), random.integers(-5, 6, (9000, 7), np.int8)


@pytest.fixture(scope="module")
def learner(tables):
    return CrfLearner.fit(with_vectors(corpus(200), tables), CrfSettings(temperature=1.5))


@pytest.mark.parametrize(("sentences", "labels"), [(20, 3), (20, 1), (20, 0), (1000, 50)])
def test_learns_from_few_sentences_and_any_number_of_labels(sentences, labels):
    learner = CrfLearner.fit(corpus(sentences, labels), CrfSettings())
    fresh = corpus(50, labels, seed=1)
    prediction = learner.predict(fresh.instances)
    assert np.mean(prediction.tags == fresh.tags) > 0.99
    assert prediction.confidence.mean() > 0.9


def test_learns_from_a_neighbours_vector(learner, tables):
    assert accuracy(learner, with_vectors(corpus(50, seed=1), tables)) > 0.93


def test_a_very_long_sentence_stays_finite():
    learner = CrfLearner.fit(corpus(2, length=2500), CrfSettings(rate=20))
    fresh = corpus(1, length=2500, seed=1)
    assert accuracy(learner, fresh) > 0.99
    for instances in (fresh.instances, hide(fresh.instances, [0, 1])):
        prediction = learner.predict(instances)
        for chances in (prediction.confidence, prediction.span_confidence):
            assert np.all((chances >= 0) & (chances <= 1))


@pytest.mark.parametrize("kind", ["word", "document"])
def test_group_dropout_teaches_the_other_columns_to_stand_alone(kind):
    examples = corpus(200, kinds=(kind, "other"))
    without_group = hide(examples.instances, [0])
    doubt = []
    for share in (0, 0.5):
        settings = replace(
            CrfSettings(dropout=0, word_dropout=0, document_dropout=0), **{f"{kind}_dropout": share}
        )
        doubt.append(1 - CrfLearner.fit(examples, settings).predict(without_group).confidence.mean())
    assert doubt[1] < doubt[0] / 3


def test_gold_outweighs_a_hundred_times_as_much_harvest():
    gold = corpus(20, labels=2)
    swapped = np.where(gold.tags > 0, (gold.tags + 3) % 8 + 1, 0)  # The harvest has each label for the other.
    features, starts = np.tile(gold.instances.features, (101, 1)), offsets_of([12] * 2020)
    instances = replace(gold.instances, features=features, sentence_starts=starts)
    examples = Examples(instances, np.concatenate([gold.tags, *[swapped] * 100]), gold.scheme, 24_000)
    assert accuracy(CrfLearner.fit(examples, CrfSettings()), gold) > 0.97


def test_the_harvest_teaches_what_the_gold_does_not_show():
    both = corpus(220)
    features = both.instances.features.copy()
    features[:240, 1] = features[240:, 0] = UNSEEN
    examples = replace(both, instances=replace(both.instances, features=features), harvested=2400)
    fresh = corpus(50, seed=1)
    fresh = replace(fresh, instances=hide(fresh.instances, [0]))
    assert accuracy(CrfLearner.fit(examples, CrfSettings()), fresh) > 0.95


def test_tagging_alone_in_a_batch_and_in_threads_agree(learner, tables):
    instances = with_vectors(corpus(3000, seed=1), tables).instances  # More than one chunk.
    together = learner.predict(instances)
    np.testing.assert_array_equal(learner.best_tags(instances), together.tags)
    numbers = range(0, 3000, 37)
    with ThreadPoolExecutor(4) as pool:
        alone = pool.map(
            lambda number: learner.predict(instances.sentences(np.arange(3000) == number)), numbers
        )
    for number, prediction in zip(numbers, alone, strict=True):
        rows = slice(12 * number, 12 * number + 12)
        np.testing.assert_array_equal(prediction.tags, together.tags[rows])
        np.testing.assert_array_equal(prediction.confidence, together.confidence[rows])


def test_a_saved_model_tags_the_same_from_memory_maps(learner, tables, tmp_path):
    learner.save(tmp_path)
    np.save(tmp_path / "table.npy", tables[0])
    mapped = np.load(tmp_path / "table.npy", mmap_mode="r"), tables[1]
    loaded = CrfLearner.load(tmp_path, learner.scheme)
    assert_same(
        loaded.predict(with_vectors(corpus(30, seed=1), mapped).instances),
        learner.predict(with_vectors(corpus(30, seed=1), tables).instances),
    )
    with pytest.raises(ValueError, match="13 tags, not 5"):
        CrfLearner.load(tmp_path, TagScheme("BIOES", ("PER",)))


def test_the_seed_alone_decides_the_bytes(tmp_path):
    saved = []
    for seed in (0, 0, 1):
        CrfLearner.fit(corpus(20), CrfSettings(), seed=seed).save(tmp_path)
        saved.append({path.name: path.read_bytes() for path in tmp_path.iterdir()})
    assert saved[0] == saved[1] != saved[2]


def test_a_feature_beyond_the_model_is_unseen(learner, tables):
    instances = with_vectors(corpus(5), tables).instances
    beyond = np.where(instances.features == UNSEEN, 2**31 - 1, instances.features)
    assert_same(learner.predict(replace(instances, features=beyond)), learner.predict(instances))


def test_no_sentences_give_no_tags(learner, tables):
    nothing = with_vectors(corpus(2), tables).instances.sentences(np.zeros(2, bool))
    assert learner.predict(nothing).spans.shape == (0, 3)
    assert len(learner.best_tags(nothing)) == 0


def test_missing_dense_blocks_are_refused(learner):
    with pytest.raises(ValueError, match="109 dense columns, but got 0"):
        learner.predict(corpus(1).instances)


@pytest.mark.parametrize("bad", [{"epochs": 0}, {"dropout": 1}, {"cost": -1}, {"temperature": float("nan")}])
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        CrfSettings(**bad)
