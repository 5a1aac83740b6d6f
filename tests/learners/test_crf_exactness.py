"""The CRF's kernels, held to the enumeration of every legal path."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from nerloom.base.arrays import offsets_of
from nerloom.corpus.schemes import BEGIN, SINGLE, TagScheme
from nerloom.learners.base import UNSEEN, Column, Dense, Examples, Instances
from nerloom.learners.crf.emissions import read_only
from nerloom.learners.crf.lanes import padded
from nerloom.learners.crf.lattice import MARGINAL, link_tables, new_lattice
from nerloom.learners.crf.learner import CrfLearner
from nerloom.learners.crf.masked import set_agreeing
from nerloom.learners.crf.settings import CrfSettings
from nerloom.learners.crf.training import Trainer, Weights, unknown_weights

FEATURES, DIMENSIONS, OFFSETS = 12, 6, (-1, 0, 2)
# Nine labels need several vectors for both the tags and the transitions.
SHAPES = [(1, 1), (1, 7), (2, 5), (4, 4), (9, 3)]


def random_sentence(random, labels, length):
    scheme = TagScheme("BIOES", tuple(map(str, range(labels))))
    table = random.integers(-127, 128, (4, DIMENSIONS), np.int8)
    dense = Dense(table, 0.004, random.integers(UNSEEN, 4, length, np.int32), OFFSETS)
    features = random.integers(UNSEEN, FEATURES, (length, 3), np.int32)
    return scheme, Instances(features, FEATURES, (Column(),) * 3, offsets_of([length]), (dense,))


def random_weights(random, scheme, spread=1.0):
    named = len(scheme) - 1
    features, dense = (np.zeros((rows, padded(named)), np.float32) for rows in (FEATURES + 1, 3 * DIMENSIONS))
    features[:-1, :named] = random.normal(0, spread, (FEATURES, named))
    dense[:, :named] = random.normal(0, spread, (len(dense), named))
    transitions = np.where(scheme.allowed, random.normal(size=scheme.allowed.shape), -np.inf)
    return Weights(features, dense, transitions.astype(np.float32))


def inputs(instances):
    """(tokens, features) counts, and (tokens, offsets * dimensions) vectors."""
    counts = (instances.features[:, :, None] == np.arange(FEATURES + 1)).sum(axis=1)
    block = instances.dense[0]
    vectors = np.pad(block.table[block.rows] * block.scale * (block.rows >= 0)[:, None], [(2, 2), (0, 0)])
    return counts, np.hstack([vectors[2 + offset :][: len(instances)] for offset in OFFSETS])


def tag_scores(weights, instances):
    counts, vectors = inputs(instances)
    scores = counts @ weights.features + vectors @ weights.dense
    return np.pad(scores, [(0, 0), (1, 0)])[:, : len(weights.transitions)]


def legal_paths(scheme, length):
    paths = [[0]]
    for _ in range(length):
        paths = [[*path, tag] for path in paths for tag in np.flatnonzero(scheme.allowed[path[-1]])]
    return np.array([path[1:] for path in paths if scheme.allowed[path[-1], 0]], np.int32)


def steps(paths):
    edged = np.pad(paths, [(0, 0), (1, 1)])
    return edged[:, :-1], edged[:, 1:]


def path_scores(scores, transitions, paths):
    return scores[np.arange(len(scores)), paths].sum(axis=1) + transitions[steps(paths)].sum(axis=1)


@pytest.mark.parametrize(("labels", "length"), SHAPES)
@pytest.mark.parametrize(("spread", "temperature"), [(0.5, 1), (1, 2), (6, 1)])
def test_path_marginals_and_entity_probabilities(labels, length, spread, temperature):
    random = np.random.default_rng(0)
    for _ in range(8):
        scheme, instances = random_sentence(random, labels, length)
        weights, paths = random_weights(random, scheme, spread), legal_paths(scheme, length)
        scores = path_scores(tag_scores(weights, instances), weights.transitions, paths) / temperature
        chances, best = np.exp(scores - logsumexp(scores)), paths[scores.argmax()]

        prediction = CrfLearner(weights, scheme, temperature).predict(instances)
        np.testing.assert_array_equal(prediction.tags, best)
        np.testing.assert_allclose(prediction.confidence, chances @ (paths == best), atol=1e-4)
        exact = [chances @ (paths == best)[:, first:end].all(axis=1) for first, end, _ in prediction.spans]
        np.testing.assert_allclose(prediction.span_confidence, exact, atol=1e-4)


def test_an_illegal_tag_with_a_huge_score_leaves_a_legal_path():
    random = np.random.default_rng(0)
    scheme, instances = random_sentence(random, 2, 2500)
    prediction = CrfLearner(random_weights(random, scheme, 1000), scheme, 1).predict(instances)
    assert scheme.allowed[steps(prediction.tags[None])].all()
    assert np.all((prediction.confidence > 0) & (prediction.confidence <= 1))


def test_contributions_add_up_to_the_scores():
    random = np.random.default_rng(0)
    scheme, instances = random_sentence(random, 5, 9)
    weights, tokens = random_weights(random, scheme), np.array([8, 0, 3])
    parts = CrfLearner(weights, scheme, 1).contributions(instances, tokens)
    assert (parts.columns.shape, parts.dense.shape) == ((3, 3, 21), (3, 1, 21))
    total = parts.columns.sum(axis=1) + parts.dense.sum(axis=1)
    np.testing.assert_allclose(total, tag_scores(weights, instances)[tokens], atol=1e-5)


SETTINGS = CrfSettings(
    rate=0.1 * (3 / 32) ** 0.5, dense_rate=0.1, cost=0.7, miss_cost=0.4, dropout=0, unmarked=0.6
)


def assert_a_step_follows(examples, paths, excess_of):
    """`excess_of` gives each path's share of the gradient, from the tag scores and the transitions."""
    scheme, instances = examples.scheme, examples.instances
    trainer = Trainer(examples, SETTINGS, seed=0, negligible=0)
    visits = next(trainer.epochs())
    trainer.run(visits)  # Away from zero, where many mistakes would not show.
    before = Weights(*map(np.copy, trainer.weights()))
    # With sums this large, AdaGrad is plain descent at a rate of 0.1 / 1000.
    for part in (trainer.sparse, trainer.dense, trainer.transitions):
        part.squares[:] = 1e6
    trainer.run(visits)
    after = trainer.weights()

    excess = excess_of(tag_scores(before, instances), before.transitions)
    by_tag = np.einsum("p,ptk->tk", excess, paths[:, :, None] == np.arange(len(scheme)))
    from_outside = by_tag[:, 1:] - by_tag[:, :1]
    by_step = np.zeros(scheme.allowed.shape)
    np.add.at(by_step, steps(paths), excess[:, None])
    counts, vectors = inputs(instances)
    to_unit_length = trainer.dense.scales[0] / instances.dense[0].scale

    def assert_gradient(name, part, expected):
        moved = getattr(before, name)[part] - getattr(after, name)[part]
        np.testing.assert_allclose(moved / 1e-4, expected, atol=2e-3)

    assert_gradient("features", np.s_[:, : len(scheme) - 1], counts.T @ from_outside)
    assert_gradient("dense", np.s_[:, : len(scheme) - 1], to_unit_length**2 * vectors.T @ from_outside)
    assert_gradient("transitions", scheme.allowed, by_step[scheme.allowed])


