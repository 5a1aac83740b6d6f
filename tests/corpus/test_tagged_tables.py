import csv
import io
import json
import multiprocessing
import pickle
import shutil
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nerloom
from nerloom.base.errors import InputError
from nerloom.corpus.formats import table_writers
from nerloom.corpus.reading import ReadOptions, read_corpus

TEXTS = ["We met Ada Müller.", None, "=1+1 in New York"]
TYPED = pa.table(
    {
        "ticket": pa.array([7, 8, None], pa.int16()),
        "note": TEXTS,
        "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
        "at": pa.array([datetime(2026, 1, 2, 3, 4, tzinfo=UTC), None, None], pa.timestamp("ns", "UTC")),
        "took": [timedelta(hours=1), None, None],
        "price": [Decimal("1.10"), None, Decimal("-2.00")],
        "share": [0.5, float("inf"), None],
        "tokens": [["x"], [], None],
        "about": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int8())),
        "blob": [b"\xff", None, b""],
    }
)


@pytest.fixture
def typed(tmp_path):
    pq.write_table(TYPED, tmp_path / "typed.parquet", row_group_size=2)
    return tmp_path / "typed.parquet"


def listed(entities):
    return [each["text"] for each in entities if each["confidence"] == 1]


def csv_rows(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def records(result):
    return list(map(json.loads, result.stdout.splitlines()))


def test_parquet_keeps_every_row_column_and_type(tag, typed, tmp_path):
    tag(typed, "--text-column", "note", "-o", tmp_path / "out.parquet")
    table = pq.read_table(tmp_path / "out.parquet")
    assert table.drop_columns("entities").schema == pq.read_schema(typed)
    assert table.drop_columns("entities").to_pylist() == TYPED.to_pylist()
    entities = table["entities"].to_pylist()
    assert list(map(listed, entities)) == [["Ada Müller"], [], ["New York"]] and entities[0][-1]["id"] == "Q1"


def test_jsonl_has_a_tables_ids_and_its_other_fields(tag, typed):
    found = records(tag(typed, "--text-column", "note", "--id-column", "Ticket"))
    assert [(each["id"], each["text"]) for each in found] == [
        ("7", TEXTS[0]),
        ("8", ""),
        ("typed.parquet:3", TEXTS[2]),
    ]
    assert found[0]["meta"] == {
        **{
            "kind": "a",
            "at": "2026-01-02T03:04:00.000000000Z",
            "took": "1:00:00",
            "price": "1.10",
            "share": 0.5,
        },
        **{"tokens": ["x"], "about": [["k", 1]], "blob": "/w=="},
    }
    assert found[1]["meta"]["share"] is None


def test_csv_keeps_each_cell_as_it_was_written(tag, save):
    rows = [
        ["id", "E-Mail", "text", "label", "label", ""],
        ["007", " a@b.c ", ' Say "Ada Müller",\r\nplease', "[1]", "1e3", "x"],
        ["", "", "", "", "", ""],
        ["NA", "", "", "-5", "true", " "],
        ["9", "", "青梧镇的水管漏了", "O", "", ""],
    ]
    csv.writer(stream := io.StringIO()).writerows(rows)
    header, *body = csv_rows(
        tag(save("a.csv", stream.getvalue() + "\r\n,,,,,\r\n"), "--to", "csv").stdout_bytes.decode()
    )
    assert header[:5] + header[-1:] == ["id", "E-Mail", "text", "label", "label_2", "entities"]
    assert [row[:5] for row in body] == [row[:5] for row in rows[1:]] and body[0][5] == "x"
    assert [body[0][2][each["start"] : each["end"]] for each in json.loads(body[0][-1])][-1] == "Ada Müller"


def test_a_lone_column_keeps_its_empty_rows(tag, save):
    found = records(tag(save("a.csv", 'note\nOne\n\nnote\n""\n'), "--text-column=note"))
    assert [each["text"] for each in found] == ["One", "", "note", ""]


def test_no_csv_cell_is_a_formula_and_offsets_count_in_the_cell(tag, save, tmp_path):
    attacks = ["=cmd|' /C calc'!A0", "+1+1", "-1+1", "@SUM(1)", " =1", "\t1", "＝1"]
    lines = [
        json.dumps({"id": each, "text": f"{each} in New York", each: [each], "n": -1}) for each in attacks
    ]
    tag(save("a.jsonl", "\n".join(lines)), "-o", output := tmp_path / "out.csv")
    header, *body = csv_rows(output.read_text("utf-8"))
    assert {cell for row in (header, *body) for cell in row if cell.strip()[:1] in [*"=+-@＝"]} == {"-1"}
    for row in body:
        assert row[0][0] == "'" and listed(entities := json.loads(row[-1])) == ["New York"]
        assert all(row[1][each["start"] : each["end"]] == each["text"] for each in entities)
    back = read_corpus([output], ReadOptions(predicted=True)).documents
    assert [each.text for each in back] == [f"{each} in New York" for each in attacks]


def test_any_type_can_be_written_as_csv(tag, typed):
    rows = list(csv.DictReader(io.StringIO(tag(typed, "--text-column=2", "--to=csv").stdout)))
    assert [rows[0][name] for name in ("ticket", "kind", "tokens", "blob")] == ["7", "a", '["x"]', "/w=="]
    assert rows[2]["price"] == "-2.00"


def test_a_workbook_keeps_its_numbers_days_and_truths(tag, save, workbook, tmp_path):
    rows = [
        ["Tickets of May"],
        ["no", "Comment", "day", "sum", "done", "code"],
        [1, "We met Ada Müller.", date(2026, 5, 1), 2, True, "007"],
        [2, None, datetime(2026, 5, 2, 9, 30), 2.5, None, 8],
        [3, 42],
    ]
    tag(save("a.xlsx", workbook(May=rows)), "--text-column=comment", "-o", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").drop("entities").rows() == [
        (1, "We met Ada Müller.", datetime(2026, 5, 1), 2.0, True, "007"),
        (2, None, datetime(2026, 5, 2, 9, 30), 2.5, None, "8"),
        (3, "42", None, None, None, None),
    ]


@pytest.mark.parametrize("characters", [1, 10_000])
def test_records_of_unlike_shapes_become_one_table(tag, save, tmp_path, monkeypatch, characters):
    monkeypatch.setattr(table_writers, "_BATCH_CHARACTERS", characters)
    given = [
        {"text": "a", "n": 1, "big": 2**60 + 1, "odd": 1, "who": {"a": 1}, "none": {}, "entities": []},
        {"text": None, "n": 1.5, "big": 0.5, "odd": "x", "who": {"b": "c"}, "lang": "New York"},
        {"lang": "New York", "odd": [True]},
    ]
    tag(save("a.jsonl", "\n".join(map(json.dumps, given))), "-o", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {
        "text": ["a", None, None],
        "n": [1, 1.5, None],
        "big": [str(2**60 + 1), "0.5", None],
        "odd": ["1", "x", "[true]"],
        "who": [{"a": 1, "b": None}, {"a": None, "b": "c"}, None],
        "none": ["{}", None, None],
        "input_entities": [[], None, None],
        "lang": [None, "New York", "New York"],
        "entities": [[], [], []],
    }


def test_a_named_key_leaves_the_other_fields_to_the_user(tag, save):
    fields = {"answer": "reject", "data": {"a": "b"}, "words": ["x"], "text": "no"}
    lines = [json.dumps({"no": 1}), json.dumps({"no": 2, "note": "In New York"} | fields)]
    found = records(tag(save("a.jsonl", "\n".join(lines)), "--text-column=note", "--id-column=no"))
    assert [(each["id"], each["text"], each.get("meta")) for each in found] == [
        ("1", "", None),
        ("2", "In New York", fields),
    ]


def test_a_table_without_rows_keeps_its_columns(tag, save, tmp_path):
    assert csv_rows(tag(save("a.csv", "n,text\n"), "--to=csv").stdout) == [["n", "text", "entities"]]
    pq.write_table(TYPED[:0], tmp_path / "a.parquet")
    tag(tmp_path / "a.parquet", "--text-column=note", "-o", tmp_path / "out.parquet")
    assert pq.read_schema(tmp_path / "out.parquet").names == [*TYPED.column_names, "entities"]


@pytest.mark.parametrize(
    ("name", "content", "option", "message"),
    [
        ("a.csv", "no,note,rank\n1,It broke,2\n", "--to=csv", 'only "no", "note", "rank".*--text-column'),
        ("a.csv", "no,note\n1,It broke\n", "--text-column=body", 'no column is "body", only "no", "note"'),
        ("a.csv", "no,text\n1,It broke\n", "--id-column=key", 'no column is "key".*--id-column'),
        ("a.csv", "no,text\n1,It broke, Ada\n", "--to=csv", r"a\.csv:2: the row has 3 cells"),
        ("a.jsonl", '{"note": "a"}', "--text-column=body", 'no column is "body", only "note"'),
        ("a.txt", "a", "--output=out.xlsx", r"\.csv or \.parquet"),
        ("a.txt", "a", "--documents=lines", 'Did you mean "line"'),
    ],
)
def test_what_is_unclear_is_refused_with_the_remedy(tag, save, name, content, option, message):
    with pytest.raises(InputError, match=message):
        tag(save(name, content), option)


def test_a_redacted_table_has_its_text_replaced_and_no_entities(tag, typed, tmp_path):
    tag(typed, "--text-column=note", "-o", tagged := tmp_path / "tagged.parquet")
    result = tag(tagged, "--text-column=note", "--to=redacted", "-o", tmp_path / "out.parquet")
    table = pq.read_table(tmp_path / "out.parquet")
    assert table.column_names == TYPED.column_names and "Only the text" in result.stderr
    assert [text and text[-6:] for text in table["note"].to_pylist()] == ["[PER].", None, " [LOC]"]
    tag(typed, "--text-column=note", "-o", tmp_path / "out.redacted.csv")
    assert "Müller" not in (tmp_path / "out.redacted.csv").read_text("utf-8")


@pytest.fixture
def tagger(model, save):
    return nerloom.load(model, gazetteers=save("names.csv", "name,label,id\nAda Müller,PER,Q1\n"))


def test_frames_get_the_taggers_entities_and_keep_all_else(tagger):
    expected = [[each._asdict() for each in tagger.tag(text or "").entities] for text in TEXTS]
    assert expected[0]
    frame = pl.DataFrame({"^note$": TEXTS, "entities": [1, 2, 3]})
    tagged = tagger.tag_frame(frame, "^note$")
    assert tagged["entities"].to_list() == expected and tagged["input_entities"].to_list() == [1, 2, 3]
    assert tagger.tag_frame(frame.clear(), "^note$").schema == tagged.schema
    frame = pd.DataFrame({"text": TEXTS, "n": pd.array([1, None, 3], "Int8")}, index=[5, 5, 1])
    tagged = tagger.tag_frame(frame)
    assert tagged.pop("entities").tolist() == expected and tagged.equals(frame)
    with pytest.raises(InputError, match='Did you mean "text"'):
        tagger.tag_frame(frame, "txt")


def test_a_pickled_tagger_keeps_its_rules_and_needs_no_folder(tagger, tmp_path):
    copy = shutil.copytree(tagger.folder, tmp_path / "copy")
    pickled = pickle.dumps(nerloom.load(copy).with_rules(tagger.overlay))
    shutil.rmtree(copy)
    back = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert back.tag(TEXTS[0]) == tagger.tag(TEXTS[0]) and back.suggest(TEXTS[:1])
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(back.tag, TEXTS[:1]) == [tagger.tag(TEXTS[0])]


@pytest.mark.parametrize("header", ["", "no,note,rank\n"])
def test_a_numbered_column_loses_no_text_to_a_header(tag, header):
    found = records(tag("--text-column=2", input=f"{header}1,One,\n2,Two,3\n"))
    assert [each["text"] for each in found] == ["One", "Two"]


def test_a_required_column_may_be_missing_from_an_earlier_file(tag, save, tmp_path):
    schema = pa.schema([pa.field("n", pa.int8(), nullable=False), ("text", pa.string())])
    pq.write_table(pa.table([[1], ["b"]], schema), tmp_path / "b.parquet")
    tag(save("a.txt", "a"), tmp_path / "b.parquet", "-o", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").select("text", "n").rows() == [("a", None), ("b", 1)]
