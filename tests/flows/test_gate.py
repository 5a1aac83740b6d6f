"""What may replace a live model, when the training data is cut, spoilt, corrected or added to."""

import json
import random
import re
import shutil
from itertools import compress
from pathlib import Path

import pytest

import flows
import nerloom
from nerloom.config import load_config
from nerloom.corpus.document import Document
from nerloom.corpus.pieces import Pieces
from nerloom.sample import FOLDER
from storage.checkpoints import Store
from storage.claims import prune
from storage.registry import Registry

ONE_CRF = {
    "systems.stacking": None,
    "systems.lone_sentences": None,
    "systems.uncased": None,
    "language": "en",
}
POOR = {"featurize.sets.poor": ["shape[0]"], "systems.crf.features": ["poor"]}
TRAIN, DEV, TEST = (
    [json.loads(line) for line in (FOLDER / "en" / f"{split}.jsonl").read_text("utf-8").splitlines()]
    for split in ("train", "dev", "test")
)
ALL = TRAIN + DEV + TEST


class Team:
    def __init__(self, folder):
        self.folder, self.registry = folder, Registry(folder / "store")

    def file(self, name, records):
        (path := self.folder / name).write_text("".join(json.dumps(each) + "\n" for each in records))
        return path

    def run(self, train, dev=None, **settings):
        """Without `dev`, a quarter of the documents are held out."""
        data = {"data.train": train, "data.dev": dev or []}
        for split, records in (("train", train), ("dev", dev)):
            if isinstance(records, list):
                data[f"data.{split}"] = self.file(f"{split}.jsonl", records)
        values = ONE_CRF | data | {"storage": self.registry.root, "ingest.dev_share": 0.25} | settings
        self.outcome = flows.train(load_config(None, values), tracking=False)
        assert self.outcome.verdict.is_live == (self.registry.live() == self.outcome.verdict.version)
        return self.outcome.verdict

    def refused(self, *data, **settings):
        verdict = self.run(*data, **settings)
        assert not verdict.is_live, verdict.text
        assert f"nerloom promote {verdict.version} --storage" in verdict.text
        return verdict.text

    def accepted(self, *data, **settings):
        verdict = self.run(*data, **settings)
        assert verdict.is_live, verdict.text
        return verdict.text


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def relabelled(records, change):
    """`change` gives an entity's new label, or None to leave it out."""
    return [
        record
        | {"entities": [each | {"label": label} for each in record["entities"] if (label := change(each))]}
        for record in records
    ]


def renamed(records, **names):
    return relabelled(records, lambda entity: names.get(entity["label"], entity["label"]))


def test_a_cut_file_is_held_back_and_named(team):
    team.accepted(ALL)
    for count in (40, 5):
        assert f"train.jsonl has {count} documents, and had 105." in team.refused(ALL[:count])


def test_a_cut_file_is_held_back_even_where_nothing_can_be_compared(team):
    team.accepted(TRAIN, DEV[:1])
    assert "has 60 documents, and had 73. Fewer than 30" in team.refused(TRAIN[:60], DEV[:1])


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ({"PER": None}, "PER is gone"),
        ({"LOC": "PLACE"}, "LOC is gone, and PLACE is new"),
        ({label: label.lower() for label in ("LOC", "MISC", "ORG", "PER")}, "LOC, MISC, ORG, PER are gone"),
        ({"PER": "LOC", "LOC": "PER"}, "PER entities are now LOC"),
    ],
)
@pytest.mark.parametrize("dev_share", [0.25, 0.01])
def test_lost_renamed_or_swapped_labels_are_held_back(team, names, cause, dev_share):
    team.accepted(ALL, **{"ingest.dev_share": dev_share})
    assert cause in team.refused(renamed(ALL, **names), **{"ingest.dev_share": dev_share})


def test_damage_that_reaches_the_held_out_documents_too_is_no_correction(team):
    team.accepted(ALL)
    chance = random.Random(0)
    assert "a loss of more than" in team.refused(
        relabelled(ALL, lambda each: chance.random() > 0.4 and each["label"])
    )


def test_dev_appended_to_train_is_held_back_unless_there_is_new_dev_data(team):
    team.accepted(TRAIN, DEV)
    assert "Most of dev.jsonl is also in the training data" in team.refused(TRAIN + DEV, DEV)
    team.accepted(TRAIN + DEV, TEST)


def test_a_stray_file_in_the_live_model_does_not_blind_the_gate(team):
    team.accepted(TRAIN, DEV)
    (team.outcome.live / ".DS_Store").write_bytes(b"\0")
    assert "a loss of more than 0.5" in team.refused(TRAIN, DEV, **POOR)


def test_a_damaged_live_model_gives_way_only_to_one_that_learnt_all_its_data(team):
    team.accepted(TRAIN[:60], DEV)
    (team.outcome.live / "model.json").write_text("{")
    assert "are damaged" in team.refused(TRAIN[:5], DEV)
    team.accepted(TRAIN, DEV)