@pytest.mark.parametrize(("labels", "length"), SHAPES)
def test_a_step_follows_the_gradient_of_the_log_partition_function(labels, length):
    random = np.random.default_rng(1)
    scheme, instances = random_sentence(random, labels, length)
    paths = legal_paths(scheme, length)
    gold = paths[random.integers(len(paths))]

    def excess(scores, transitions):
        scores += SETTINGS.cost * (np.arange(len(scheme)) != gold[:, None])
        scores[gold > 0, 0] += SETTINGS.miss_cost
        return softmax(path_scores(scores, transitions, paths)) - (paths == gold).all(axis=1)

    assert_a_step_follows(Examples(instances, gold, scheme), paths, excess)


def partly_known(random, labels, length):
    """A sentence with one marked name at most, and the weight of every path: 0 unless it agrees."""
    scheme, instances = random_sentence(random, labels, length)
    paths, open_labels = legal_paths(scheme, length), random.random((2, labels)) < 0.6
    marked = np.array([[1, min(3, length), random.integers(labels)]] * (length > 1), np.int32).reshape(-1, 3)
    tags = scheme.encode(marked, instances.sentence_starts)
    tags[tags == 0] = -2
    may_be = np.append(True, open_labels[1][scheme.label_of[1:]])
    agrees = np.where(tags < 0, may_be[paths], paths == tags).all(axis=1)
    unmarked = (np.isin(scheme.prefix_of[paths], (BEGIN, SINGLE)) & (tags < 0)).sum(axis=1)
    examples = Examples(instances, tags, scheme, open_labels=open_labels)
    return examples, paths, may_be, agrees * SETTINGS.unmarked**unmarked


@pytest.mark.parametrize(("labels", "length"), SHAPES)
@pytest.mark.parametrize("spread", [1, 6])
def test_the_masked_lattice_weighs_just_the_paths_that_agree(labels, length, spread):
    random = np.random.default_rng(2)
    for _ in range(5):
        examples, paths, _, weight = partly_known(random, labels, length)
        scheme, instances = examples.scheme, examples.instances
        weights = random_weights(random, scheme, spread)
        scores = tag_scores(weights, instances)
        chances = weight * softmax(np.where(weight, path_scores(scores, weights.transitions, paths), -np.inf))
        exact = np.einsum("p,ptk->tk", chances / chances.sum(), paths[:, :, None] == np.arange(len(scheme)))

        stored = np.zeros((length, weights.features.shape[1]), np.float32)
        stored[:, : len(scheme) - 1] = scores[:, 1:]
        lattice = new_lattice(instances.sentence_starts, stored.shape[1])
        unknown, links = (
            unknown_weights(examples, SETTINGS.unmarked),
            link_tables(weights.transitions, scheme),
        )
        set_agreeing(stored, read_only(examples.tags), unknown, links, lattice)
        np.testing.assert_allclose(lattice[MARGINAL, 1:-1, : len(scheme)], exact, atol=1e-3)


@pytest.mark.parametrize(("labels", "length"), SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_a_step_follows_the_gradient_of_the_masked_likelihood(labels, length, seed):
    examples, paths, may_be, weight = partly_known(np.random.default_rng(seed), labels, length)
    tags = examples.tags

    def excess(scores, transitions):
        agreeing = weight * softmax(path_scores(scores, transitions, paths))
        has_margin = (tags > 0) & ~may_be[tags.clip(0)]
        scores[tags < 0] += SETTINGS.cost * ~may_be
        scores[has_margin] += SETTINGS.cost * (np.arange(len(may_be)) != tags[has_margin, None])
        scores[has_margin, 0] += SETTINGS.miss_cost
        return softmax(path_scores(scores, transitions, paths)) - agreeing / agreeing.sum()

    assert_a_step_follows(examples, paths, excess)
