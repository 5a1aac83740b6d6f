"""The chain on the samples and on awkward corpora."""

import json
import random

import pytest

import nerloom
from benchmarks.common import write_conll
from nerloom.corpus.document import Document
from nerloom.corpus.reading import read_corpus
from nerloom.evaluation.scores import score
from nerloom.sample import FOLDER
from nerloom.text.segment import segment
from storage.files import files_in


def deployed_scores(run, path):
    gold = read_corpus([path]).documents
    return score(gold, list(nerloom.load(run.model).tag_many(gold))).to_json()


@pytest.mark.parametrize("language", ["en", "de", "zh"])
@pytest.mark.parametrize("learner", ["memory", "boosting", "crf"])
def test_any_learner_stacks_and_harvests_in_any_language(train, language, learner):
    features = {"memory": ["memory_paper"], "boosting": ["boosting_paper"], "crf": ["local"]}[learner]
    systems = {
        "first": {"learner": learner, "features": features},
        "second": {"like": "first", "builds_on": "first", "features": "tag_window"},
        "student": {"like": "second", "harvest_from": "second"},
    }
    if learner == "boosting":
        systems["first"]["settings"] = {"rounds": 300}
    run = train(language, recipe="boosting", systems={"boosting": None, "gazetteer": None} | systems)
    assert run.names == list(systems)
    assert json.loads((run.checkpoint("harvest/for-student").path / "harvest.json").read_text())["kept"] > 0
    assert min(run.f1("test", name) for name in systems) > 50
    assert deployed_scores(run, FOLDER / language / "test.jsonl") == run.scores("test")


def test_another_learner_is_tuned_on_a_grid_from_the_config(train):
    run = train(**{"tune.grids.crf": {"rate": [1e-9, 0.2], "window": [0, 2]}})
    assert json.loads((run.checkpoint("tune/crf").path / "best.json").read_text())["rate"] == 0.2


def test_the_model_is_the_same_at_any_thread_count_and_whatever_the_test_set(train, monkeypatch):
    models = []
    for threads, test in (("1", "test"), ("3", "dev")):
        monkeypatch.setenv("NERLOOM_THREADS", threads)
        run = train(
            recipe="ensemble",
            **{
                "systems.boosting.settings.rounds": 200,
                "train.folds": 2,
                "data.test": FOLDER / "en" / f"{test}.jsonl",
            },
        )
        models.append([run.checkpoint(step).digest for step in ("retrain/self_trained", "evaluate/model")])
    assert models[0] == models[1]


def test_a_new_test_file_retrains_nothing(train, tmp_path):
    train(storage=tmp_path)
    before = set(files_in(tmp_path))
    train(storage=tmp_path, **{"data.test": FOLDER / "en" / "dev.jsonl"})
    new = {name.split("/")[1] for name in set(files_in(tmp_path)) - before if name.startswith("checkpoints")}
    assert "segment.test" in new and not [
        name for name in new if name.startswith(("train", "stack", "embed"))
    ]


def test_on_lone_sentences_a_model_of_documents_is_one_trained_without_them(train, tmp_path):
    documents = write_conll(
        read_corpus([FOLDER / "en" / "train.jsonl"]).documents, tmp_path / "documents.conll"
    )
    sentences = tmp_path / "sentences.conll"
    sentences.write_text(
        "".join(line for line in documents.read_text().splitlines(True) if "-DOCSTART-" not in line)
    )
    with_them = train(**{"data.train": documents, "systems.crf.publishable": False})
    without = train(**{"data.train": sentences, "systems.stacking": None})
    texts = [line.split(". ")[0] for line in (FOLDER / "en" / "raw.txt").read_text("utf-8").splitlines()]
    texts = [text for text in texts if len(segment([Document(text)], "en").sentence_starts) == 2]
    assert len(texts) > 40
    # Documents keep together in a fold, so the two differ a little in what they learn out of fold.
    some, others = (
        [entity for each in nerloom.load(run.model).tag_many(texts) for entity in each.entities]
        for run in (with_them, without)
    )
    assert [each[:4] for each in some] == [each[:4] for each in others]
    assert [each.confidence for each in some] == pytest.approx([each.confidence for each in others], abs=0.05)