def test_the_best_version_outlasts_a_comparison_that_could_not_be_made(team):
    team.accepted(TRAIN, DEV)
    best = team.registry.live()
    assert "Fewer than 30" in team.accepted(TRAIN + DEV, TEST[:1])
    team.registry.prune(keep=0)
    assert team.registry.model(best)
    assert "a loss of more than" in team.refused(TRAIN + DEV, TEST, **POOR)


@pytest.mark.parametrize("seed", range(2))
def test_a_small_project_goes_live_each_round(team, seed):
    records = random.Random(seed).sample(ALL, len(ALL))
    for count in range(15, len(ALL) + 1, 10):
        team.accepted(records[:count], **{"ingest.dev_share": 0.1})


def test_more_data_does_not_excuse_a_clearly_worse_model(team):
    team.accepted(TRAIN[:60], DEV[:4])
    assert "On 2" in team.refused(TRAIN, DEV[:4], **POOR)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda entity: "LOC" if entity["label"] == "ORG" and entity["text"] < "M" else entity["label"],
        lambda entity: None if entity["label"] == "PER" and " " not in entity["text"] else entity["label"],
        lambda entity: None if entity["label"] == "MISC" else entity["label"],
    ],
    ids=["a wrong label", "missed names", "an added label"],
)
@pytest.mark.parametrize("dev_share", [0.25, 0.01])
def test_corrections_and_a_new_label_go_live(team, mistake, dev_share):
    team.accepted(relabelled(ALL, mistake), **{"ingest.dev_share": dev_share})
    team.accepted(ALL, **{"ingest.dev_share": dev_share})


def as_columns(team, records):
    """A token a line, cut at every mark, which is not how nerloom cuts text."""
    rows = []
    for record in records:
        rows.append("-DOCSTART- O\n")
        for token in re.finditer(r"\w+|\S", record["text"]):
            inside = [each for each in record["entities"] if each["start"] <= token.start() < each["end"]]
            tag = f"{'BI'[inside[0]['start'] < token.start()]}-{inside[0]['label']}" if inside else "O"
            rows.append(f"{token[0]} {tag}" + "\n" * (token[0] in ",."))
    (path := team.folder / f"{len(records)}.conll").write_text("\n".join(rows))
    return path


def test_learnt_text_is_recognised_in_another_format(team):
    team.accepted(as_columns(team, TRAIN[:10] + DEV), TEST[:1])
    old = nerloom.load(team.registry.root)
    known = old.trained_on.documents([Document(record["text"]) for record in DEV + TEST])
    assert known.tolist() == [True] * len(DEV) + [False] * len(TEST)
    # On the text that it has learnt by heart, the old model would look the better one.
    assert "On 101 dev entities" in team.accepted(TRAIN, DEV + TEST)


def test_pieces_do_not_depend_on_spacing_case_or_documents():
    whole = [Document("ADA LEAVES\nShe didn't stay in the U.S. for “long”. 😀")]
    cut = [Document("Ada leaves"), Document("She did n't stay in the U.S . for `` long '' .")]
    joined = [Document("Ada leaves She didn't stay in the U.S. for long.")]
    for copy in (cut, joined):
        assert Pieces(copy).known_from(Pieces(whole).fingerprint()).all()
    assert (
        not Pieces([Document("Ada leaves today."), Document("")])
        .known_from(Pieces(whole).fingerprint())
        .any()
    )


def test_the_live_report_and_dev_data_are_kept_outside_the_model(team):
    team.accepted(TRAIN, DEV)
    live, report = team.outcome.live, team.outcome.report
    page = report.read_bytes()
    team.refused(TRAIN[:5], DEV)
    prune(Store(team.registry.root))
    team.registry.prune(keep=0)
    assert report.read_bytes() == page and not list(live.rglob("*.parquet"))


@pytest.fixture
def released(team):
    """The store of the first release, whose model learnt the English sample."""
    shutil.unpack_archive(Path(__file__).parents[1] / "model/stored/format-1-crf.zip", team.folder)
    team.registry = Registry(load_config(team.folder / "pipeline_config.yaml").storage)
    return team


def test_a_store_of_the_first_release_is_guarded_runs_and_keeps_its_versions(released):
    first = released.registry.live()
    assert "PER entities are now LOC" in released.refused(
        *(renamed(each, PER="LOC", LOC="PER") for each in (TRAIN, DEV))
    )
    assert "has 5 documents" in released.refused(TRAIN[:5], DEV[:1])
    released.accepted(TRAIN + TEST, DEV)
    assert (
        released.registry.promote(first) and nerloom.load(released.registry.root).tag("In Berlin.").entities
    )


def test_a_rollback_made_with_the_first_release_outlasts_the_upgrade(released):
    ledger = released.registry.read()
    ledger.versions[released.registry.live()].standing = "rolled back"
    released.registry.write(ledger)
    known = nerloom.load(released.registry.root).trained_on.documents([Document(it["text"]) for it in TRAIN])
    assert "which was rolled back" in released.refused(
        list(compress(TRAIN, known)), DEV, **{"publish.tolerance": 100}
    )
