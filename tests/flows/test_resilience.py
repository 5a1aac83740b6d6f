"""A round of each drill in benchmarks/resilience.py, which holds the assertions."""

import pytest

from benchmarks.resilience import Drills


@pytest.fixture(scope="module")
def drills(sample, tmp_path_factory):
    return Drills(sample.config, tmp_path_factory.mktemp("drills"))


@pytest.mark.parametrize("drill", ["kill", "full_disk", "damage", "two_at_once"])
def test_the_next_run_gives_the_undisturbed_model(drills, drill):
    getattr(drills, drill)()
