"""Tables as pandas and Hugging Face's datasets write them, and others with a text on each row."""

import csv
import io
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerloom.base.errors import InputError
from nerloom.corpus.literals import parse_literal
from nerloom.corpus.reading import read_raw

FROM_DATASETS = """id,tokens,ner_tags
0,"['Nessa' ""O'Dwyer"" 'said' '""' 'hi' ',' 'to' 'Bram' 'at' 'Wendle' 'Bay'
 'on' 'a' 'long' 'grey' 'day' '.']",[1 2 0 0 0 0 0 1 0 3 4 0 0 0 0 0 0]
1,['Ja'],[0]
"""


def table(*rows):
    stream = io.StringIO()
    csv.writer(stream).writerows(rows)
    return stream.getvalue()


def test_numpy_lists_have_no_commas_and_run_over_lines(names):
    labels = ("O", "B-PER", "I-PER", "B-LOC", "I-LOC")
    assert names("a.csv", FROM_DATASETS, labels=labels) == ["Nessa O'Dwyer/PER", "Bram/PER", "Wendle Bay/LOC"]
    with pytest.raises(InputError, match="holds integers"):
        names("a.csv", FROM_DATASETS)


def test_a_list_that_numpy_shortened_is_refused(read):
    with pytest.raises(InputError, match=r":2: NumPy left out.*Parquet"):
        read("a.csv", table(["tokens", "tags"], [np.array(["a"] * 1200), np.array(["O"] * 1200)]))


@given(st.lists(st.text() | st.integers(-999, 999) | st.none() | st.dictionaries(st.text(), st.booleans())))
def test_a_printed_list_is_read_back(values):
    assert parse_literal(repr(values)) == values
    assert parse_literal(str(np.array(values, object))) == values


@pytest.mark.parametrize("cell", ["[sic]", "[...]", "[1] [2]", "[1)", "[" * 999, "[__import__('os')]", "{1}"])
def test_other_cells_stay_text(cell):
    assert parse_literal(cell) == cell


@pytest.mark.parametrize(
    "rows",
    [
        [["text", "entities"], ["Pia left", [(np.int64(0), np.int64(3), np.str_("PER"))]]],
        [["text", "spans"], ["Pia left", np.array([{"start": 0, "end": 3, "label": "PER"}])]],
        [["text", "spans"], ["  Pia left", [[2, 5, "PER"]]]],
        [["text", "spans"], ["  Pia left", [[0, 3, "PER"]]], ["```"]],
        [["text", "labels"], ["Pia left", "B-PER O"], ["No", "O"]],
        [["text", "labels"], [["Pia", "left"], ["PER", "O"]]],
        [["Sentence", "Sentence #", "chunks", "gold"], ["Pia left", "1", "B-NP B-VP", "B-PER O"]],
        [["text", "sentence", "start", "end", "label"], ["Pia", "Pia left", "0.0", "3.0", "PER"], ["", "No"]],
        [["token", "start", "end", "tag"], ["Pia", 0, 3, "B-PER"], ["left", 4, 8, "O"]],
        [["word", "label", "iob"], ["Pia", "PER", "B"], [], ["left", "", "O"]],
    ],
)
def test_each_shape_gives_the_name(names, rows):
    assert names("a.csv", table(*rows)) == ["Pia/PER"]


def test_chinese_rows_have_no_spaces_to_tell_a_text_by(names):
    assert names("a.csv", table(["text", "tags"], ["去白湾", "O B-LOC I-LOC"])) == ["白湾/LOC"]
    assert names("a.csv", table(["text", "start", "end", "label"], ["去白湾", 1, 3, "LOC"])) == ["白湾/LOC"]
    with pytest.raises(InputError, match="holds classes"):
        names("a.csv", table(["text", "label"], *[["很好吃", "好"], ["太咸了", "差"]] * 20))


def test_a_span_row_is_checked_against_its_surface(read):
    with pytest.raises(InputError, match='should be "Bram"'):
        read("a.csv", table(["text", "entity", "start", "end", "label"], ["Pia left", "Bram", 0, 3, "PER"]))


def test_a_headed_table_names_the_tags_that_it_did_not_read(read):
    corpus = read("a.csv", table(["token", "tag", "inner"], ["Ulm", "B-ORG", "B-LOC"], ["is", "O", "O"]))
    assert "column 2 and not of 3" in corpus.repairs[0].reason


@pytest.mark.parametrize("header", [["id", "text"], None])
def test_rows_come_before_the_end_of_the_file_is_read(save, header):
    rows = [header, *[[1, "Pia left"]] * 300_000] if header else [["Pia left"]] * 300_000
    documents = read_raw([save("a.csv", table(*rows).encode() + b"\xff")])
    assert [each.text for each in islice(documents, 2)] == ["Pia left"] * 2


def test_a_lone_quotation_mark_far_down_a_tsv_file_is_a_token(names):
    rows = "token\ttag\n" + ("w" * 999 + "\tO\n") * 1100 + '"\tO\nPia\tB-PER\n"\tO\n'
    assert names("a.tsv", rows) == ["Pia/PER"]


def test_a_sheet_that_starts_far_from_its_corner_keeps_its_rows_and_columns(read, workbook):
    rows = [[], [], [None, None, "Pia", "B-PER"], [], [None, None, "Ulm", "B-LOC"]]
    documents = read("a.xlsx", workbook(one=rows), token_column="3").documents
    assert [(each.line, each.text) for each in documents] == [(3, "Pia"), (5, "Ulm")]


def test_a_damaged_list_of_tokens_is_not_cut_at_its_spaces(read):
    with pytest.raises(InputError, match=r"a\.csv:2: "):
        read("a.csv", "tokens,ner_tags\n\"[’Pia’, ’left’]\",\"['B-PER', 'O']\"\n")
