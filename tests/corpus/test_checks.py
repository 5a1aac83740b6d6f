import json

import pytest

from nerloom.corpus.checks import DataReport, check_corpus

TRAIN = [
    *({"text": f"Quillon paid {n}", "label": [[0, 7, "ORG"]]} for n in range(10)),
    {"text": "Quillon sang", "label": [[0, 7, "org"]]},
    {"text": "Brimcos pay", "label": [[0, 6, "ORG"], [0, 4, "ORG"]]},
    {"text": "Eastmere", "label": [[0, 8, "LOC"]], "answer": "reject"},
]
TEST = [
    {"text": "Quillon  paid 3", "label": []},
    {"text": "Pia", "entities": [{"start": 0, "end": 3, "label": "PER", "confidence": 0.9}]},
]


@pytest.fixture
def report(read):
    splits = {"train": TRAIN, "test": TEST}
    return check_corpus(
        {name: read(f"{name}.jsonl", "\n".join(map(json.dumps, splits[name]))).flattened() for name in splits}
    )


def test_each_kind_of_mistake_is_found_at_its_line(report):
    assert {(each.kind, each.split, each.line) for each in report.findings} == {
        ("mixed-labels", "train", 11),
        ("label-case", "train", 11),
        ("rare-label", "train", 11),
        ("cut-word", "train", 12),
        ("overlap", "test", 1),
        ("rare-label", "test", 2),
        ("predicted", "test", 2),
    }


def test_summary_counts_and_only_details_quote_the_corpus(report):
    assert report.summary()[:2] == [
        "train: 12 documents, 14 entities read = 12 used + 2 dropped",
        "train: ORG 11, org 1",
    ]
    for name in ("Quillon", "Brim", "Eastmere"):
        assert name in str(report.details())
        assert name not in str(report.summary())


def test_report_survives_json(report):
    assert DataReport.from_json(json.loads(json.dumps(report.to_json()))) == report


def test_long_sentence_shared_by_different_documents_is_overlap(read):
    shared = "".join(f"{word} O\n" for word in ["harbour", "pilots"] * 4)
    train, test = (read(name, f"-DOCSTART- O\n\nToday O\n\n{name} O\n\n{shared}") for name in ("a", "b"))
    assert [(each.kind, each.line) for each in check_corpus({"test": test, "train": train}).findings] == [
        ("overlap", 7)
    ]
