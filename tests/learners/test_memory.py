"""The memory-based learner against a brute-force reading of its rules."""

from dataclasses import replace
from itertools import product
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, entropy
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from nerloom.base.errors import InputError
from nerloom.corpus.schemes import TagScheme
from nerloom.learners.base import UNSEEN, Column, Examples, Instances
from nerloom.learners.memory.learner import MemoryLearner
from nerloom.learners.memory.settings import Metric, Settings, Vote, Weighting

SCHEME = TagScheme("IOB1", ("LOC", "PER"))
O, I_LOC, I_PER = (SCHEME.tags.index(tag) for tag in ("O", "I-LOC", "I-PER"))  # noqa: E741
SIZES = (2, 3, 40, 2, 2, 5, 12, 300, 3, 40)
POSITIONS = (-1, -1, -1, 0, 0, 0, 0, 0, 1, 1)


def instances(cells, positions=None):
    """Cells from 0 to 999 as features, a sentence a row."""
    cells = np.asarray(cells)
    rows, width = cells.shape
    features = np.where(cells == UNSEEN, UNSEEN, cells + 1000 * np.arange(width)).astype(np.int32)
    columns = tuple(map(Column, positions or [0] * width))
    return Instances(features, 1000 * width, columns, np.arange(rows + 1))


def examples(cells, tags, positions=None, harvested=0):
    return Examples(instances(cells, positions), np.array(tags, np.int32), SCHEME, harvested)


def corpus(rows, seed, sizes=SIZES, positions=POSITIONS):
    """Skewed values, a few of them unseen, and tags that depend on every column."""
    random = np.random.default_rng(seed)
    cells = (random.random((rows, len(sizes))) ** 3 * sizes).astype(int)
    leanings = np.random.default_rng(0).normal(size=(len(sizes), 1000, len(SCHEME)))
    scores = leanings[np.arange(len(sizes)), cells].sum(axis=1) + random.normal(size=(rows, len(SCHEME)))
    cells[random.random(cells.shape) < 0.01] = UNSEEN
    return examples(cells, scores.argmax(axis=1), positions)


def weight(cells, tags, weighting):
    table = contingency_matrix(cells, tags)
    gain = mutual_info_score(None, None, contingency=table) / np.log(2)
    if gain < 1e-12:
        return 0
    chi_square = chi2_contingency(table, correction=False).statistic
    return {
        "information_gain": gain,
        "gain_ratio": gain / entropy(table.sum(axis=1), base=2),
        "chi_square": chi_square,
        "shared_variance": chi_square / len(tags) / (min(table.shape) - 1),
    }[weighting]


def all_distances(train, queries, settings):
    """(queries, training rows), and the sum of the weights."""
    distances, total = 0, 0
    for cells, asked in zip(train.instances.features.T, queries.features.T, strict=True):
        counts = np.zeros((queries.feature_count, len(SCHEME)))
        np.add.at(counts, (cells, train.tags), 1)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        delta = asked[:, None] != cells
        if settings.metric == "mvdm":
            delta = np.abs(shares[asked][:, None] - shares[cells]).sum(axis=2) / 2
        unknown = ~np.isin(asked, cells)[:, None] | (asked == UNSEEN)[:, None] | (cells == UNSEEN)
        column_weight = weight(cells, train.tags, settings.weighting)
        distances, total = distances + column_weight * np.where(unknown, 1, delta), total + column_weight
    return distances, total or 1


def votes(distances, total, tags, k, vote):
    """The training rows within k distinct distances, and each tag's votes."""
    order = np.argsort(distances)
    level = np.cumsum(np.diff(distances[order], prepend=-np.inf) > 1e-11 * total)
    rows, level = order[level <= k], level[level <= k] - 1
    near = distances[rows][np.unique(level, return_index=True)[1]]
    weights = {
        "majority": np.ones(len(near)),
        "inverse_distance": 1 / (near + 2.0**-52),
        "inverse_linear": 1 - (near - near[0]) / (near[-1] - near[0] or 1),
        "decay_1": np.exp(near[0] - near),
        "decay_4": np.exp(4 * (near[0] - near)),
    }[vote]
    counts = np.zeros((len(near), len(SCHEME)))
    np.add.at(counts, (level, tags[rows]), 1)
    return rows, sum(weights[:, None] * counts)


