import io
import json
from pathlib import Path

import pytest

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.reading import read_corpus
from nerloom.corpus.writing import write_documents

EXPORTS = Path(__file__).with_name("exports")
TEXT = "Pia left Port Anselm"


def gold_for(name):
    return read_corpus([EXPORTS / f"gold-{'en' if '-en' in name else 'zh'}.jsonl"]).documents


def by_text(documents, *fields):
    return sorted((each.text, *(getattr(each, field) for field in fields)) for each in documents)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def written(documents, format):
    stream = io.StringIO()
    write_documents(documents, stream, format)
    return stream.getvalue()


@pytest.mark.parametrize("path", sorted(EXPORTS.glob("doccano-*")), ids=lambda path: path.name)
def test_doccanos_export_gives_each_text_once_as_it_was_corrected(path):
    fields = ["id", "entities"] + ["meta"] * ("bare" not in path.name)
    assert by_text(read_corpus([path]).documents, *fields) == by_text(gold_for(path.name), *fields)


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(EXPORTS.glob("label-*")) if path.suffix != ".conll"],
    ids=lambda path: path.name,
)
def test_label_studios_export_gives_the_newest_annotation_of_each_finished_task(path):
    corpus, (*gold, unannotated) = read_corpus([path]), gold_for(path.name)
    # JSON-MIN puts the task's id in place of the user's, and a CSV has only strings.
    fields = ["entities"] + ["id"] * (".min" not in path.name) + ["meta"] * (path.suffix == ".json")
    assert by_text(corpus.documents, *fields) == by_text(gold, *fields)
    assert [each.text for each in corpus.dropped if each.label is None] == [unannotated.text]


def test_label_studios_conll_export_loses_the_full_stops_that_it_leaves_on_names(names):
    corpus, (*gold, _) = read_corpus([EXPORTS / "label-studio-en.conll"]), gold_for("-en")
    assert sorted(entity[2:] for each in corpus.documents for entity in each.entities) == sorted(
        entity[2:] for each in gold for entity in each.entities
    )
    assert [each.line for each in corpus.repairs] == [40, 85, 253, 270]
    rows = ["Brimco B-ORG", "Corp. I-ORG", "left O", "Oxmere. B-LOC", "Why O"]
    assert names("a.conll", "\n".join(row.replace(" ", " -X- _ ") for row in rows)) == [
        "Brimco Corp./ORG",
        "Oxmere/LOC",
    ]


def test_label_studios_conll_export_of_chinese_is_refused():
    with pytest.raises(InputError, match=r"conll:2: .*Export JSON"):
        read_corpus([EXPORTS / "label-studio-zh.conll"])


def test_a_task_is_placed_by_its_id():
    corpus = read_corpus([EXPORTS / "label-studio-en.json"])
    assert len({each.line for each in corpus.documents}) == 5
    assert "label-studio-en.json:task 1: dropped" in str(corpus.dropped[0])


@pytest.mark.parametrize(("format", "start"), [("doccano", 13), ("doccano-graphemes", 3)])
def test_doccano_is_given_offsets_as_its_editor_counts_them(read, format, start):
    document = Document("👨‍👩‍👧👍🏽去青梧镇了吗", "a", [Entity(8, 11, "LOC", "青梧镇", 0.5)])
    line = written([document], format)
    assert line.isascii() and json.loads(line)["label"] == [[start, start + 3, "LOC"]]
    corpus = read("a.jsonl", line)
    assert corpus.documents[0].entities == [Entity(8, 11, "LOC", "青梧镇")]
    assert "still as a model suggested" in corpus.repairs[0].reason


def test_an_indic_conjunct_is_two_graphemes_to_doccano():
    document = Document("दिल्ली Pia", entities=[Entity(7, 10, "PER", "Pia")])
    assert json.loads(written([document], "doccano-graphemes"))["label"] == [[4, 7, "PER"]]


