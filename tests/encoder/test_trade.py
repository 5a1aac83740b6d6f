"""Which threshold a cascade gets, from taggings that miss a known number of names."""

import pytest

from nerloom.corpus.document import Document, Entity
from nerloom.evaluation.trade import EVERYTHING, choose_threshold


def tagged(names, missed=0):
    return [
        Document("a " * names).with_entities(
            [Entity(2 * at, 2 * at + 1, "X", "a") for at in range(missed, names)]
        )
    ]


def choose(names, stored, deployed, given=None):
    """`stored` and `deployed` say how many names are missed at each threshold that misses any."""
    encoded = []

    def tagging(threshold, as_deployed):
        encoded.extend([threshold] * as_deployed)
        return tagged(names, (deployed if as_deployed else stored).get(threshold, 0)), threshold / 2

    threshold, trials = choose_threshold(tagged(names), tagging, given)
    return threshold, encoded, {trial.threshold: trial for trial in trials}


LOSSES = {0: 200, 0.5: 90, 0.6: 40, 0.7: 9, 0.8: 2}


def test_the_cheapest_threshold_that_holds_as_deployed_is_taken_and_no_other_is_encoded():
    threshold, encoded, trials = choose(2000, LOSSES, {0.8: 9, 0.9: 1})
    assert (threshold, encoded) == (0.9, [0.8, 0.9])
    assert trials[0.8].as_deployed and trials[0.8].f1 == pytest.approx(2 * 1991 / 3991)
    assert not trials[0.95].as_deployed and trials[EVERYTHING].f1 == 1


def test_a_small_dev_set_proves_nothing():
    assert choose(200, {}, {})[:2] == (EVERYTHING, [])


@pytest.mark.parametrize(("given", "encoded"), [(0.55, [0.55]), (0, []), (1, [])])
def test_a_given_threshold_stands_whatever_it_loses(given, encoded):
    threshold, done, trials = choose(2000, LOSSES, {0.55: 50}, given)
    assert (threshold, done) == (given, encoded) and trials[given].as_deployed
