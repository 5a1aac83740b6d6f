"""The booster against AdaBoost.MH as the textbook has it."""

import numpy as np
import pytest

from nerloom.learners.base import UNSEEN
from nerloom.learners.boosting.adaboost import Booster
from nerloom.learners.boosting.search import StumpSearch

SIZES = [2, 5, 40, 150, 400]


def noisy_rows(seed, rows, labels):
    """Skewed columns, so that some features are in most rows and most are in very few."""
    rng = np.random.default_rng(seed)
    values = np.stack([(size * rng.random(rows) ** 4).astype(int) for size in SIZES], axis=1)
    features = values + np.cumsum([0, *SIZES[:-1]])
    leaning = rng.normal(size=(sum(SIZES), labels))[features].sum(axis=1) - np.linspace(0, 3, labels)
    classes = (leaning + rng.gumbel(size=leaning.shape)).argmax(axis=1)
    features[rng.random(features.shape) < 0.03] = UNSEEN
    return features.astype(np.int32), classes.astype(np.int32)


def textbook_stumps(present, y, weights):
    """Every feature's Z, and its outputs as (absent or present, feature, label)."""
    blocks = np.stack([1 - present.T, present.T])
    plus, minus = blocks @ (weights * (y > 0)), blocks @ (weights * (y < 0))
    e = 0.5 / weights.size
    return 2 * np.sqrt(plus * minus).sum(axis=(0, 2)), 0.5 * np.log((plus + e) / (minus + e))


@pytest.mark.parametrize(
    ("rows", "labels", "used", "rounds"),
    [(900, 4, 4, 400), (400, 2, 2, 300), (300, 21, 19, 200), (60, 3, 3, 300)],
    ids=["four labels", "two labels", "rare and absent labels", "separable"],
)
def test_each_round_adds_the_textbook_stump(rows, labels, used, rounds):
    features, classes = noisy_rows(rows, rows, used)
    present = (features[:, :, None] == np.arange(sum(SIZES))).any(axis=1).astype(float)
    y = np.where(classes[:, None] == np.arange(labels), 1, -1)
    first_weights = np.where(np.arange(rows) % 3, 1.0, 0.25)[:, None].repeat(labels, axis=1)
    booster = Booster(features.copy(), sum(SIZES), classes, first_weights.copy(), smoothing=0.5)
    scores, every_feature = np.zeros(y.shape), np.arange(sum(SIZES), dtype=np.int32)
    for number in range(rounds):
        weights = first_weights * np.exp(-y * scores)
        z, outputs = textbook_stumps(present, y, weights / weights.sum())
        before = booster.stumps().vectors_of(every_feature)
        booster.boost(number + 1)
        (chosen,) = (booster.stumps().vectors_of(every_feature) != before).any(axis=1).nonzero()[0]
        assert z[chosen] == pytest.approx(z.min(), abs=1e-7)  # features with the same rows tie
        scores += outputs[present[:, chosen].astype(int), chosen]
        np.testing.assert_allclose(booster.stumps().scores(features), scores, rtol=1e-5, atol=1e-4)


def test_a_light_feature_is_found_once_its_rows_gain_weight():
    rows = 2000
    classes = (np.arange(rows) % 2).astype(np.int32)
    features = np.stack([classes ^ (np.arange(rows) % 5 == 0), 2 + np.arange(rows)], axis=1).astype(np.int32)
    search = StumpSearch(features, 2 + rows, classes, np.ones((rows, 2)))
    assert search.best() in (0, 1)
    search.reweight(np.array([5], np.int32), np.full((2, 2), 1000.0))
    assert search.best() == 2 + 5


def test_without_a_useful_stump_the_commonest_class_wins():
    features, classes = np.zeros((10, 1), np.int32), np.array([0] * 2 + [1] * 8, np.int32)
    booster = Booster(features.copy(), 1, classes, np.ones((10, 2)), smoothing=1e-9)
    booster.boost(50)
    assert booster.rounds == 0
    np.testing.assert_allclose(booster.stumps().scores(features)[0], 0.5 * np.log([2 / 8, 8 / 2]), rtol=1e-5)