def test_a_corpus_column_is_used_where_given_and_guessed_elsewhere(train, tmp_path):
    # Only the part of speech tells a name, and only the ending tells the part of speech.
    chance = random.Random(0)

    def row():
        stem = "".join(chance.choices("bcdfghklmn", k=5))
        return chance.choice([f"{stem}ov NNP B-PER", f"{stem}ed VBD O", f"{stem}ly RB O"])

    (tmp_path / "train.conll").write_text("\n\n".join("\n".join(row() for _ in range(6)) for _ in range(200)))
    (tmp_path / "odd.conll").write_text("zzzed NNP B-PER\nzzzov VBD O\nzzzly RB O\n")
    only_pos = {"data.train": tmp_path / "train.conll", "featurize.sets.memory_paper": ["corpus_pos[0]"]}
    run = train(records=[], recipe="memory", **only_pos, **{"tune.enabled": False})
    assert deployed_scores(run, tmp_path / "odd.conll")["f1"] == 1
    assert [entity.text for entity in nerloom.load(run.model).tag("klmnded fgdcbov klmndly").entities] == [
        "fgdcbov"
    ]


def relabelled(records, label):
    return [
        each | {"entities": [e | {"label": label(e)} for e in each["entities"] if label(e)]}
        for each in records
    ]


def lower_cased(records):
    return [
        each
        | {
            "text": each["text"].lower(),
            "entities": [e | {"text": e["text"].lower()} for e in each["entities"]],
        }
        for each in records
    ]


@pytest.mark.parametrize(
    ("change", "floor"),
    [
        (lambda records: relabelled(records, lambda entity: "PER" * (entity["label"] == "PER")), 75),
        (lambda records: relabelled(records, lambda entity: f"L{sum(entity['text'].encode()) % 50}"), 45),
        (lower_cased, 60),
    ],
    ids=["one label", "50 labels", "lower case"],
)
def test_it_trains_sensibly_on(change, floor, train, records, tmp_path):
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, change(records("test")))))
    assert (
        train(records=change(records("train")), **{"data.test": tmp_path / "test.jsonl"}).f1("test") > floor
    )


def test_twenty_sentences_are_enough_to_start(train, records):
    run = train(records=records("train")[:4], **{"data.test": FOLDER / "en" / "test.jsonl"})
    assert run.f1("test") > 25
    assert "accuracy is unknown" in run.notes[0]


@pytest.mark.parametrize("recipe", ["fast", "memory", "boosting", "ensemble"])
def test_even_one_sentence_gives_a_model(train, recipe):
    run = train(records=[{"text": "We met Ada today.", "label": [[7, 10, "PER"]]}], recipe=recipe)
    assert nerloom.load(run.model).labels == ("PER",)


@pytest.mark.parametrize("rename", [str.lower, "Some {}".format])
def test_a_dev_set_with_other_labels_is_refused(rename, train, records, tmp_path):
    dev = relabelled(records("dev"), lambda entity: rename(entity["label"]))
    (tmp_path / "dev.jsonl").write_text("\n".join(map(json.dumps, dev)))
    with pytest.raises(nerloom.InputError, match=r"dev\.jsonl.*LOC.*`rename: \{"):
        train(**{"data.dev": tmp_path / "dev.jsonl"})


def test_a_list_takes_the_corpus_spelling_of_its_label(train, tmp_path):
    (tmp_path / "per.txt").write_text("Zork Blug\n")
    run = train(**{"data.gazetteers": tmp_path, "gazetteer.mode": "force"})
    assert nerloom.load(run.model).tag("We met zork blug.").entities[0][2:4] == ("PER", "zork blug")


@pytest.mark.parametrize(
    ("language", "text", "name"),
    [("ko", "어제 서울에서 만났다.", "서울"), ("tr", "Dün Ankara'da kaldık.", "Ankara")],
)
def test_a_name_is_found_under_its_suffix(train, language, text, name):
    record = {"text": text, "label": [[text.index(name), text.index(name) + len(name), "LOC"]]}
    run = train(language=language, records=[record])
    assert [entity.text for entity in nerloom.load(run.model).tag(text).entities] == [name]
