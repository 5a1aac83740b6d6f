"""The bundled samples are well formed, and their held-out text is held out."""

import json
import re
from itertools import combinations, pairwise
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[1] / "nerloom" / "sample"
SPLITS = ("train", "dev", "test")
LABELS = {
    "en": {"PER", "ORG", "LOC", "MISC"},
    "de": {"PER", "ORG", "LOC", "MISC"},
    "zh": {"PER", "ORG", "LOC"},
}

pytestmark = pytest.mark.parametrize("language", LABELS)


def read_lines(language, name):
    return (SAMPLES / language / name).read_text(encoding="utf-8").splitlines()


def read_split(language, split):
    return [json.loads(line) for line in read_lines(language, f"{split}.jsonl")]


def passages(language, texts):
    """Every run of 13 words, or of 20 characters in Chinese."""
    unit, length = (r"\w", 20) if language == "zh" else (r"\w+", 13)
    found = set()
    for text in texts:
        units = re.findall(unit, text.casefold())
        found.update(tuple(units[i : i + length]) for i in range(len(units) - length + 1))
    return found


@pytest.mark.parametrize("split", SPLITS)
def test_entities_match_the_text_and_never_overlap(language, split):
    for document in read_split(language, split):
        text, entities = document["text"], document["entities"]
        for entity in entities:
            assert text[entity["start"] : entity["end"]] == entity["text"], document["id"]
        for left, right in pairwise(entities):
            assert left["end"] <= right["start"], document["id"]


@pytest.mark.parametrize("split", SPLITS)
def test_every_split_has_every_label(language, split):
    documents = read_split(language, split)
    labels = {entity["label"] for document in documents for entity in document["entities"]}
    assert labels == LABELS[language]


def test_document_ids_are_unique(language):
    ids = [document["id"] for split in SPLITS for document in read_split(language, split)]
    assert len(ids) == len(set(ids))


def test_no_passage_is_in_two_files(language):
    texts = {split: [document["text"] for document in read_split(language, split)] for split in SPLITS}
    texts["raw"] = read_lines(language, "raw.txt")
    found = {name: passages(language, texts[name]) for name in texts}
    for first, second in combinations(found, 2):
        assert not found[first] & found[second], (first, second)


@pytest.mark.parametrize("label", ["PER", "ORG", "LOC"])
def test_lists_hold_some_training_names_but_not_all(language, label):
    listed = set(read_lines(language, f"lists/{label}.txt"))
    names = {
        entity["text"]
        for document in read_split(language, "train")
        for entity in document["entities"]
        if entity["label"] == label
    }
    assert names & listed
    assert names - listed