def verdict(distances, total, tags, settings):
    for k in (settings.k, settings.k + 1, settings.k):
        rows, totals = votes(distances, total, tags, k, settings.vote)
        best = np.flatnonzero(totals == totals.max())
        if len(best) == 1:
            break
    return min(best, key=lambda tag: (-np.sum(tags == tag), np.argmax(tags == tag))), rows, totals


@pytest.mark.parametrize(("metric", "weighting"), list(product(get_args(Metric), get_args(Weighting))))
def test_search_finds_what_brute_force_finds(metric, weighting):
    train, queries = corpus(3000, seed=1), corpus(70, seed=2).instances
    settings = Settings(metric, weighting, k=9, vote="inverse_linear")
    distances, total = all_distances(train, queries, settings)
    found = MemoryLearner.fit(train, settings).neighbours(queries)
    for neighbours, expected in zip(found, distances, strict=True):
        _, rows, totals = verdict(expected, total, train.tags, settings)
        assert sorted(neighbours.rows) == sorted(rows)
        assert neighbours.distances == pytest.approx(expected[rows], abs=1e-10 * total)
        assert neighbours.votes == pytest.approx(totals, abs=1e-6)
        assert np.bincount(neighbours.classes, neighbours.weights, len(SCHEME)) == pytest.approx(
            totals, abs=1e-6
        )


@given(
    rows=st.integers(1, 60),
    seed=st.integers(0, 1000),
    sizes=st.lists(st.integers(1, 8), min_size=1, max_size=4),
    settings=st.builds(
        Settings,
        metric=st.sampled_from(get_args(Metric)),
        weighting=st.sampled_from(get_args(Weighting)),
        k=st.integers(1, 8),
        vote=st.sampled_from(get_args(Vote)),
    ),
)
def test_small_memories_full_of_ties_vote_by_the_rules(rows, seed, sizes, settings):
    train, queries = corpus(rows, seed, sizes, None), corpus(20, seed + 1, sizes, None).instances
    distances, total = all_distances(train, queries, settings)
    tags, _, totals = zip(*(verdict(row, total, train.tags, settings) for row in distances), strict=True)
    prediction = MemoryLearner.fit(train, settings).predict(queries)
    assert prediction.tags.tolist() == list(tags)
    assert prediction.confidence == pytest.approx(np.max(totals, axis=1) / np.sum(totals, axis=1))


def assert_same_counts(train, queries, k):
    settings = Settings("mvdm", "gain_ratio", k, "majority")
    distances, total = all_distances(train, queries, settings)
    found = MemoryLearner.fit(train, settings).neighbours(queries)
    expected = [verdict(row, total, train.tags, settings)[2].tolist() for row in distances]
    assert [neighbours.votes.tolist() for neighbours in found] == expected


def test_columns_too_light_for_the_coarse_bound_still_count():
    cells = np.random.default_rng(0).integers(0, 2, (6000, 12))
    assert_same_counts(examples(cells, cells[:, 0] * I_PER), instances(cells[:40]), k=29)


def test_equal_distances_whose_coarse_bounds_differ_count_once():
    random = np.random.default_rng(0)
    train = examples(random.integers(0, 300, (2000, 1)), random.integers(0, len(SCHEME), 2000))
    assert_same_counts(train, instances(np.c_[:300]), k=5)


@pytest.mark.parametrize(
    ("cells", "tags", "winner"),
    [
        pytest.param([0, 0, 1, 1], [I_LOC, I_PER, I_PER, O], I_PER, id="one more distance"),
        pytest.param([0, 0, 1, 1, 1], [I_LOC, I_PER, I_PER, O, O], I_PER, id="commonest of the tied"),
        pytest.param([0, 0, 1], [I_PER, I_LOC, O], I_PER, id="first seen"),
    ],
)
def test_a_tie_is_broken(cells, tags, winner):
    learner = MemoryLearner.fit(examples(np.c_[cells], tags), Settings("overlap", k=1, vote="majority"))
    assert learner.predict(instances([[0]])).tags.tolist() == [winner]


def test_positions_threads_and_batches_change_nothing(monkeypatch):
    train, queries = corpus(2000, seed=1), corpus(2500, seed=2).instances
    monkeypatch.setenv("NERLOOM_THREADS", "1")
    expected = MemoryLearner.fit(train, Settings()).assess(queries)
    monkeypatch.setenv("NERLOOM_THREADS", "3")
    learner = MemoryLearner.fit(corpus(2000, seed=1, positions=None), Settings())
    few = np.arange(len(queries)) % 500 == 0
    together, apart = learner.assess(queries), learner.assess(queries.sentences(few))
    for name, measure in expected.items():
        assert np.array_equal(together[name], measure)
        assert np.array_equal(apart[name], measure[few])


