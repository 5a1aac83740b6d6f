"""The accurate and distilled recipes, on the English sample with a small real encoder."""

import json
import shutil
import subprocess
import sys

import pytest

import flows
import nerloom
from flows.training import chain, training_run
from nerloom.config import load_config
from nerloom.config.systems import plan_systems
from nerloom.corpus.document import Document
from nerloom.corpus.reading import read_corpus
from nerloom.evaluation.scores import score
from nerloom.model.model import Model
from nerloom.model.parts import load_part
from nerloom.sample import FOLDER
from storage.checkpoints import Store
from storage.claims import prune
from tasks.cascade import deployed
from tasks.steps.encoder_states import passages_in
from tasks.steps.tables import TableFiles

SAMPLE = FOLDER / "en"
TEXT = "Ada Okafor flew to Lisbon on Monday."
ACCURATE = {"recipe": "accurate", "train.folds": 2, "cascade.threshold": 0.9}
DISTILLED = {"recipe": "distilled", "data.unannotated": SAMPLE / "raw.txt", "train.folds": 2}


@pytest.fixture(scope="module")
def settings(snapshot):
    return {
        "data.train": SAMPLE / "train.jsonl",
        "data.dev": SAMPLE / "dev.jsonl",
        "embed.encoder": "sentence-transformers/all-MiniLM-L6-v2",
        "embed.revision": snapshot.name,
        "embed.layers": [1, 2],
    }


