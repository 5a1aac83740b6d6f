import json

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nerloom.base.errors import InputError
from nerloom.corpus.checks import check_corpus
from nerloom.corpus.reading import read_corpus

TEXT = "Pia left Port Anselm"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def result(start, end, label):
    return {"result": [{"type": "labels", "value": {"start": start, "end": end, "labels": [label]}}]}


@pytest.mark.parametrize(
    "record",
    [
        {"Text": TEXT, "Entities": [{"Start": "0", "End": 3.0, "Label": " PER"}]},
        {"text": TEXT, "ents": [{"start": 0, "end": 3, "label": "PER"}], "sents": [{"start": 0, "end": 20}]},
        {"text": TEXT, "ner": [{"start": 0, "end": 3, "labels": ["PER"]}], "label": ["news"]},
        {"classes": ["PER"], "annotations": [[TEXT, {"entities": [[0, 3, "PER"]]}], None]},
        {"examples": [{"text": TEXT, "label": [[0, 3, "PER"]]}]},
        {
            "paragraphs": [
                {"sentences": [{"tokens": [{"orth": "Pia", "ner": "U-PER"}, {"orth": "left", "ner": "O"}]}]}
            ]
        },
        {"words": ["Pia", "left"], "labels": ["B-PER", "O"]},
    ],
)
def test_record_shapes_on_one_line_or_many(names, record):
    assert names("a.jsonl", lines(record)) == names("a.txt", json.dumps([record], indent=1)) == ["Pia/PER"]
    assert names("a.json", json.dumps(record, indent=1)) == ["Pia/PER"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (lines({"text": TEXT, "label": ["news"]}), "not a list of spans"),
        (lines({"text": TEXT, "label": [[0, 3, "PER"], [9, 20]]}), "is not a span"),
        (lines({"text": TEXT, "label": [[3, 0, "PER"]]}), "does not lie within"),
        (lines({"text": TEXT, "label": [[0, 3, "P\tR"]]}), "control character"),
        (lines({"tokens": ["Pia", "left"], "ner_tags": ["O"]}), "2 tokens but 1"),
        (lines({"id": 3}), 'no "text"'),
        (lines(7), "not a record"),
        ('{"text": "", "meta": ' + "[" * 101 + "]" * 101 + "}", "nested more than 100"),
        ('{"meta": ' * 100_000, "nested more than 100"),
    ],
    ids=range(9),
)
def test_bad_record_is_refused_by_its_line(read, bad, cause):
    with pytest.raises(InputError, match=rf"a\.jsonl:2: .*{cause}"):
        read("a.jsonl", lines({"text": "Fine"}) + bad)


def test_array_that_is_cut_between_records_is_refused(read):
    with pytest.raises(InputError, match=":2: the JSON array is never closed"):
        read("a.json", '[\n{"text": "Pia"},\n')


@pytest.mark.parametrize(
    ("text", "span", "repair"),
    [
        ("🎉 to Pia now", [6, 9], "in UTF-16 units"),
        ("Hi\r\nyou\r\nPia now", [7, 10], "without carriage returns"),
        ("🎉\r\n\r\n\r\nto Pia now", [8, 11], "in UTF-16 units without carriage returns"),
    ],
)
def test_other_offsets_are_repaired_and_reported(read, text, span, repair):
    corpus = read("a.jsonl", lines({"text": text, "label": [[*span, "PER"]]}))
    assert corpus.documents[0].entities[0].text == "Pia"
    assert [(each.line, each.reason) for each in corpus.repairs] == [(1, f"offsets were counted {repair}")]


