"""Entities that nest, cross or share a span, through every format."""

import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.reading import ReadOptions, read_corpus
from nerloom.corpus.redaction import redacted
from nerloom.corpus.source import line_of
from nerloom.corpus.writing import write_documents
from nerloom.evaluation.scores import score
from nerloom_cli.main import app

TEXT = "Bank of Oxmere"
NESTED = ["Bank of Oxmere/ORG", "Oxmere/LOC"]
ROWS = [("Bank", "B-ORG", "O"), ("of", "I-ORG", "O"), ("Oxmere", "I-ORG", "B-LOC")]
OVERLAPPING = Document(TEXT, "a", [Entity(0, 14, "ORG", TEXT), Entity(8, 14, "LOC", "Oxmere")])


@st.composite
def documents(draw):
    """With any set of spans that have no white space at an edge."""
    text = draw(st.text("aB é青😀=\"',\n", min_size=1, max_size=12))
    offsets = st.integers(0, len(text))
    spans = draw(st.sets(st.tuples(offsets, offsets, st.sampled_from(["A", "B c"])), max_size=12))
    entities = [Entity(start, end, label, text[start:end]) for start, end, label in sorted(spans)]
    entities = [each for each in entities if each.text and each.text == each.text.strip()]
    return Document(f"{text} x", "a", sorted(entities, key=lambda each: (each.start, -each.end)))


def written(documents, format):
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n", write_through=True)
    losses = write_documents(documents, stream, format, "en")
    return stream.buffer.getvalue(), losses


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "doccano", "label-studio", "prodigy", "spacy"])
@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(given=st.lists(documents(), min_size=1, max_size=3))
def test_any_set_of_spans_survives_writing_and_reading(read, format, given):
    if format == "spacy":
        pytest.importorskip("spacy")
    data, losses = written(given, format)
    back = read(f"a.{format}", data, predicted=True).documents
    assert [(each.text, sorted(each.entities)) for each in back] == [
        (each.text, sorted(each.entities)) for each in given
    ]
    assert not losses


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(gold=st.lists(documents(), min_size=1, max_size=3), data=st.data())
def test_any_set_of_spans_survives_jsonl_and_the_scorer(read, gold, data):
    found = [each.with_entities([e for e in each.entities if data.draw(st.booleans())]) for each in gold]
    total, kept = (sum(len(each.entities) for each in side) for side in (gold, found))
    # With other white space, the scorer has to line the texts up.
    indented = [
        Document(f" {each.text}", "a", [e._replace(start=e.start + 1, end=e.end + 1) for e in each.entities])
        for each in found
    ]
    gold = read("gold.jsonl", written(gold, "jsonl")[0]).documents
    for side in (found, indented):
        scores = score(gold, read("found.jsonl", written(side, "jsonl")[0], predicted=True).documents)
        assert (scores.gold, scores.predicted, scores.correct) == (total, kept, kept)


def test_eval_and_score_count_nested_gold(save, model):
    gold = save("a.conll", table(" "))
    for words, correct in (
        (["score", gold, save("b.conll", "Bank O\nof O\nOxmere B-LOC\n")], [1]),
        (["eval", model, gold], [0, 1]),
    ):
        printed = CliRunner().invoke(app, [*map(str, words), "--tag-column=2,3", "--json"]).stdout
        assert json.loads(printed)["gold"] == 2 and json.loads(printed)["correct"] in correct


@given(documents())
def test_redaction_leaves_just_the_characters_that_no_entity_has(document):
    covered = {at for entity in document.entities for at in range(*entity[:2])}
    left = redacted(document).text.replace("[A]", "").replace("[B c]", "")
    assert left == "".join(each for at, each in enumerate(document.text) if at not in covered)


def test_overlapping_entities_are_redacted_as_the_longest():
    entities = [Entity(0, 4, "A", "Bank"), Entity(2, 14, "B", "nk of Oxmere"), Entity(8, 10, "C", "Ox")]
    assert written([Document(f"{TEXT}!", entities=entities)], "redacted")[0] == b"[B]!\n"


