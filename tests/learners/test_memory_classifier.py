"""The memory-based learner as scikit-learn's users meet it."""

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from nerloom.learners import MemoryClassifier

ROWS = [["in", "Oslo", 1], ["in", "Lima", 1], ["Ms", "Ruiz", 1], ["Ms", "Berg", 1], ["in", "time", 0]]
LABELS = ["LOC", "LOC", "PER", "PER", "O"]


@parametrize_with_checks([MemoryClassifier(k=3)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "table", [list, np.array, lambda rows: pl.DataFrame(rows, ["before", "word", "capital"], orient="row")]
)
def test_lists_arrays_and_frames_of_strings_and_codes(table):
    classifier = MemoryClassifier(k=1, positions=[-1, 0, 0]).fit(table(ROWS), LABELS)
    new = table([["Ms", "Okafor", 1], ["in", "Kyiv", 1], ["in", "vain", 0]])
    assert classifier.predict(new).tolist() == ["PER", "LOC", "O"]
    assert classifier.predict_proba(new).tolist() == [[0, 0, 1], [1, 0, 0], [0, 1, 0]]


def test_grid_search_chooses_k():
    search = GridSearchCV(MemoryClassifier(vote="majority"), {"k": [9, 1]}, cv=2).fit(ROWS * 2, LABELS * 2)
    assert (search.best_params_, search.best_score_) == ({"k": 1}, 1)


def test_positions_must_match_the_columns():
    with pytest.raises(ValueError, match="2 offsets, but X has 3 columns"):
        MemoryClassifier(positions=[0, 1]).fit(ROWS, LABELS)
