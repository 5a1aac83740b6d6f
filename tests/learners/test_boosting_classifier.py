import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from nerloom.learners import BoostingClassifier

X = [["Mr", "Okafor"], ["in", "Lisbon"], ["the", "river"], ["Mr", "Lind"], ["in", "Oslo"], ["the", "road"]]
Y = ["PER", "LOC", "O"] * 2


def test_it_keeps_to_the_conventions_of_scikit_learn():
    check_estimator(BoostingClassifier(rounds=300), on_skip=None)


def test_it_classifies_strings_that_it_has_not_all_seen():
    classifier = BoostingClassifier(rounds=20).fit(X, Y)
    rows = [["in", "Quito"], ["Mr", "Sato"], ["the", "Oslo road"]]
    assert classifier.predict(rows).tolist() == ["LOC", "PER", "O"]
    assert classifier.decision_function(rows).argmax(axis=1).tolist() == [0, 2, 1]


def test_probabilities_reach_the_frequencies_in_noisy_data():
    rows, classes = [[0]] * 100 + [[1]] * 100, [0] * 80 + [1] * 20 + [0] * 30 + [1] * 70
    chances = BoostingClassifier(rounds=10).fit(rows, classes).predict_proba([[0], [1]])
    np.testing.assert_allclose(chances, [[0.8, 0.2], [0.3, 0.7]], atol=1e-3)


@pytest.mark.parametrize("name", ["rounds", "smoothing"])
def test_bad_options_are_named(name):
    with pytest.raises(ValueError, match=name):
        BoostingClassifier(**{name: 0}).fit(X, Y)