def test_tags_say_what_they_flattened():
    data, [loss] = written([OVERLAPPING], "conll")
    assert b"LOC" not in data and '1 left out, the first being LOC "Oxmere"' in loss


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "spacy", "prodigy"])
def test_what_is_known_of_a_text_is_kept_or_its_loss_is_said(read, format):
    if format == "spacy":
        pytest.importorskip("spacy")
    given = [Document(TEXT, "a", OVERLAPPING.entities, covers=each) for each in (None, set(), {"ORG"})]
    data, losses = written(given, format)
    back = read(f"a.{format}", data, predicted=True).documents
    assert "true of 2 here" in losses[0] if format == "prodigy" else (back, losses) == (given, [])


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_an_entitys_id_comes_back(read, format):
    given = Document(TEXT, "a", [Entity(0, 14, "ORG", TEXT, 1.0, "Q1"), Entity(8, 14, "LOC", "Oxmere", 0.5)])
    assert read(f"a.{format}", written([given], format)[0]).documents == [given]


def table(separator, *header):
    return "".join(separator.join(row) + "\n" for row in ([header] if header else []) + ROWS)


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("a.conll", table(" "), "2,3"),
        ("a.tsv", "".join(f"{n}\t{line}" for n, line in enumerate(table("\t").splitlines(True), 1)), "4, 3"),
        ("a.conll", table("\t", "token", "outer", "inner"), "outer,inner"),
        ("a.csv", table(",", "token", "outer", "inner"), "outer,inner"),
        ("a.tsv", table("\t", "TOKEN", "NE-COARSE-LIT", "NE-NESTED"), "NE-COARSE-LIT,NE-NESTED"),
        ("a.jsonl", json.dumps(dict(zip(("tokens", "a", "b"), zip(*ROWS, strict=True), strict=True))), "a,b"),
        (
            "a.jsonl",
            json.dumps({"text": TEXT, "a": [[0, 14, "ORG"]], "b": [[8, 14, "LOC"], [0, 14, "ORG"]]}),
            "a,b",
        ),
    ],
)
def test_several_columns_of_tags_are_layers(names, read, name, content, columns):
    assert names(name, content, tag_column=columns) == NESTED
    assert read(name, content, tag_column=columns).documents[0].meta == {}
    with pytest.raises(InputError):
        read(name, content, tag_column=f"{columns},9")


def test_layers_can_be_read_from_a_pipe(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(table(" ").encode()))))
    assert read_corpus(["-"], ReadOptions(tag_column="2,3")).documents[0].entities == OVERLAPPING.entities


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|value


#Text=Bank of Oxmere
1-1\t0-4\tBank\tORG[1]
1-2\t5-7\tof\tORG[1]
1-3\t8-14\tOxmere\tORG[1]|LOC[2]
"""
BIOC = f"""<collection><document><id>1</id><passage><offset>0</offset><text>{TEXT}</text>
<annotation><infon key="type">LOC</infon><location offset="8" length="6"/><text>Oxmere</text></annotation>
<annotation><infon key="type">ORG</infon><location offset="0" length="14"/><text>{TEXT}</text></annotation>
</passage></document></collection>"""


@pytest.mark.parametrize(
    "content",
    [
        WEBANNO,
        BIOC,
        f"1|t|{TEXT}\n1|a|\n1\t8\t14\tOxmere\tLOC\n1\t0\t14\t{TEXT}\tORG\n",
        "<ORG>Bank of <LOC>Oxmere</LOC></ORG>",
        '<ENAMEX TYPE="ORG">Bank of <ENAMEX TYPE="LOC">Oxmere</ENAMEX></ENAMEX>',
        "Bank (ORG*\nof *\nOxmere (LOC))\n",
        json.dumps({"tokenized_text": TEXT.split(), "ner": [[2, 2, "LOC"], [0, 2, "ORG"]]}),
        "text,start,end,label\nBank of Oxmere,8,14,LOC\nBank of Oxmere,0,14,ORG\n",
    ],
    ids=["webanno", "bioc", "pubtator", "tags", "muc", "brackets", "gliner", "span-rows"],
)
def test_span_formats_read_nested_entities(names, content):
    assert names("a.csv" if content.startswith("text,") else "a.txt", content) == NESTED


def test_nested_brat_entities_keep_their_own_lines(save, read):
    save("a.txt", TEXT)
    [document] = read("a.ann", f"T1\tORG 0 14\t{TEXT}\nT2\tMISC 0 4\tBank\n").documents
    assert [line_of(document, entity) for entity in document.entities] == [1, 2]
