"""Training files that mark only some names, call them otherwise, or do not exist."""

import json
import random

import pytest
from typer.testing import CliRunner

import flows
import nerloom
from benchmarks.common import bare_f1
from nerloom.config import load_config
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.name_lists import NameList
from nerloom.corpus.reading import read_corpus
from nerloom.evaluation.scores import score
from nerloom.model.rules.teaching import as_written, trustworthy
from nerloom.sample import FOLDER
from nerloom_cli.main import app
from storage.checkpoints import Store
from storage.registry import Registry

SAMPLE = FOLDER / "en"
TRAIN = [json.loads(line) for line in (SAMPLE / "train.jsonl").read_text("utf-8").splitlines()]
TEST = read_corpus([SAMPLE / "test.jsonl"]).documents
ONE_CRF = {f"systems.{name}": None for name in ("stacking", "lone_sentences", "uncased")}


@pytest.fixture
def file(tmp_path):
    def file(name, records, keep=lambda entity: True):
        kept = (each | {"entities": list(filter(keep, each["entities"]))} for each in records)
        (path := tmp_path / name).write_text("".join(json.dumps(each) + "\n" for each in kept))
        return path

    return file


@pytest.fixture
def run(tmp_path):
    def run(train, **settings):
        values = {"data.train": train, "storage": tmp_path / "store", "language": "en"}
        return flows.train(load_config(None, values | settings), tracking=False)

    return run


def recall(outcome, label=None):
    scores = score(TEST, nerloom.load(outcome.model).tag_many(TEST))
    return (scores.labels[label] if label else scores).recall


def messages(outcome, stage):
    store = Store(outcome.storage)
    paths = {each.path for each in outcome.stage(stage).checkpoints}
    return " ".join(
        line for it in store.entries() if it.checkpoint.path in paths for line in it.manifest.messages
    )


def test_a_file_that_never_uses_a_common_label_says_nothing_about_it(run, file):
    people = file("people.jsonl", TRAIN, lambda entity: entity["label"] == "PER")
    others = file("others.jsonl", TRAIN, lambda entity: entity["label"] != "PER")
    inferred = run([people, others], **ONE_CRF)
    assert "others.jsonl never uses PER" in messages(inferred, "ingest")
    everything = ["LOC", "MISC", "ORG", "PER"]
    naive = run([{"path": path, "covers": everything} for path in (people, others)], **ONE_CRF)
    assert "never uses" not in messages(naive, "ingest")
    assert float(bare_f1(inferred.model, TEST)) > max(80, float(bare_f1(naive.model, TEST)) + 5)
    # The held-out documents are as incomplete, and the names that it finds in them are no mistakes.
    assert inferred.systems[0]["dev"]["precision"] > 0.8


def test_a_small_file_may_lack_a_label_by_chance(run, file):
    few = file("few.jsonl", TRAIN[:3], lambda entity: entity["label"] != "PER")
    assert "never uses" not in messages(run([file("all.jsonl", TRAIN[3:]), few], **ONE_CRF), "ingest")


def test_unmarked_names_are_found_where_the_file_is_said_to_be_incomplete(run, file):
    chance = random.Random(0)
    half = file("half.jsonl", TRAIN, lambda _: chance.random() < 0.5)
    told, naive = run({"path": half, "complete": False}, **ONE_CRF), run(half, **ONE_CRF)
    assert recall(told) > max(0.7, recall(naive) + 0.15)
    assert any("not every name is marked" in note for note in told.notes)
    assert run(half, **ONE_CRF, **{"data.complete": False}).model == told.model


def test_the_gate_does_not_punish_a_model_for_finding_unmarked_names(run, file):
    places = [each | {"covers": ["LOC"]} for each in TRAIN[40:]]
    dev = {"data.dev": file("dev.jsonl", places, lambda entity: entity["label"] == "LOC")}
    first = next(entity for each in TRAIN for entity in each["entities"] if entity["label"] == "PER")
    run(
        file("a.jsonl", TRAIN[:40], lambda entity: entity["label"] != "PER" or entity is first),
        **ONE_CRF,
        **dev,
    )
    better = run(file("a.jsonl", TRAIN[:40]), **ONE_CRF, **dev)
    assert better.verdict.is_live and recall(better, "PER") > 0.7, better.verdict.text


def test_the_other_learners_leave_unknown_tokens_out(run, file):
    settings = {"recipe": "boosting", "systems.boosting.settings": {"rounds": 200, "choose_rounds": False}}
    rough = {"path": file("rough.jsonl", TRAIN[20:], lambda it: it["label"] == "LOC"), "complete": False}
    assert recall(run([file("gold.jsonl", TRAIN[:20]), rough], **settings), "PER") > 0.5
    with pytest.raises(nerloom.InputError, match="boosting learner needs some text in which every label"):
        run(rough, **settings)


def test_a_slip_in_covers_is_refused(run, file):
    with pytest.raises(nerloom.InputError, match=r'a.jsonl: it covers "PRE".*PER'):
        run({"path": file("a.jsonl", TRAIN), "covers": ["LOC", "PRE"]})


def test_only_what_is_known_is_scored():
    def entities(*places):
        return [Entity(start, end, label, "") for start, end, label in places]

    gold = Document("x" * 20, entities=entities((0, 4, "A"), (6, 9, "B")), covers=frozenset("A"))
    for place, counts in (((10, 12, "A"), 1), ((10, 12, "B"), 0), ((6, 8, "B"), 1), ((0, 4, "B"), 1)):
        assert score([gold], [gold.with_entities(entities(place))]).predicted == counts


