import json

import pytest

from nerloom.base.errors import InputError
from nerloom.corpus.reading import read_corpus, read_raw

TEXT = "Pia left Port Anselm"
TOKENS = TEXT.split()
PIA, PORT = {"start": 0, "end": 3, "label": "PER"}, {"start": 9, "end": 20, "label": "LOC"}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "mentions": [{"offset": 9, "length": 11, "category": "LOC"}]},
        {"text": TEXT, "label": {"LOC": [[9, 20]]}},
        {"text": TEXT, "entities": [{"start_idx": 9, "end_idx": 20, "type": "LOC", "entity": "Port Anselm"}]},
        {"text": TEXT, "entities": [PORT | {"end": 19, "text": "Port Anselm"}]},
        {"text": TEXT, "entities": [PORT | {"start": 10, "text": "Port Anselm"}]},
        {"text": TEXT, "entities": [PORT | {"entity": "Q42"}]},
        {"text": "青梧 Port Anselm", "entities": [PORT | {"start": 7, "end": 18, "text": "Port Anselm"}]},
        {"text": TEXT, "entities": [PORT], "predicted_entities": [PIA], "model_output": {"spans": [PIA]}},
        {"text": TEXT, "tags": ["O", "O", "B-LOC", "I-LOC"]},
        {"text": TEXT, "tokens": TOKENS, "entities": [PORT]},
        {"text": TEXT, "tokens": TOKENS, "entities": [[2, 4, "LOC"]]},
        {"tokens": TOKENS, "ner": [{"start": 2, "end": 3, "label": "LOC", "text": "Port Anselm"}]},
        {"tokens": TOKENS, "ner_tags": ["O", "O", "B-LOC", "I-LOC"], "spans": ["LOC: Port Anselm"]},
        {
            "text": TEXT,
            "names.responses": [[PORT], [PIA]],
            "names.responses.status": ["submitted", "draft"],
            "names.suggestion": [PIA],
        },
    ],
)
def test_keys_and_ways_to_count(names, record):
    assert names("a.jsonl", lines(record)) == ["Port Anselm/LOC"]


def test_ends_that_always_stop_a_letter_short_are_included(read):
    corpus = read("a.jsonl", lines({"text": TEXT, "label": [[0, 2, "PER"], [9, 12, "LOC"], [14, 19, "LOC"]]}))
    assert [entity.text for entity in corpus.documents[0].entities] == ["Pia", "Port", "Anselm"]
    assert "end included" in corpus.repairs[0].reason


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "prediction": [PIA]},
        {"text": TEXT, "annotation": None, "annotation_agent": None, "prediction": []},
        {"text": TEXT, "annotation": [PIA], "annotation_agent": "a", "status": "Discarded"},
        {
            "fields": {"text": TEXT},
            "responses": {},
            "suggestions": {"spans": {"value": [PIA]}},
            "status": "pending",
        },
        {"fields": {"text": TEXT}, "responses": {"spans": [{"value": [PIA]}]}, "status": "pending"},
        {"source": TEXT, "job": {"entities": [PIA]}, "job-metadata": {"human-annotated": "no"}},
    ],
)
def test_what_nobody_annotated_is_neither_gold_nor_a_text_without_names(read, record):
    corpus = read("a.jsonl", lines({"text": "Pia", "entities": [PIA]}, record))
    assert [each.text for each in corpus.documents] == ["Pia"]
    assert (2, TEXT, None) in [(each.line, each.text, each.label) for each in corpus.dropped]


def test_two_fields_of_spans_are_refused_until_one_is_named(names):
    record = lines({"text": TEXT, "by": {"ann": [PIA], "bo": [PORT]}})
    with pytest.raises(InputError, match=r'a\.jsonl:1: .*"by\.ann", "by\.bo".*--tag-column'):
        names("a.jsonl", record)
    assert names("a.jsonl", record, tag_column="by.bo") == ["Port Anselm/LOC"]


def test_a_file_without_annotations_is_refused_beside_others_unless_it_says_that_it_has_no_names(save):
    gold = save("gold.jsonl", lines({"text": TEXT, "entities": [PIA]}))
    assert len(read_corpus([gold, save("none.jsonl", lines({"text": "No", "entities": []}))]).documents) == 2
    for name, content in {
        "a.jsonl": lines({"text": TEXT, "who": ["Pia"]}),
        "a.csv": f"text,who\n{TEXT},Pia",
    }.items():
        with pytest.raises(InputError, match=rf'{name}: no entities found.*"who".*--tag-column'):
            read_corpus([gold, save(name, content)])


def test_other_fields_are_kept_and_annotations_are_not_among_them(save):
    fields = {"Ticket No": 7, "label": "spam", "tags": [], "seen": None}
    path = save(
        "a.jsonl",
        lines({"text": TEXT, "entities": [PIA]} | fields, {"tokens": ["No"], "ner": ["O"], "n": 1}),
    )
    for documents in (read_corpus([path]).documents, read_raw([path])):
        assert [each.meta for each in documents] == [fields, {"n": 1}]


def test_ids_tell_files_and_the_records_of_one_line_apart(save):
    paths = [save(f"{month}/a.json", json.dumps([{"text": "a"}, {"text": "b"}])) for month in ("jan", "feb")]
    assert [each.id for each in read_raw(paths)] == [
        f"{month}/a.json:record {number}" for month in ("jan", "feb") for number in (1, 2)
    ]
