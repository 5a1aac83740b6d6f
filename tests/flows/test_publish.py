"""The promotion gate, with real models that are better the more of the sample they learn."""

import json

import nerloom
from nerloom.model.model import Model

ONE_SYSTEM = {f"systems.{name}": None for name in ("seed_lists", "stacking", "unannotated")}


def publish(project, documents=None, tolerance=0.5, change=lambda records: records, **data):
    """Train on the first `documents`, and return the verdict with the model's dev F1 in points."""
    train = project.rewritten("train.jsonl", lambda records: change(records[:documents]))
    overrides = {"data.train": train, "publish.tolerance": tolerance} | {
        f"data.{k}": v for k, v in data.items()
    }
    report = project.run(ONE_SYSTEM | overrides)
    assert report.verdict.is_live == (project.registry.live() == report.verdict.version)
    return report.verdict, 100 * report.systems[0]["dev"]["f1"]


def test_a_worse_model_is_held_back_with_the_reason_until_it_is_promoted(fresh):
    (good, good_f1), (poor, poor_f1) = publish(fresh), publish(fresh, 5)
    assert good.is_live and not poor.is_live
    assert f"{poor_f1:.2f} F1 against {good_f1:.2f} for {good.version}" in poor.text
    listing = fresh.command("models").stdout
    assert "held back" in listing and f"against {good_f1:.2f}" in listing
    assert fresh.command("promote", poor.version[:5]).stdout == f"Version {poor.version} is live.\n"
    assert publish(fresh, 5)[0].is_live


def test_small_losses_do_not_add_up(fresh):
    (best, a), (_, b), (_, c) = (publish(fresh, documents, tolerance=0) for documents in (None, 30, 15))
    assert a > b > c
    tolerance = max(a - b, b - c) + 0.01
    assert publish(fresh, 30, tolerance)[0].is_live
    fresh.registry.prune(keep=0)
    verdict, _ = publish(fresh, 15, tolerance)
    assert not verdict.is_live and f"{best.version}, the best version" in verdict.text


def test_a_rollback_holds_against_later_runs_and_a_new_dev_file(fresh):
    (old, _), (new, _) = publish(fresh, 20), publish(fresh)
    assert new.is_live
    fresh.registry.promote(old.version)
    for dev in ("dev.jsonl", "test.jsonl"):
        verdict, _ = publish(fresh, dev=str(fresh.folder / dev))
        assert "rolled back" in verdict.text and fresh.registry.live() == old.version
    assert publish(fresh, 60)[0].is_live


def test_a_rollback_holds_against_a_version_that_was_held_back(fresh):
    (poor, _), _, (middling, _) = (publish(fresh, documents) for documents in (5, None, 20))
    assert not middling.is_live
    fresh.registry.promote(poor.version)
    assert not publish(fresh, 20)[0].is_live


def test_changing_the_config_and_changing_it_back_restores_the_first_model(trained):
    first = trained.registry.live()
    trained.run({"systems.seed_lists.settings.k": 9, "publish.tolerance": 100})
    assert trained.registry.live() != first
    assert trained.built({"publish.tolerance": 100}) == ["publish"]
    assert trained.registry.live() == first


def test_a_live_model_that_learnt_the_new_dev_set_is_compared_on_its_own(fresh):
    publish(fresh, 40)
    learnt = fresh.rewritten("train.jsonl", lambda records: records[:20])
    verdict, _ = publish(fresh, change=lambda records: records[20:], dev=learnt, tolerance=5)
    assert verdict.is_live and "earlier dev entities" in verdict.text


def test_a_live_model_of_a_newer_format_stays_live_until_another_is_promoted(fresh):
    live = publish(fresh, 5)[0].version
    manifest = fresh.registry.folder(live) / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    verdict, _ = publish(fresh, 20)
    assert not verdict.is_live and "has format 99" in verdict.text
    fresh.registry.prune(keep=0)
    assert fresh.registry.live() == live and manifest.exists()
    fresh.registry.promote(verdict.version)
    assert publish(fresh, 20)[0].is_live


def test_a_live_model_that_needs_a_missing_extra_stays_live(fresh, monkeypatch):
    live = publish(fresh, 5)[0].version

    load_any = Model.load

    def load(folder):
        if folder.name == live:
            raise nerloom.InputError("This model needs torch.")
        return load_any(folder)

    monkeypatch.setattr(Model, "load", load)
    verdict, _ = publish(fresh, 20)
    assert not verdict.is_live and "needs torch" in verdict.text


def test_a_damaged_live_model_is_restored(trained):
    (trained.registry.folder(trained.registry.live()) / "model.json").write_text("{")
    assert trained.built() == ["publish"]
    assert "PER" in nerloom.load(trained.storage).labels


def test_prune_leaves_the_next_run_cached(trained):
    trained.run({"train.folds": 2, "publish.tolerance": 100})
    before = len(trained.snapshot())
    assert trained.command("prune", "--keep", "0").returncode == 0
    assert len(trained.snapshot()) < before
    assert trained.built({"train.folds": 2, "publish.tolerance": 100}) == []
    assert json.loads(trained.command("models", "--json").stdout)[0]["live"]


def test_prune_refuses_a_folder_that_is_no_store(fresh):
    (own := fresh.folder / "models" / "mine").mkdir(parents=True)
    assert fresh.command("prune", "--storage", ".").returncode == 2
    assert own.exists()
