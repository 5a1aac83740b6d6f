"""Iterative deepening, with a learner whose score is known in advance."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from nerloom.base.errors import InputError
from nerloom.corpus.schemes import TagScheme
from nerloom.learners.base import Column, Examples, Instances
from nerloom.learners.deepening import deepen, expand_grid, sample_sizes
from nerloom.learners.memory.learner import MemoryLearner

SCHEME = TagScheme("IOB1", ("PER",))
I_PER = SCHEME.tags.index("I-PER")
SENTENCE = 10


def numbered(rows, harvested=0):
    """Rows whose feature is their number. Each sentence starts with a name."""
    numbers = np.arange(rows, dtype=np.int32)
    instances = Instances(numbers[:, None], rows, (Column(),), np.arange(0, rows + 1, SENTENCE))
    return Examples(instances, np.where(numbers % SENTENCE, 0, I_PER).astype(np.int32), SCHEME, harvested)


@dataclass(frozen=True)
class Knobs:
    names: int = 0
    idle: int = 0


@pytest.fixture
def finder():
    """Finds as many names as its settings say, and keeps the samples that it is given."""

    def try_settings(examples, held_out, candidates, *, seed):
        learner.samples.append(examples)
        rows = np.arange(len(held_out))
        return (
            np.where((rows % SENTENCE == 0) & (rows < each.names * SENTENCE), I_PER, 0) for each in candidates
        )

    learner = SimpleNamespace(Settings=Knobs, try_settings=try_settings, samples=[])
    return learner


def test_a_grid_expands_in_order():
    assert expand_grid({"k": [1, 3], "window": [0]}) == [{"k": 1, "window": 0}, {"k": 3, "window": 0}]


def test_the_papers_grid_and_corpus_get_the_papers_schedule(finder):
    progress = []
    candidates = expand_grid({"names": list(range(1080))})
    result = deepen(
        finder, numbered(183_000), numbered(11_000), candidates, {}, on_round=lambda *n: progress.append(n)
    )
    rounds = result.rounds.group_by("round", "instances", maintain_order=True).agg(pl.len(), pl.sum("kept"))
    assert rounds["instances"].to_list() == [2000, 4000, 8000, 16_000, 32_000, 64_000, 128_000]
    assert rounds["len"].to_list() == [1080, 540, 270, 135, 67, 33, 16]
    assert rounds["kept"].to_list() == [540, 270, 135, 67, 33, 16, 1]
    assert result.best == {"names": 1079}
    assert progress == [(done, 7) for done in range(1, 8)]


@pytest.mark.parametrize(
    ("instances", "candidates", "sizes"),
    [
        (500, 1080, [500]),
        (9000, 1080, [2250, 4500, 9000]),
        (600_000, 1080, [2000 << doubling for doubling in range(9)]),
        (183_000, 8, [32_000, 64_000, 128_000]),
        (183_000, 1, [128_000]),
    ],
)
def test_the_schedule_fits_other_sizes(instances, candidates, sizes):
    assert sample_sizes(instances, candidates) == sizes


def test_scores_are_entity_f1_and_ties_go_to_the_earlier_candidate(finder):
    result = deepen(
        finder, numbered(100), numbered(40), expand_grid({"idle": [7, 3]}), {"names": 1, "idle": 5}
    )
    assert result.rounds.columns == ["round", "instances", "idle", "f1", "kept"]
    assert result.rounds["f1"].to_list() == pytest.approx([0.4, 0.4])
    assert result.best == {"idle": 7}


def test_samples_are_seeded_nested_whole_sentences_that_know_their_harvest(finder):
    for seed in (0, 0, 1):
        deepen(finder, numbered(8000, harvested=3000), numbered(40), [{}] * 4, {}, seed=seed)
    small, large, again, _, other, _ = (sample.instances.features.ravel() for sample in finder.samples)
    assert set(small) < set(large)
    assert np.array_equal(small % SENTENCE, np.arange(4000) % SENTENCE)
    assert np.array_equal(small, again)
    assert not np.array_equal(small, other)
    assert finder.samples[0].harvested == np.sum(small >= 5000)


def test_the_window_that_shows_the_clue_wins():
    random = np.random.default_rng(0)
    features = (random.integers(0, 2, (400, 2)) + np.array([0, 2])).astype(np.int32)
    instances = Instances(features, 4, (Column(-1), Column(0)), np.arange(401))
    examples = Examples(instances, features[:, 0] * I_PER, SCHEME)
    result = deepen(MemoryLearner, examples, examples, expand_grid({"window": [0, 1]}), {"k": 1})
    assert result.best == {"window": 1}
    assert result.rounds["f1"][0] == 1 > result.rounds["f1"][1]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"k": []}, "no settings to try"),
        ({"metrik": ["mvdm"]}, 'Did you mean "metric"'),
        ({"k": [3, 0]}, "k is 0"),
        ({"window": [-1]}, "window is -1"),
    ],
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises(InputError, match=message):
        deepen(MemoryLearner, numbered(40), numbered(40), expand_grid(grid), {})