def test_labels_are_renamed_in_every_file_and_list(run, tmp_path):
    files = {"data.dev": SAMPLE / "dev.jsonl", "data.gazetteers": SAMPLE / "lists", "gazetteer.mode": "force"}
    rename = {"data.rename": {"PER": "person", "LOC": "ORG", "MISC": None}}
    outcome = run(SAMPLE / "train.jsonl", **ONE_CRF, **files, **rename)
    assert (
        set(nerloom.load(outcome.model).labels)
        == set(outcome.systems[0]["dev"]["labels"])
        == {"ORG", "person"}
    )

    def command(*words):
        return CliRunner().invoke(app, list(map(str, words)))

    people = tmp_path / "people.jsonl"
    found = (
        nerloom.load(outcome.model)
        .tag(
            text := next(it.text for each in TEST for it in each.entities if it.label == "PER") + " said no."
        )
        .entities
    )
    people.write_text(json.dumps({"text": text, "entities": [[*each[:2], "PER"] for each in found]}))
    command("tag", outcome.model, people, "-o", tagged := tmp_path / "tagged.jsonl")
    for words in (("eval", outcome.model, people), ("score", people, tagged)):
        assert "share none" in str(refusal := command(*words).exception) and "--rename PER=person" in str(
            refusal
        )
        for assignment in ("PER=person", "person=PER"):
            assert json.loads(command(*words, "--rename", assignment, "--json").stdout)["f1"] == 1


DRUGS = [
    f"{stem}{ending}"
    for stem in ("al", "bor", "cef", "dal", "emo", "flu", "gal", "hex")
    for ending in ("izine", "olol", "amab", "epam", "oxacin")
]
FRAMES = [
    "She was given {} for two weeks.",
    "We stopped {} after a rash.",
    "A dose of {} was added at night.",
]
OTHERS = ["She was given time to rest.", "We stopped work after a week.", "The ward was quiet at night."]


@pytest.fixture
def from_lists(tmp_path):
    """The list has three drugs in four."""
    chance = random.Random(0)
    lines = (
        f"{chance.choice(FRAMES).format(chance.choice(DRUGS))} {chance.choice(OTHERS)}" for _ in range(600)
    )
    (tmp_path / "raw.txt").write_text("\n".join(lines))
    (tmp_path / "DRUG.txt").write_text("\n".join(set(DRUGS) - set(DRUGS[::4])))
    return {"data.gazetteers": tmp_path / "DRUG.txt", "data.unannotated": tmp_path / "raw.txt"}


def test_lists_and_raw_text_make_a_model_that_finds_what_the_lists_lack(run, from_lists, file):
    outcome = run([], **from_lists, language=None)
    model = nerloom.load(outcome.storage)
    for text in ("She was given zanolol for two weeks.", "SHE WAS GIVEN ZANOLOL FOR TWO WEEKS."):
        assert [(each.text.lower(), each.label) for each in model.tag(text).entities] == [("zanolol", "DRUG")]
    assert not model.tag(OTHERS[0]).entities

    assert (
        "accuracy is unknown" in outcome.notes[0]
        and "accuracy is unknown" in (outcome.model / "README.md").read_text()
    )
    assert Registry(outcome.storage).read().versions[outcome.verdict.version].dev_f1 is None
    missing = outcome.checkpoint("evaluate/missing-names").json("missing.json")
    assert {each["name"] for each in missing} & set(DRUGS) == set(DRUGS[::4])
    assert DRUGS[0] in outcome.report.read_text("utf-8").partition("Likely missing from the DRUG list")[2]
    assert model.suggest(from_lists["data.unannotated"].read_text().splitlines(), 3)

    first = [{"text": "Take alizine now.", "entities": [{"start": 5, "end": 12, "label": "DRUG"}]}]
    assert run(file("first.jsonl", first), **from_lists).verdict.is_live
    from_lists["data.gazetteers"].write_text("\n".join(DRUGS[:3]))
    assert (
        "There are 3 listed names, and there were 30."
        in run(file("first.jsonl", first), **from_lists).verdict.text
    )


def test_a_list_that_the_annotations_contradict_labels_no_raw_text(run, from_lists, file):
    from_lists["data.gazetteers"].write_text("ward\nquiet")
    gold = [
        {
            "text": f"{OTHERS[2]} Take alizine {number}.",
            "entities": [{"start": 34, "end": 41, "label": "DRUG"}],
        }
        for number in range(8)
    ]
    outcome = run(file("gold.jsonl", gold), **from_lists)
    assert "often contradict the list DRUG" in messages(outcome, "harvest")
    assert not nerloom.load(outcome.model).tag(OTHERS[2]).entities


def test_without_annotations_both_lists_and_raw_text_are_needed(from_lists):
    with pytest.raises(nerloom.InputError, match="To start without any, give both"):
        load_config(None, {"data.gazetteers": from_lists["data.gazetteers"]})
    with pytest.raises(nerloom.InputError, match="all need annotations"):
        load_config(None, from_lists | {"recipe": "memory"})


def test_a_list_loses_its_capitals_where_the_text_has_none():
    sample = [Document("She had abdominal pain and a rash. We will see Will and May about hepatitis B.")]
    diseases, people = ["Abdominal Pain", "Rash", "Hepatitis B", "AIDS"], ["Will", "May"]
    written = [as_written(NameList("", "X", names), sample, "en").names for names in (diseases, people)]
    assert written == [["abdominal pain", "rash", "hepatitis B", "AIDS"], people]


def test_a_few_wrong_matches_do_not_silence_a_list():
    names = NameList("", "X", ["rash"])
    right, wrong = Document("a rash", entities=[Entity(2, 6, "X", "rash")]), Document("a rash act")
    assert trustworthy([names], [right] * 5 + [wrong] * 9, "en")
    assert not trustworthy([names], [right] * 50 + [wrong] * 90, "en")