def test_trying_settings_together_equals_fitting_each():
    train, held_out = corpus(500, seed=1), corpus(100, seed=2).instances
    grid = product((1, 6), get_args(Vote), ("gain_ratio", "chi_square"), get_args(Metric))
    candidates = [Settings(metric, weighting, k, vote) for k, vote, weighting, metric in grid]
    together = MemoryLearner.try_settings(train, held_out, candidates)
    for settings, tags in zip(candidates, together, strict=True):
        assert np.array_equal(tags, MemoryLearner.fit(train, settings).best_tags(held_out))


@pytest.mark.parametrize("weighting", ["gain_ratio", "chi_square"])
def test_assess_gives_vote_entropy_and_gain_ratio_distance(weighting):
    train, queries = corpus(500, seed=1), corpus(50, seed=2).instances
    learner = MemoryLearner.fit(train, Settings(weighting=weighting))
    measures = learner.assess(queries)
    assert measures["entropy"] == pytest.approx(
        [entropy(n.votes, base=2) for n in learner.neighbours(queries)]
    )
    distances, _ = all_distances(train, queries, Settings(weighting="gain_ratio"))
    assert measures["distance"] == pytest.approx(distances.min(axis=1), abs=1e-9)


def test_harvested_rows_are_matched_but_leave_the_metric_alone():
    gold = examples([[0], [0], [1], [1]], [O, O, I_PER, I_PER])
    both = examples([[0], [0], [1], [1], [0], [2]], [O, O, I_PER, I_PER, I_PER, I_LOC], harvested=2)
    queries, settings = instances([[0], [2], [3]]), Settings(k=2)
    known, harvested, unseen = MemoryLearner.fit(both, settings).neighbours(queries)
    assert known.rows.tolist() == [0, 1, 4, 2, 3, 5]
    assert known.distances == pytest.approx([0, 0, 0, 1, 1, 1])
    assert (harvested.rows[0], harvested.distances[0]) == (5, 0)
    assert unseen.distances[0] == MemoryLearner.fit(gold, settings).neighbours(queries)[2].distances[0]


def test_reweighing_treats_harvested_rows_as_gold():
    train, queries = corpus(500, seed=1), corpus(50, seed=2).instances
    as_gold = MemoryLearner.fit(train, Settings()).assess(queries)["distance"]
    for reweigh in (True, False):
        learner = MemoryLearner.fit(replace(train, harvested=200), Settings(reweigh=reweigh))
        assert np.array_equal(learner.assess(queries)["distance"], as_gold) == reweigh


def test_features_numbered_after_the_fit_are_unseen():
    learner = MemoryLearner.fit(corpus(200, seed=1), Settings())
    unseen = instances(np.full((1, len(SIZES)), UNSEEN))
    later = replace(unseen, features=np.full_like(unseen.features, 10**8))
    assert learner.assess(later)["distance"] == learner.assess(unseen)["distance"]


def test_no_rows_give_no_tags():
    prediction = MemoryLearner.fit(corpus(50, seed=1), Settings()).predict(corpus(0, seed=2).instances)
    assert len(prediction.tags) == len(prediction.spans) == 0


@pytest.mark.parametrize("metric", get_args(Metric))
def test_a_saved_model_has_the_same_bytes_and_answers(tmp_path, metric):
    train, queries = corpus(300, seed=1), corpus(50, seed=2).instances
    saved = []
    for folder in (tmp_path / "first", tmp_path / "second"):
        folder.mkdir()
        learner = MemoryLearner.fit(train, Settings(metric, k=3, vote="decay_4"))
        learner.save(folder)
        saved.append({path.name: path.read_bytes() for path in folder.iterdir()})
    assert saved[0] == saved[1]
    loaded = MemoryLearner.load(folder, SCHEME)
    assert np.array_equal(loaded.predict(queries).confidence, learner.predict(queries).confidence)


@pytest.mark.parametrize(
    ("setting", "message"),
    [({"metric": "mvmd"}, 'Did you mean "mvdm"'), ({"vote": 3}, "Choose from"), ({"k": 0}, "k is 0")],
)
def test_a_bad_setting_is_refused(setting, message):
    with pytest.raises(InputError, match=message):
        Settings(**setting)
