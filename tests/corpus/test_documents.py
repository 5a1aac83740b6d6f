import io
import json
from dataclasses import astuple, replace

import numpy as np
import polars as pl
import pytest

from nerloom.corpus.checks import check_corpus
from nerloom.corpus.display import terminal_lines
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.name_lists import NameList
from nerloom.corpus.parquet import load_documents, load_name_lists, save_documents, save_name_lists
from nerloom.corpus.source import Corpus, file_names
from nerloom.corpus.writing import write_documents
from nerloom.evaluation.scores import score
from nerloom.text.tokens import GivenTokens

BANK, TOWN = Entity(0, 14, "ORG", "Bank of Oxmere"), Entity(8, 14, "LOC", "Oxmere")


def full():
    starts, ends = np.array([0, 5, 8], np.int32), np.array([4, 7, 14], np.int32)
    tokens = GivenTokens(starts, ends, np.array([0, 3], np.int32), {"pos": ["N", "P", "N"]}, starts + 1)
    lines = {BANK[:3]: 4, TOWN[:3]: 7}
    return Document(BANK.text, "a", [BANK, TOWN], tokens, "a.ann", "task 3", {"n": 1}, frozenset(), lines)


def test_a_copy_keeps_every_field():
    np.testing.assert_equal(astuple(full().with_entities([BANK, TOWN])), astuple(full()))


@pytest.mark.parametrize("documents", [[], [Document("")], [full()], [Document("x"), full(), Document("y")]])
def test_stored_documents_come_back_whole(tmp_path, documents):
    save_documents(documents, tmp_path / "a", with_meta=True)
    back = [replace(each, meta=dict(each.meta)) for each in load_documents(tmp_path / "a")]
    np.testing.assert_equal(list(map(astuple, back)), list(map(astuple, documents)))


def test_stored_documents_are_readable_and_hold_no_other_fields_unasked(tmp_path):
    save_documents([full(), Document("\ud83d Pia")], tmp_path / "a")
    table = pl.read_parquet(tmp_path / "a")
    assert table["text"].to_list() == ["Bank of Oxmere", "\ufffd Pia"]
    assert table["entities"][0][1] == {"start": 8, "end": 14, "label": "LOC", "text": "Oxmere", "line": 7}
    assert "meta" not in table


def test_stored_name_lists_come_back(tmp_path):
    lists = [NameList("none", "ORG", []), NameList("towns", "LOC", ["Oxmere", "青梧"])]
    save_name_lists(lists, tmp_path / "a")
    assert load_name_lists(tmp_path / "a") == lists


def test_files_are_named_with_as_many_folders_as_tell_them_apart():
    files = ["/p/x/jan/a.conll", "/p/y/jan/a.conll", "/p/feb/a.conll", "/p/feb/b.conll"]
    assert list(map(file_names(files).get, files)) == [
        "x/jan/a.conll",
        "y/jan/a.conll",
        "feb/a.conll",
        "b.conll",
    ]


def test_nested_brat_entities_are_kept_and_each_has_its_own_line(read, save):
    save("a.txt", BANK.text)
    corpus = read("a.ann", "#\nT1\tLOC 8 14\tOxmere\nT2\tORG 0 14\tBank of Oxmere\n")
    assert corpus.documents[0].entities == [BANK, TOWN]
    report = check_corpus({"train": corpus})
    assert not report.splits["train"].dropped
    assert sorted((each.kind, each.line) for each in report.findings) == [
        ("rare-label", 2),
        ("rare-label", 3),
    ]


def test_only_tags_lose_a_nested_entity():
    nested, stream = Document(BANK.text, entities=[BANK, TOWN]), io.StringIO()
    write_documents([nested], stream, "conll")
    assert stream.getvalue().split()[1::2] == ["B-ORG", "I-ORG", "I-ORG"]
    assert score([nested], [nested.with_entities([BANK])]).recall == 0.5
    shown = "".join(terminal_lines([nested], colour=False))
    assert shown == "[Bank of [Oxmere LOC] ORG]\n"


def test_partly_annotated_text_never_becomes_tags():
    corpus = Corpus([full(), Document("Nobody")]).as_tags()
    assert [each.text for each in corpus.documents] == ["Nobody"]
    assert [(each.line, each.label) for each in corpus.dropped] == [("task 3", None), (4, "ORG"), (7, "LOC")]


def test_other_fields_are_written_as_valid_json():
    stream = io.StringIO()
    write_documents([Document("a", meta={"n": [float("nan")], "cut": "\ud83d"})], stream, "jsonl")
    assert json.loads(stream.getvalue().encode())["meta"] == {"n": [None], "cut": "\ud83d"}
