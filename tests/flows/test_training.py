"""The chain on the sample, without Prefect."""

import json
import shutil
from importlib import import_module

import pytest

import flows
from nerloom.base.errors import InputError


def test_a_run_with_nothing_new_changes_nothing(trained):
    trained.run()
    before = trained.snapshot()
    statuses = {stage.name: stage.status for stage in trained.run().stages}
    assert [name for name, status in statuses.items() if status != "cached"] == ["embed", "tune"]
    assert statuses["embed"] == statuses["tune"] == "skipped"
    assert trained.snapshot() == before


def test_a_harvest_threshold_reruns_harvest_and_nothing_before_it(trained):
    assert trained.built({"harvest.min_distance": 0.0})[:3] == ["harvest", "retrain", "evaluate"]


def test_status_names_the_setting_and_writes_nothing(trained):
    before = trained.snapshot()
    results = trained.status({"harvest.max_entropy": 0.3})
    assert [results[name].status for name in ("stack", "harvest", "retrain")] == [
        "cached",
        "would run",
        "waiting",
    ]
    assert "max_entropy went from 0.05 to 0.3" in results["harvest"].reasons[0]
    assert trained.snapshot() == before


def test_only_rebuilds_one_stage_and_stops(trained):
    job = trained.run(only="segment")
    assert [(each.name, each.status) for each in job.stages] == [
        ("ingest", "cached"),
        ("segment", "built"),
    ]


def test_from_rebuilds_all_that_follows(trained):
    assert trained.built(start="harvest") == ["harvest", "retrain", "evaluate", "publish"]


def test_only_refuses_a_missing_upstream(fresh):
    with pytest.raises(InputError, match="train cannot run alone, since ingest"):
        fresh.run(only="train")
    assert not fresh.storage.exists()


def test_a_misspelt_stage_gets_a_suggestion(fresh):
    with pytest.raises(InputError, match='Did you mean "harvest"'):
        fresh.run(only="harvset")


def test_a_lost_fold_is_all_that_is_rebuilt(trained):
    shutil.rmtree(trained.storage / "checkpoints" / "train.seed_lists.fold-2")
    reasons = [reason for result in trained.run().stages for reason in result.reasons]
    assert reasons == ["train/seed_lists/fold-2: not built yet"]


def test_a_bad_file_leaves_the_store_as_it_was_even_if_another_was_read(trained):
    before = trained.snapshot()
    (trained.folder / "test.conll").write_text("Ada B-PER\nleft O\nLisbon\n. O\n")
    changed = trained.rewritten("train.jsonl", lambda records: records[1:])
    with pytest.raises(InputError, match=r"test\.conll:3"):
        trained.run({"data.train": changed, "data.test": str(trained.folder / "test.conll")})
    assert trained.snapshot() == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--train", "ragged.conll"], "ragged.conll:3"),
        (["--train", "absent.conll"], "absent.conll"),
        (["--set", "harvest.max_entropi=1"], "max_entropy"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_creates_no_store(fresh, words, message):
    (fresh.folder / "ragged.conll").write_text("Ada B-PER\nleft O\nLisbon\n. O\n")
    result = fresh.command("run", fresh.config, *words)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert not fresh.storage.exists()


def test_each_stage_is_a_prefect_task_named_as_its_module(trained):
    from prefect import Task

    from flows.training import STAGES

    assert list(trained.status()) == STAGES
    for name in STAGES:
        declared = getattr(import_module(f"tasks.{name}"), name)
        assert isinstance(declared, Task) and declared.name == name


def test_from_spares_a_stage_that_does_not_depend_on_it(trained):
    assert trained.built(start="embed")[:2] == ["featurize", "train"]


def test_a_reason_names_the_step_whose_output_changed(trained):
    reasons = trained.run({"systems.seed_lists.settings.k": 9}).stage("harvest").reasons
    assert "the output of train/seed_lists changed" in reasons[0]


def test_no_tracking_needs_no_server_and_python_gets_what_the_command_prints(trained, monkeypatch, tmp_path):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "home"))
    outcome = json.loads(trained.command("run", "--no-tracking", "--json").stdout)
    assert not list(tmp_path.glob("home/*.db"))
    result = flows.train(trained.config, tracking=False)
    assert (str(result.model), str(result.report), result.systems) == tuple(
        map(outcome.get, ("model", "report", "systems"))
    )
    assert outcome["model"] == outcome["live"] == str(trained.registry.folder(trained.registry.live()))
    assert [system["name"] for system in outcome["systems"]] == [
        "initial",
        "seed_lists",
        "stacking",
        "unannotated",
    ]


def test_a_failure_names_its_stage_and_the_command_to_resume(trained):
    (obstacle := trained.storage / "locks" / "stack.stacking").unlink()
    obstacle.mkdir()
    result = trained.command("run", "--from", "stack", "--set", "seed=0", "--no-tracking")
    assert result.returncode == 1
    assert "stack failed: " in result.stderr and "Traceback" not in result.stderr
    assert result.stderr.endswith("To resume: nerloom run --set seed=0 --no-tracking\n")