def test_record_without_word_edges_follows_the_rest_of_its_file(names):
    chinese = {"text": "🎉去青梧镇了吗", "label": [[3, 6, "LOC"]]}
    assert names("a.jsonl", lines(chinese)) == ["梧镇了/LOC"]
    assert names("a.jsonl", lines(chinese, {"text": "🎉 Pia", "label": [[3, 6, "PER"]]})) == [
        "青梧镇/LOC",
        "Pia/PER",
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 9), st.sampled_from("AB")), max_size=8))
def test_longest_span_wins_and_every_other_is_listed(read, drawn):
    spans = [(start, start + length, label) for start, length, label in drawn]
    expected = []
    for span in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
        if all(span[1] <= start or end <= span[0] for start, end, _ in expected):
            expected.append(span)
    corpus = read("a.jsonl", lines({"text": "x" * 30, "label": spans}))
    assert [entity[:3] for entity in corpus.flattened().documents[0].entities] == sorted(expected)
    assert {entity[:3] for entity in corpus.documents[0].entities} == set(spans)
    assert check_corpus({"train": corpus}).splits["train"].entities["read"] == len(spans)


def test_last_copy_wins_across_a_tools_exports(save):
    first = save("1.jsonl", lines({"text": TEXT, "label": [[0, 3, "ORG"]]}))
    second = save("2.jsonl", lines({"text": TEXT, "label": [[0, 3, "PER"]]}))
    corpus = read_corpus([first, second])
    assert [each.source for each in corpus.documents] == [str(second)]
    assert [(each.file, each.text, each.label) for each in corpus.dropped] == [
        (str(first), TEXT, None),
        (str(first), "Pia", "ORG"),
    ]


def test_nerlooms_own_files_are_not_thinned(names):
    copies = [
        {"id": label, "text": TEXT, "entities": [{"start": 0, "end": 3, "label": label}]} for label in "AB"
    ]
    assert names("a.jsonl", lines(*copies)) == ["Pia/A", "Pia/B"]


def test_what_label_studio_holds_beside_the_gold_is_listed(read, names):
    annotations = [result(0, 3, "OLD"), result(0, 3, "PER"), result(0, 3, "NO") | {"was_cancelled": True}]
    task = json.dumps(
        [{"data": {"text": TEXT}, "annotations": annotations, "predictions": [result(9, 20, "LOC")]}]
    )
    assert names("a.json", task) == ["Pia/PER"]
    assert {each.label for each in read("a.json", task).dropped} == {"OLD", "NO", "LOC"}
    assert names("a.json", task, predicted=True) == ["Port Anselm/LOC"]


def test_half_an_emoji_keeps_the_offsets(read):
    corpus = read("a.jsonl", lines({"text": "\ud83d Pia", "label": [[2, 5, "PER"]]}))
    assert (corpus.documents[0].text, corpus.documents[0].entities[0].text, len(corpus.repairs)) == (
        "\ufffd Pia",
        "Pia",
        1,
    )


def test_parquet_takes_its_labels_from_the_setting_or_from_itself(names, tmp_path):
    table, path = pl.DataFrame({"tokens": [["Pia", "left"]], "ner_tags": [[1, 0]]}), tmp_path / "made"
    table.write_parquet(path)
    assert names("a.parquet", path.read_bytes(), labels=("O", "B-PER")) == ["Pia/PER"]
    with pytest.raises(InputError, match="ner_tags"):
        names("a.parquet", path.read_bytes())
    features = {"ner_tags": {"feature": {"names": ["O", "B-ORG"]}}}
    table.write_parquet(path, metadata={"huggingface": json.dumps({"info": {"features": features}})})
    assert names("a.parquet", path.read_bytes()) == ["Pia/ORG"]
    with pytest.raises(InputError, match="not a whole Parquet"):
        names("a.parquet", path.read_bytes()[:-20])


def test_brat_lists_discontinuous_spans_and_counts_a_byte_order_mark(read, save):
    save("a.txt", "\ufeff" + TEXT)
    corpus = read("a.ann", "T1\tLOC 10 21\tPort Anselm\nT2\tPER 1 4;15 21\tPia Anselm\n")
    assert [entity.text for entity in corpus.documents[0].entities] == ["Port Anselm"]
    assert [(each.line, each.reason) for each in corpus.dropped] == [(2, "the span is discontinuous")]
