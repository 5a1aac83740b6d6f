import gzip
import io
import warnings
import zipfile

import pytest

from nerloom.base.errors import InputError
from nerloom.corpus.name_lists import read_name_lists

ROWS = "Pia\tB-PER\nkam\tO\n"


def zipped(*members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        for name, content in members:
            archive.writestr(name, content)
    return stream.getvalue()


def test_members_go_to_their_own_readers_and_litter_is_skipped(read, workbook, tmp_path):
    archive = zipped(
        ("set/", ""),
        ("set/a.conll.gz", gzip.compress(ROWS.encode())),
        ("set/b.txt", "Ulm liegt"),
        ("set/b.ann", "T1\tLOC 0 3\tUlm"),
        ("set\\c.xlsx", workbook(one=[["token", "tag"], ["Velt", "B-ORG"]])),
        ("set/README.md", "Not data"),
        ("__MACOSX/set/._b.ann", "\0"),
    )
    documents = read("all.zip", archive).documents
    assert [each.entities[0].text for each in documents] == ["Pia", "Ulm", "Velt"]
    assert documents[1].source == str(tmp_path / "all.zip/set/b.ann")
    assert [path.name for path in tmp_path.iterdir()] == ["all.zip"]


def test_a_member_is_never_taken_for_a_file_outside(names, save):
    outside = save("outside.conll", "Ulm\tB-LOC\n")
    assert names("a.zip", zipped((str(outside), ROWS), ("../outside.conll", ROWS))) == ["Pia/PER"] * 2


def test_a_replaced_archive_is_read_anew(names):
    assert names("a.zip", zipped(("a.conll", ROWS))) == ["Pia/PER"]
    assert names("a.zip", zipped(("b.conll", "Bremen\tB-LOC\n"))) == ["Bremen/LOC"]


def test_name_lists_come_out_of_an_archive(save):
    lists = read_name_lists([save("lists.zip", zipped(("LOC.txt", "Ulm\n"), ("PER.txt", "Pia\n")))])
    assert [(each.label, each.names) for each in lists] == [("LOC", ["Ulm"]), ("PER", ["Pia"])]


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (zipped(("a.conll", ROWS + "Ulm\n")), r"a\.zip/a\.conll:3: "),
        (zipped(("a.conll", ROWS))[:-9], "not a zip archive"),
        (zipped(("a.conll", ROWS), method=zipfile.ZIP_STORED).replace(b"Pia", b"Pio"), "not a whole zip"),
        (zipped(("a.conll", ROWS), method=zipfile.ZIP_BZIP2), "Deflate"),
        (zipped(("a.conll", ROWS), ("a.conll", ROWS)), "no name of its own"),
        (zipped(("b.zip", zipped(("a.conll", ROWS)))), "within archives"),
        (zipped((".DS_Store", "")), "no files to read"),
        (zipped(("a.ann", "T1\tLOC 0 3\tUlm")), "need their text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(read, archive, message):
    with pytest.raises(InputError, match=message):
        read("a.zip", archive)
