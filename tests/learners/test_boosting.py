from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import expit

from nerloom.base.arrays import offsets_of
from nerloom.corpus.schemes import TagScheme
from nerloom.learners.base import UNSEEN, Column, Examples, Instances
from nerloom.learners.boosting.decoding import beam_search
from nerloom.learners.boosting.learner import BoostingLearner, BoostingSettings

SCHEME = TagScheme("IOB2", ("LOC", "PER"))
WORDS = 400


def corpus(sentences, seed=0, scheme=SCHEME, noise=0.0):
    """A word tells its label, and only the tag before it tells B from I. Column 1 is meaningless."""
    rng = np.random.default_rng(seed)
    starts = offsets_of(rng.integers(1, 12, sentences))
    words = rng.integers(0, 4 * len(scheme.labels), starts[-1]).astype(np.int32)
    meant = np.where(rng.random(len(words)) < noise, rng.permutation(words), words)
    labels = np.where(meant % 2, meant // 4, -1)
    spans = scheme.decode(np.where(labels < 0, 0, 2 + 2 * labels), starts)
    features = np.stack([words, rng.integers(WORDS, 2 * WORDS, len(words), dtype=np.int32)], axis=1)
    instances = Instances(features, 2 * WORDS, (Column(), Column()), starts)
    return Examples(instances, scheme.encode(spans, starts), scheme)


def fit(examples, **settings):
    return BoostingLearner.fit(examples, BoostingSettings(**settings))


@pytest.fixture(scope="module")
def learner():
    return fit(corpus(300, noise=0.1), rounds=200, choose_rounds=False)


def chances_along(path, scores, history):
    """Each token's chance of every tag, given the path's tags before it."""
    for token in range(len(path)):
        before = [path[token - back] if back <= token else -1 for back in range(1, len(history) + 1)]
        total = scores[token] + sum(history[back, tag] for back, tag in enumerate(before))
        chances = expit(0.7 * total) * SCHEME.allowed[path[token - 1] if token else 0]
        yield chances / chances.sum()


@pytest.mark.parametrize("depth", [0, 1, 2, 3])
def test_a_wide_beam_finds_the_likeliest_path_and_a_beam_of_one_is_greedy(depth):
    rng = np.random.default_rng(depth)
    starts = offsets_of([4, 0, 1, 4, 3, 4])
    scores = rng.normal(-2, 2, (starts[-1], 5)).astype(np.float32)
    history = rng.normal(0, 2, (depth, 6, 5)).astype(np.float32)
    tags, chances = beam_search(scores, history, 0.7, SCHEME.allowed, starts, 125)
    greedy, _ = beam_search(scores, history, 0.7, SCHEME.allowed, starts, 1)
    for first, end in pairwise(starts):
        paths = {
            path: [
                row[tag] for row, tag in zip(chances_along(path, scores[first:], history), path, strict=True)
            ]
            for path in product(range(5), repeat=end - first)
        }
        best = max(paths, key=lambda path, paths=paths: np.prod(paths[path]))
        assert tuple(tags[first:end]) == best
        np.testing.assert_allclose(chances[first:end], paths[best], rtol=1e-4)
        steps = chances_along(greedy[first:end], scores[first:], history)
        assert greedy[first:end].tolist() == [row.argmax() for row in steps]


@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize("spread", [1, 10_000])
def test_tags_are_legal_whatever_the_scores(width, spread):
    rng = np.random.default_rng(0)
    scores = (spread * (rng.normal(size=(3000, 5)) - [2, 2, 0, 2, 0])).astype(np.float32)
    starts = offsets_of([1, 2, 997, 2000])
    tags, chances = beam_search(scores, np.zeros((3, 6, 5), np.float32), 1.0, SCHEME.allowed, starts, width)
    assert np.array_equal(SCHEME.encode(SCHEME.decode(tags, starts), starts), tags)
    assert ((chances >= 0) & (chances <= 1)).all()


def test_the_history_tells_a_first_token_from_a_later_one():
    train, test = corpus(200), corpus(100, seed=1)
    assert np.array_equal(fit(train).best_tags(test.instances), test.tags)
    assert not np.array_equal(fit(train, history=0).best_tags(test.instances), test.tags)


def test_fifty_labels():
    scheme = TagScheme("IOB2", tuple(f"L{number}" for number in range(50)))
    test = corpus(100, seed=1, scheme=scheme)
    tags = fit(corpus(600, scheme=scheme), rounds=300, choose_rounds=False).best_tags(test.instances)
    assert (tags == test.tags).mean() > 0.95


def test_confidence_is_near_accuracy_where_the_tag_before_is_right(learner):
    test = corpus(1000, seed=1, noise=0.1)
    prediction = learner.predict(test.instances)
    right = prediction.tags == test.tags
    judged = np.roll(right, 1)
    assert prediction.confidence[judged].mean() == pytest.approx(right[judged].mean(), abs=0.03)


def test_held_out_sentences_stop_it_from_learning_noise():
    train, test = corpus(800, noise=0.3), corpus(1000, seed=1)
    chosen, longest = fit(train, rounds=800), fit(train, rounds=800, choose_rounds=False)
    assert chosen.rounds < longest.rounds == 800
    errors = [np.count_nonzero(each.best_tags(test.instances) != test.tags) for each in (chosen, longest)]
    assert errors[0] < errors[1]
    refitted = fit(train, rounds=chosen.rounds, choose_rounds=False)
    assert np.array_equal(chosen.stumps.vectors, refitted.stumps.vectors)


def test_a_corpus_too_small_to_hold_any_out_gets_rounds_by_its_size():
    train = corpus(40, noise=0.3)
    assert fit(train).rounds == 2 * np.count_nonzero(train.tags)


def test_a_corpus_without_names_finds_none():
    train = corpus(20)
    learner = fit(replace(train, tags=np.zeros_like(train.tags)))
    assert not learner.best_tags(train.instances).any()


def test_harvested_rows_cannot_outvote_gold():
    # Word 0 is a place in 8 of 10 gold rows, and no name in 50 of 100 harvested ones.
    words = np.array([0] * 8 + [1] * 2 + [0, 1] * 50, np.int32)
    tags = np.array([1] * 8 + [0] * 102, np.int32)
    instances = Instances(words[:, None], 2, (Column(),), np.arange(111))
    assert fit(Examples(instances, tags, SCHEME)).best_tags(instances)[0] == 0
    assert fit(Examples(instances, tags, SCHEME, harvested=100)).best_tags(instances)[0] == 1


def test_contributions_add_up_to_the_scores_that_the_decoder_saw(learner):
    instances = corpus(50, seed=1).instances
    prediction = learner.predict(instances)
    parts = learner.contributions(instances, prediction.tags)
    assert parts.shape == (len(instances), 2 + 3 + 1, len(SCHEME))
    before = np.roll(prediction.tags, 1)
    before[instances.sentence_starts[:-1]] = 0
    chances = expit(learner.stumps.sharpness * parts.sum(axis=1)) * SCHEME.allowed[before]
    chosen = chances[np.arange(len(instances)), prediction.tags] / chances.sum(axis=1)
    np.testing.assert_allclose(chosen, prediction.confidence, rtol=1e-5)


def test_features_that_it_was_not_fitted_on_count_for_nothing(learner):
    # Numbers just past the last feature stood for the history in training.
    unknown = np.array([[UNSEEN, 2 * WORDS + number] for number in range(30)], np.int32)
    instances = Instances(unknown, 3 * WORDS, (Column(), Column()), offsets_of([30]))
    assert not learner.contributions(instances, learner.best_tags(instances))[:, :2].any()


def test_no_sentences(learner):
    instances = corpus(3).instances.sentences(np.zeros(3, bool))
    assert len(learner.predict(instances).tags) == 0


def test_a_saved_learner_tags_alike_and_training_again_gives_the_same_bytes(tmp_path):
    train, instances = corpus(600, noise=0.1), corpus(50, seed=1).instances
    learners = {tmp_path / name: fit(train, rounds=100, beam=2) for name in ("first", "second")}
    for folder, learner in learners.items():
        folder.mkdir()
        learner.save(folder)
    first, second = ({file.name: file.read_bytes() for file in folder.iterdir()} for folder in learners)
    assert first == second
    loaded = BoostingLearner.load(folder, SCHEME)
    assert (loaded.beam, loaded.rounds) == (2, learner.rounds)
    assert np.array_equal(loaded.best_tags(instances), learner.best_tags(instances))
    assert np.array_equal(loaded.predict(instances).confidence, learner.predict(instances).confidence)


@pytest.mark.parametrize(
    "bad", [{"rounds": 0}, {"beam": 0}, {"history": -1}, {"history": 6}, {"smoothing": 0}]
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        BoostingSettings(**bad)