def test_graphemes_that_nothing_shows_can_be_named(names):
    record = lines({"text": "😀去青梧镇了吗", "label": [[2, 5, "LOC"]], "Comments": []})
    assert names("a.jsonl", record, format="doccano-graphemes") == ["青梧镇/LOC"]


@pytest.mark.parametrize("format", ["jsonl", "doccano", "label-studio", "prodigy"])
def test_ids_and_fields_come_back_whatever_they_are_called(read, format):
    meta = {"label": "spam", "text": 1, "created_at": "May", "entities": [[0, 1, "X"]], "meta": {"a": None}}
    given = Document(TEXT, "t-1", [Entity(0, 3, "PER", "Pia")], meta=meta)
    [back] = read("a.json", written([given], format), predicted=True).documents
    assert (back, back.meta) == (given, meta)


def result(start, end, label, kind="labels", **more):
    return {"type": kind, "value": {"start": start, "end": end, "text": TEXT[start:end], kind: label}} | more


def test_label_studios_fields_are_found_by_their_text_whatever_the_tag_is_called(read):
    tasks = [
        {"data": {"author": "Ada", "review": "Nobody"}, "annotations": [{"result": []}]},
        {
            "data": {"author": "Bo", "review": TEXT},
            "annotations": [{"result": [result(0, 3, ["PER"], to_name="t")]}],
        },
    ]
    documents = read("a.json", json.dumps(tasks)).documents
    assert by_text(documents, "meta") == [("Nobody", {"author": "Ada"}), (TEXT, {"author": "Bo"})]


def test_a_taxonomy_labels_a_span_unless_it_describes_a_labelled_one(names):
    results = [
        result(0, 3, ["PER"]),
        result(0, 3, [["sure"]], "taxonomy"),
        result(0, 3, ["typo"], "choices"),
        result(9, 20, [["LOC", "port"]], "taxonomy"),
    ]
    task = {"data": {"text": TEXT}, "annotations": [{"result": results}]}
    assert names("a.json", json.dumps([task])) == ["Pia/PER", "Port Anselm/LOC/port"]


def test_a_later_annotation_without_spans_corrects_an_earlier_export(save):
    def task(text, *results):
        return {"data": {"text": text}, "annotations": [{"result": list(results)}]}

    first = save("1.json", json.dumps([task(TEXT, result(0, 3, ["PER"]))]))
    second = save("2.json", json.dumps([task(TEXT)]))
    assert [each.entities for each in read_corpus([first, second]).documents] == [[]]


def binary(start, end, label, answer="accept"):
    spans = [{"start": start, "end": end, "label": label}]
    return {"text": TEXT, "spans": spans, "_input_hash": 1, "_view_id": "ner", "answer": answer}


def test_binary_answers_are_one_partly_annotated_document_even_after_converting(read):
    answers = [binary(0, 3, "PER"), binary(9, 20, "LOC"), binary(4, 8, "ORG"), binary(4, 8, "ORG", "reject")]
    corpus = read("a.jsonl", lines(*answers))
    [document] = corpus.documents
    assert ([entity.text for entity in document.entities], document.covers) == (["Pia", "Port Anselm"], set())
    assert document.entity_lines == {(9, 20, "LOC"): 2} and document.meta == {}
    assert read("b.jsonl", written([document], "jsonl")).documents == [document]
    assert not corpus.as_tags().documents


def test_a_full_annotation_outranks_later_binary_answers(names):
    manual = binary(9, 20, "LOC") | {"_view_id": "ner_manual"}
    assert names("a.jsonl", lines(manual, binary(0, 3, "PER"))) == ["Port Anselm/LOC"]


@pytest.mark.parametrize("name", ["argilla.json", "argilla-flat.jsonl"])
def test_argilla_gives_only_submitted_responses(name):
    [document] = read_corpus([EXPORTS / name]).documents
    assert (document.id, [entity.text for entity in document.entities]) == ("a", ["Pia", "Port Anselm"])
