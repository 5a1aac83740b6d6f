import io
import json
import sys

import pytest
import spacy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from spacy.training import Corpus
from typer.testing import CliRunner

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.writing import write_documents
from nerloom_cli.main import app

ENGLISH = spacy.blank("en")


def marked(text, ents=None, **groups):
    doc = ENGLISH(text)
    if ents is not None:
        doc.ents = [doc.char_span(*span) for span in ents]
    for name, spans in groups.items():
        doc.spans[name] = [doc.char_span(*span) for span in spans]
    return doc


def packed(*docs):
    return DocBin(docs=docs).to_bytes()


def written(documents):
    stream = io.TextIOWrapper(io.BytesIO())
    write_documents(documents, stream, "spacy", "en")
    return stream.buffer.getvalue()


def test_span_groups_are_read_where_they_are_the_annotation(names, read):
    nested = marked("Ulm Bank shut", sc=[(0, 8, "ORG"), (0, 3, "LOC")])
    assert names("a.spacy", packed(nested), format="spacy") == ["Ulm Bank/ORG", "Ulm/LOC"]
    both = packed(marked("Ulm Bank shut", [(0, 8, "ORG")], places=[(0, 3, "LOC")]))
    assert names("a.spacy", both) == ["Ulm Bank/ORG"]
    assert '"places" was not read' in read("a.spacy", both).repairs[0].reason
    assert names("a.spacy", both, tag_column="places") == ["Ulm/LOC"]


def test_what_spacy_holds_as_unknown_is_not_taken_for_no_name(read):
    partial = ENGLISH("Pia met Bram")
    partial.set_ents([partial.char_span(0, 3, "PER")], default="missing")
    corpus = read("a.spacy", packed(marked("No names", []), marked("Bram left"), partial))
    assert [(each.text, each.covers) for each in corpus.documents] == [
        ("No names", None),
        ("Pia met Bram", frozenset()),
    ]
    assert [(each.line, each.text) for each in corpus.dropped] == [(2, "Bram left")]


def test_documents_made_from_bare_words_are_joined_as_columns_are(read):
    doc = Doc(ENGLISH.vocab, words=["去", "白鹭", "湾"], ents=["O", "B-LOC", "I-LOC"])
    [document] = read("a.spacy", packed(doc)).documents
    assert (document.text, document.entities) == ("去白鹭湾", [Entity(1, 4, "LOC", "白鹭湾")])


@st.composite
def documents(draw):
    text = draw(st.text("ab. \n\t😀青\xa0\u200b", max_size=12))
    edge = st.integers(0, len(text))
    spans = draw(st.sets(st.tuples(edge, edge, st.sampled_from("XY")), max_size=5))
    entities = [
        Entity(*span, name) for span in spans if (name := text[span[0] : span[1]]) and name == name.strip()
    ]
    return Document(text, "7", sorted(entities), meta={"from": ["ü", 1]})


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(given=st.lists(documents(), max_size=3))
def test_writing_then_reading_keeps_texts_fields_and_overlapping_spans(read, given):
    back = read("a.spacy", written(given), predicted=True).documents
    assert [(d.text, d.id, d.meta, sorted(d.entities)) for d in back] == [
        (d.text, d.id, d.meta, d.entities) for d in given
    ]


def test_spacy_can_train_from_what_convert_writes(save, tmp_path):
    record = {"text": "Pia  left Ulm Bank.", "entities": [[0, 3, "PER"], [10, 18, "ORG"], [10, 13, "LOC"]]}
    arguments = ["convert", str(save("a.jsonl", json.dumps(record))), "-o", str(tmp_path / "a.spacy")]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    [example] = Corpus(tmp_path / "a.spacy")(ENGLISH)
    assert example.get_aligned_ner() == ["U-PER", "O", "O", "B-ORG", "L-ORG", "O"]
    assert [span.text for span in example.reference.spans["sc"]] == ["Pia", "Ulm Bank", "Ulm"]


def test_without_spacy_the_message_says_what_to_install(read, monkeypatch):
    data = packed(marked("Pia left", [(0, 3, "PER")]))
    monkeypatch.setitem(sys.modules, "spacy", None)
    for use in (lambda: read("a.spacy", data), lambda: written([])):
        with pytest.raises(InputError, match=r"nerloom\[spacy\]"):
            use()
