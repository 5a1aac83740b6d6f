import pytest

from storage.checkpoints import Store, key_of
from storage.claims import Claim, previous_manifest, prune


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def ingredients(k):
    return {"setting": {"k": str(k)}}


def run_with(store, k, during=lambda: None):
    def fill(folder):
        (folder / "model").write_text(str(k) * 1000)
        during()

    claim = Claim(store)
    claim.add([store.manifest_path("train", key_of(ingredients(k)))])
    store.build("train", ingredients(k), fill)
    return claim


def stored(store):
    return [k for k in range(5) if store.find("train", key_of(ingredients(k)))]


def test_prune_keeps_the_last_complete_run_and_frees_the_rest(store):
    for k in (1, 2, 1):
        run_with(store, k).complete()
    assert prune(store) > 1000
    assert stored(store) == [1]
    assert prune(store) == 0


def test_prune_spares_a_running_job_even_after_a_later_one_completes(store):
    running = run_with(store, 1)
    run_with(store, 2).complete()
    prune(store)
    assert stored(store) == [1, 2]
    running.close()


def test_prune_spares_a_step_that_is_being_built(store):
    run_with(store, 1, during=lambda: prune(store)).complete()
    assert (store.find("train", key_of(ingredients(1))).checkpoint.path / "model").exists()


def test_a_failed_run_can_resume_until_another_completes(store):
    run_with(store, 1).close()
    prune(store)
    assert stored(store) == [1]
    run_with(store, 2).complete()
    prune(store)
    assert stored(store) == [2]


def test_changes_are_told_against_the_last_run_and_not_the_newest_build(store):
    for k in (1, 2, 1):
        run_with(store, k).complete()
    assert previous_manifest(store, "train").ingredients == ingredients(1)
