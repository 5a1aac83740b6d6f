import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.options import WRITE_FORMATS
from nerloom.corpus.writing import FORMATS, write_documents
from nerloom.evaluation.scores import score

WORDS = [
    "Pia",
    "O",
    "NA",
    "#",
    "#tag",
    '"',
    ".",
    "B-PER",
    "青梧",
    "🎉",
    "Grünmoos",
    "12",
    "\\n",
    "{",
    "a,b",
    "word",
    "label",
]
LABELS = [None, None, "PER", "creative-work", "Job Title", "人名", "O"]
GAPS = [" ", " ", "\n", "\r\n", "\t", "\u2028", "\xa0"]


@st.composite
def documents(draw):
    text, entities = "", []
    for label in draw(st.lists(st.sampled_from(LABELS), max_size=6)):
        words = draw(st.sampled_from(GAPS)).join(
            draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3))
        )
        if label:
            entities.append(Entity(len(text), len(text) + len(words), label, words))
        text += words + draw(st.sampled_from(GAPS))
    return Document(text, draw(st.sampled_from(["", "7", 'a "b"'])), entities)


def written(documents, format):
    stream = io.StringIO()
    write_documents(documents, stream, format)
    return stream.getvalue()


@pytest.mark.parametrize(
    "format", [name for name in WRITE_FORMATS if name not in ("parquet", "html", "spacy", "redacted")]
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(given=st.lists(documents(), max_size=4))
def test_writing_then_reading_keeps_every_span(read, format, given):
    back = read("out.csv" if format == "csv" else "out", written(given, format), predicted=True).documents
    scores = score(given, back)
    assert scores.correct == scores.predicted == sum(len(each.entities) for each in given)
    if format != "conll":
        assert [(each.text, each.entities) for each in back] == [(each.text, each.entities) for each in given]
    if format in ("jsonl", "label-studio"):
        assert back == given


def test_jsonl_has_confidence_only_for_predictions_and_no_raw_controls():
    document = Document(
        "Pia\x1b\x9b\u2028青", "a", [Entity(0, 3, "PER", "Pia", 0.5), Entity(6, 7, "LOC", "青")]
    )
    line = written([document], "jsonl")
    assert line[:-1].isprintable() and "青" in line
    assert json.loads(line) == {
        "id": "a",
        "text": document.text,
        "entities": [
            {"start": 0, "end": 3, "label": "PER", "text": "Pia", "confidence": 0.5},
            {"start": 6, "end": 7, "label": "LOC", "text": "青"},
        ],
    }


def test_conll_cuts_a_word_at_an_entitys_edge():
    document = Document("Maltes Bruder", entities=[Entity(0, 5, "PER", "Malte")])
    assert written([document], "conll") == "Malte\tB-PER\ns\tO\nBruder\tO\n\n"


@pytest.mark.parametrize(
    "text",
    [
        "New Carrow\tB-LOC\n\nPia\tB-PER\n\n",
        "-DOCSTART-\tO\n\nPia\tB-PER\n\nWent\tO\n\n-DOCSTART-\tO\n\nNo\tO\n\n",
    ],
)
def test_conll_keeps_given_tokens_and_documents(read, text):
    assert written(read("a.conll", text).documents, "conll") == text


def test_unknown_format_names_the_known_ones():
    assert tuple(name for name in FORMATS if "." not in name) == WRITE_FORMATS
    with pytest.raises(InputError, match="jsonl, csv, parquet"):
        written([], "xml")
