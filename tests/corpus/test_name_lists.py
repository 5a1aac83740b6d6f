import gzip

import pytest

from nerloom.base.errors import InputError
from nerloom.corpus.name_lists import NameList, read_name_lists

BY_LABEL = {"ORG": ["Brimco, Inc."], "PER": ["Pia Venn", "NA"]}


def by_label(path):
    return {each.label: each.names for each in read_name_lists([path])}


def test_text_list_takes_its_label_from_its_name(save):
    path = save(
        "LOC.towns.txt.gz", gzip.compress("\ufeff# From the atlas\r\nEastmere \r\n\r\nAnselm, Port".encode())
    )
    assert read_name_lists([path]) == [NameList("LOC.towns", "LOC", ["Eastmere", "Anselm, Port"])]


def test_names_of_lists_are_unique(save):
    paths = [save("a/PER.txt", "Pia"), save("b/PER.txt", "Ilka"), save("all.csv", "name,label\nVenn,PER")]
    assert [each.name for each in read_name_lists(paths)] == ["PER", "PER#2", "PER.all"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("names.csv", 'name,label\nPia Venn,PER\n"Brimco, Inc.",ORG\nNA,PER\n'),
        ("names.csv", "Our names;\r\n;\r\nTYPE;Name\r\nPER;Pia Venn\r\n;\r\nORG;Brimco, Inc.\r\nPER;NA\r\n"),
        ("names.csv", "sep=;\nid;Company;Label\n1;Pia Venn;PER\n2;Brimco, Inc.;ORG\n3;NA;PER\n"),
        ("names.csv", 'Pia Venn, PER\n"Brimco, Inc.", ORG\nNA, PER\n'),
        ("names.txt", "PER\tPia Venn\nORG\tBrimco, Inc.\nPER\tNA\n"),
    ],
)
def test_label_column(save, name, text):
    assert by_label(save(name, text)) == BY_LABEL


@pytest.mark.parametrize(
    "text",
    [
        "Venn, Pia\nIlka\n",
        '"Venn, Pia"\nIlka\n',
        "Staff\n\nName\nVenn, Pia\nIlka\n",
        "Venn, Pia;12\nIlka;3\n",
        "name;type\nVenn, Pia;pilot\nIlka;clerk\n",
    ],
)
def test_table_without_a_label_column_takes_the_files(save, text):
    assert by_label(save("PER.csv", text)) == {"PER": ["Venn, Pia", "Ilka"]}


def test_workbook_has_a_label_column_or_a_sheet_a_label(save, workbook):
    table = [["Name", "Label"], *([name, label] for label in BY_LABEL for name in BY_LABEL[label])]
    assert by_label(save("names.xlsx", workbook(Notes=[["Checked in May"]], Names=table))) == BY_LABEL
    sheets = {label: [[name] for name in names] for label, names in BY_LABEL.items()}
    assert by_label(save("names.xlsx", workbook(**sheets))) == BY_LABEL


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,label\nPia,PER\nIlka,\n", ':3: "Ilka" has no label'),
        ("Eastmere,GB\nLützelau,DE\n", ":1: 2 columns"),
        ("\n", "no names"),
    ],
)
def test_unclear_list_is_refused(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read_name_lists([save("LOC.csv", text)])


def test_a_skipped_sheet_is_reported(save, workbook):
    path, repairs = save("PER.xlsx", workbook(Staff=[["Name"], ["Pia"]], Guests=[["Ilka"]])), []
    assert read_name_lists([path], on_repair=repairs.append)[0].names == ["Pia"]
    assert [repair.file for repair in repairs] == [f"{path}[Guests]"]
