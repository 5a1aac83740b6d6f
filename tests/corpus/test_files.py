import gzip
import io
import sys
from itertools import islice
from pathlib import Path

import pytest

from nerloom.base.errors import InputError
from nerloom.base.terminal import printable
from nerloom.corpus import files, source
from nerloom.corpus.files import find_files
from nerloom.corpus.reading import ReadOptions, read_corpus, read_raw

ROWS = "Jördis\tB-PER\nkam\tO\n"


def test_folder_is_sorted_and_skips_litter(save, tmp_path):
    for name in ("b.txt", "a/z.txt.gz", ".DS_Store", "README.md", "Thumbs.db", "~$a.xlsx", ".git/config"):
        save(name, "")
    assert find_files([tmp_path]) == [tmp_path / "a/z.txt.gz", tmp_path / "b.txt"]
    assert find_files([f"{tmp_path}/*.txt", tmp_path / "b.txt"]) == [tmp_path / "b.txt"]


def test_brackets_in_a_real_name_are_no_glob(save):
    path = save("data [1]/a.txt", "")
    assert find_files([path]) == find_files([path.parent]) == [path]


@pytest.mark.parametrize("pattern", ["missing.txt", "*.conll", "."])
def test_finding_nothing_is_refused(tmp_path, pattern):
    with pytest.raises(InputError, match=tmp_path.name):
        find_files([tmp_path / pattern])


def test_brat_annotations_bring_their_text(save):
    annotations = save("a.ann", "")
    with pytest.raises(InputError, match=r"a\.txt"):
        find_files([annotations])
    text = save("a.txt", "Pia")
    assert find_files([annotations]) == [annotations, text]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_mark_outranks_the_setting(names, encoding):
    assert names("a.conll", ROWS.encode(encoding), encoding="latin-1") == ["Jördis/PER"]


def test_other_bytes_name_the_line_and_the_setting(names):
    data = ("Da\tO\n" + ROWS).encode("cp1252")
    with pytest.raises(InputError, match=r"a\.conll:2: .*`encoding`"):
        names("a.conll", data)
    assert names("a.conll", data, encoding="cp1252") == ["Jördis/PER"]
    with pytest.raises(InputError, match="not an encoding"):
        names("a.conll", data, encoding="hex")


def test_gzip_is_read_and_a_cut_one_refused(names):
    assert names("a.conll.gz", gzip.compress(ROWS.encode())) == ["Jördis/PER"]
    with pytest.raises(InputError, match="gzip"):
        names("a.conll.gz", gzip.compress(ROWS.encode())[:-9])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("block", [1, 7, 1000])
def test_plain_text_is_a_document_a_line(save, monkeypatch, end, block):
    monkeypatch.setattr(files, "_BLOCK_BYTES", block)
    lines = ["Grünmoos\u2028liegt", "", " 青梧镇 "]
    documents = list(read_raw([save("raw.txt", end.join(lines))]))
    assert [(each.id, each.text) for each in documents] == [
        (f"raw.txt:{n}", line) for n, line in enumerate(lines, 1)
    ]


def test_standard_input_is_streamed(monkeypatch):
    stream = io.BytesIO(b"Pia left.\n" * 500_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert [each.id for each in islice(read_raw([Path("-")]), 2)] == ["stdin:1", "stdin:2"]
    assert stream.tell() < 2_000_000


@pytest.mark.parametrize(
    "text",
    [
        "Nimm die U-Bahn\nNimm die S-Bahn\n",
        "Blood group O\nBlood group O\n",
        "Plan B-Side\n",
        "Pia Venn\nOdile Marwick\nRoom 12\n",
        "word, label, and so on\nare what she wrote\n",
        '[1] See "Pia".\n{laughs}\n',
        "O gato\nO rato\nO pato\nUm cão\n",
        "1\tPia left early\n2\tBrimco paid\n",
    ],
)
def test_prose_is_not_mistaken_for_another_format(save, text):
    assert [each.text for each in read_raw([save("raw.txt", text)])] == text.splitlines()


def test_format_overrides_recognition(save):
    path = save("a.txt", ROWS)
    assert [each.text for each in read_raw([path])] == ["Jördis kam"]
    assert len(list(read_raw([path], ReadOptions(format="text")))) == 2
    with pytest.raises(InputError, match='Did you mean "conll"'):
        ReadOptions(format="conl")


def test_prose_is_refused_as_annotated_data(save):
    with pytest.raises(InputError, match="no column of tags"):
        read_corpus([save("a.txt", "Pia left early.\nBrimco paid her well.\n")])


def test_endless_line_is_refused(save, monkeypatch):
    monkeypatch.setattr(source, "MAX_RECORD_CHARACTERS", 100)
    monkeypatch.setattr(files, "_BLOCK_BYTES", 50)
    with pytest.raises(InputError, match=r"a\.txt:2: a record is longer"):
        list(read_raw([save("a.txt", "Pia\n" + "x" * 200)]))


def test_printable_spells_out_what_a_terminal_would_obey():
    assert printable("\x1b[2J青梧\n\x9b\u202eé") == r"\x1b[2J青梧\n\x9b\u202eé"
