"""Small files that ask for a lot of memory. Each is read in a process that has little."""

import gzip
import os
import subprocess
import sys
import zipfile
import zlib

import openpyxl
import polars as pl
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")

READER = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (600 << 20,) * 2)
from nerloom.base.errors import InputError
from nerloom.corpus.reading import read_corpus, read_raw
from nerloom.corpus.name_lists import read_name_lists
readers = {
    "annotated": lambda paths: len(read_corpus(paths).documents),
    "raw": lambda paths: sum(1 for each in read_raw(paths) if each.text),
    "list": lambda paths: len(read_name_lists(paths)[0].names),
}
for name in sys.argv[2:]:
    try:
        print("read", readers[name]([Path(sys.argv[1])]))
    except InputError as error:
        print(error)
"""
MEGABYTE = 1 << 20


def outcomes(path, readers=("annotated", "raw", "list")):
    command = [sys.executable, "-P", "-c", READER, str(path), *readers]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    assert result.returncode == 0, result.stderr[-500:]
    return result.stdout.splitlines()


def repeated(start, piece, megabytes):
    """Gzip members may follow one another, so a huge file is quick to make."""
    return gzip.compress(start) + gzip.compress(piece * (MEGABYTE // len(piece))) * megabytes


@pytest.mark.parametrize(
    ("name", "start", "piece", "message"),
    [
        ("cell.csv.gz", b'text\n"', b"a", "longer than 20,000,000"),
        ("lines-in-cell.csv.gz", b'text\n"', b"a" * 63 + b"\n", "longer than 20,000,000"),
        ("blank.csv.gz", b"token,tag\nPia,B-PER\n", b",\r\n", "blank lines"),
        ("blank.conll.gz", b"Pia B-PER\n", b"\n", "blank lines"),
        ("rows.conll.gz", b"Pia B-PER\n", b"w" * 61 + b" O\n", "100 times its size"),
    ],
    ids=lambda value: value if str(value).endswith(".gz") else "",
)
def test_two_gigabytes_in_a_small_gzip_file_are_refused(save, name, start, piece, message):
    assert [message in each for each in outcomes(save(name, repeated(start, piece, 2000)))] == [True] * 3


def test_five_million_blank_rows_are_refused(save):
    path = save("a.csv", "token,tag\nPia,B-PER\n" + "\n" * 5_000_000)
    assert ["2,000,000 blank" in each for each in outcomes(path)] == [True] * 3


def test_a_whole_sheet_of_blank_rows_is_passed_over(save):
    path = save("a.csv", "text,label\nPia,B-PER\n" + ",\n" * 1_048_576)
    assert outcomes(path, ["annotated", "list"]) == ["read 1"] * 2


@pytest.mark.parametrize(("name", "piece"), [("a.csv", "a,"), ("a.conll", "a ")])
def test_endless_columns_are_refused(save, name, piece):
    assert "16,384 columns" in outcomes(save(name, piece * 5_000_000), ["annotated"])[0]


def test_a_name_list_with_one_very_wide_row_is_refused(save):
    path = save("a.csv", "name,label\nUlm,LOC" + ",x" * 16_000 + "\n" + "Pia,PER\n" * 20_000)
    assert ":2: 16,002 columns" in outcomes(path, ["list"])[0]


def test_a_zip_bomb_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.conll", b"a O\n" * 10 * MEGABYTE)
    assert ["100 times its size" in each for each in outcomes(tmp_path / "a.zip")] == [True] * 3


def test_a_parquet_file_of_endless_empty_rows_is_refused(tmp_path):
    rows = pl.select(text=pl.repeat(None, 50_000_000, dtype=pl.Boolean))
    rows.write_parquet(tmp_path / "a.parquet", row_group_size=len(rows))
    assert "100 times its size" in outcomes(tmp_path / "a.parquet", ["raw"])[0]


def test_a_docbin_bomb_is_refused(save):
    path = save("a.spacy", zlib.compress(bytes(40 * MEGABYTE)))
    assert "100 times its size" in outcomes(path, ["annotated"])[0]


@pytest.mark.parametrize("far", ["CA1000000", "XFD1048576"])
def test_a_workbook_with_a_far_away_cell_is_refused(tmp_path, far):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[far] = "text"
    book.save(tmp_path / "a.xlsx")
    assert ["Ctrl+End" in each for each in outcomes(tmp_path / "a.xlsx")] == [True] * 3