@pytest.fixture(scope="module")
def trained(settings, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tasks.embed.SHARD_TOKENS", 1000)
        return run(tmp_path_factory.mktemp("storage"), settings | ACCURATE)


@pytest.fixture
def storage(trained, tmp_path):
    return shutil.copytree(trained.storage, tmp_path / "storage")


def run(storage, settings, **how):
    return flows.train(load_config(None, settings | {"storage": storage}), tracking=False, **how)


def shards(storage):
    """Each shard of states, by the time at which it was built."""
    entries = [each for each in Store(storage).entries() if each.manifest.step.startswith("embed/states")]
    return {each.manifest.built_at: each.checkpoint for each in entries}


def encoded_since(before, storage):
    return [
        size
        for time, shard in shards(storage).items()
        if time not in before
        for size in passages_in(shard).values()
    ]


def test_a_copied_model_scores_as_reported_and_names_its_encoder(trained, snapshot, tmp_path):
    model = shutil.copytree(trained.model, tmp_path / "model")
    gold = read_corpus([SAMPLE / "dev.jsonl"]).documents
    [reported] = [each["dev"]["f1"] for each in trained.systems if each["name"] == trained.selected]
    assert score(gold, list(nerloom.load(model).tag_many(gold))).to_json()["f1"] == reported > 0.8
    [about] = [json.loads(path.read_text()) for path in model.rglob("encoder.json")]
    assert (about["name"], about["revision"]) == ("sentence-transformers/all-MiniLM-L6-v2", snapshot.name)


def test_the_report_shows_the_trade(trained):
    assert '"quick" decides the sentences that it is at least 0.9 sure of' in trained.notes[-1]
    assert "Read by the encoder" in trained.report.read_text("utf-8")


def test_a_small_dev_set_leaves_the_cheap_system_out(settings, storage):
    job = run(storage, settings | ACCURATE | {"cascade.threshold": None})
    assert "The encoder reads every sentence" in job.notes[-1] and not list(job.model.rglob("*quick"))


def test_a_model_from_a_folder_needs_that_folder_no_more(settings, snapshot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    shutil.copytree(snapshot, "mine")
    run(tmp_path / "storage", settings | ACCURATE | {"embed.encoder": "mine", "embed.layers": [1]})
    shutil.rmtree("mine")
    assert "Ada Okafor" in [entity.text for entity in nerloom.load("storage").tag(TEXT).entities]


def test_pruning_leaves_nothing_to_redo(settings, storage):
    run(storage, settings | ACCURATE)
    prune(Store(storage))
    config = load_config(None, settings | ACCURATE | {"storage": storage})
    chain(dry := training_run(config, dry=True), config)
    assert {stage.status for stage in dry.stages.values()} == {"cached", "skipped"}


def test_only_new_documents_are_encoded_wherever_they_stand(settings, storage, tmp_path):
    lines = (SAMPLE / "train.jsonl").read_text().splitlines()
    for place in (60, 30, 0):
        lines.insert(place, json.dumps({"text": f"It rained for {place} days.", "entities": []}))
    (tmp_path / "more.jsonl").write_text("\n".join(lines))
    before = shards(storage)
    run(storage, settings | ACCURATE | {"data.train": tmp_path / "more.jsonl"})
    assert encoded_since(before, storage) == [6, 6, 6]


def test_only_a_damaged_shard_is_encoded_again(settings, storage):
    before = shards(storage)
    damaged, *others = before.values()
    sizes = list(passages_in(damaged).values())
    (damaged.path / "float16.npy").write_bytes(b"")
    run(storage, settings | ACCURATE)
    assert others and encoded_since(before, storage) == sizes


def test_a_forced_rerun_encodes_everything_again(settings, storage):
    before, everything = shards(storage), encoded_since({}, storage)
    run(storage, settings | ACCURATE, only="embed")
    assert sorted(encoded_since(before, storage)) == sorted(everything)


def test_the_teacher_is_the_accurate_system(settings):
    teacher = plan_systems(load_config(None, settings | DISTILLED))["teacher"]
    accurate = plan_systems(load_config(None, settings | ACCURATE))["stacking"]
    assert (teacher.features, teacher.settings) == (accurate.features, accurate.settings)


def test_a_distilled_model_tags_without_an_encoder_and_raw_text_is_encoded_once(settings, storage):
    job = run(storage, settings | DISTILLED)
    assert job.stage("harvest").status == job.stage("retrain").status == "built"
    model = job.model
    assert not list(model.rglob("*.onnx"))
    script = (
        "import sys; sys.modules.update(torch=None, onnxruntime=None); import nerloom; "
        "print([entity.text for entity in nerloom.load(sys.argv[1]).tag(sys.argv[2]).entities])"
    )
    assert "Ada Okafor" in subprocess.check_output([sys.executable, "-c", script, model, TEXT], text=True)

    before = shards(storage)
    job = run(storage, settings | DISTILLED | {"seed": 1})
    assert job.stage("harvest").status == "built" and not encoded_since(before, storage)


def test_stored_states_give_the_labels_that_tagging_does(settings, storage):
    job = run(storage, settings | DISTILLED)
    [shard] = job.stage("harvest").result.shards["student"]
    parts = [load_part(part.path) for part in job.stage("stack").result.parts_of("teacher")]
    harvested = TableFiles("en", shard).labelled(*parts)
    assert len(harvested.spans) > 100
    assert parts[-1].predict(harvested.table).spans.tolist() == harvested.spans.tolist()


def test_a_teacher_with_a_cheap_stand_in_labels_as_its_cascade_does(settings, storage):
    cascade = {"systems.quick": {"like": "crf", "stands_in": {"sure": ["teacher"]}}, "cascade.threshold": 0.9}
    before = shards(storage)
    job = run(storage, settings | DISTILLED | cascade, until="harvest")
    [shard] = job.stage("harvest").result.shards["student"]
    how = deployed(job.stage("stack").result, "teacher", 0.9)
    parts = [load_part(part.path) for part in how["parts"]]
    harvested, model = TableFiles("en", shard).labelled(*parts), Model(parts, how["deployment"])
    assert [share.system.spec.name for share in model.shares(harvested.table)] == ["quick", "teacher"]
    assert model.predict(harvested.table).spans.tolist() == harvested.spans.tolist()
    assert not encoded_since(before, storage)


def test_of_odd_sentences_only_those_without_capitals_are_kept_from_the_encoder(trained):
    tagger = nerloom.load(trained.storage)
    table = tagger.table([Document(f"ADA OKAFOR FLIES TO LISBON.\n\n{TEXT.lower()}")])
    shares = {share.system.spec.name: share.sentences.tolist() for share in tagger.shares(table)}
    assert shares == {"uncased": [False, True], trained.selected: [True, False]}
