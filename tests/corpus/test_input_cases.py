import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nerloom.base.errors import InputError
from nerloom.corpus.checks import check_corpus
from nerloom.corpus.files import find_files
from nerloom.corpus.name_lists import read_name_lists
from nerloom.corpus.reading import ReadOptions, read_corpus, read_raw

INPUTS = [min(folder.glob("input.*")) for folder in sorted((Path(__file__).parent / "cases").glob("*/"))]
each_case = pytest.mark.parametrize("path", INPUTS, ids=lambda path: path.parent.name)

COUNTS = {
    "conll03-en/*": [5942, 5648, 23499],
    "conll03-de/*": [4833, 3673, 11851],
    "msra/*": [6190, 75059],
    "conll02-es/*": [4352, 3559, 18798],
    "wnut17/*": [836, 1079, 1975],
    "bc5cdr/*": [9593, 9809, 9385],
    "mit-restaurant/*": [3151, 15363],
    "resume-zh/*": [1497, 1630, 13440],
    "formats/*latin1*": [3673],
    "formats/germeval*": [2674],
    "formats/norne*": [1688],
    "formats/wikigold*": [3558],
    "formats/zh_*": [753, 763, 6118],
    "formats/fashion*": [238, 527],
    "formats/label-studio*": [13],
}


@each_case
def test_case_gives_its_entities_or_its_refusal(path):
    expected = json.loads(path.with_name("expected.json").read_bytes())
    if "entities" in expected:
        documents = read_corpus(find_files([path])).documents
        assert [[entity.text, entity.label] for each in documents for entity in each.entities] == expected[
            "entities"
        ]
        return
    with pytest.raises(InputError, match=re.escape(str(path))) as refusal:
        read_corpus(find_files([path]))
    for mention in expected["error_mentions"]:
        assert (f":{mention}:" if mention.isdigit() else mention) in str(refusal.value)


@pytest.mark.parametrize(
    "path", [path for path in INPUTS if b'"entities"' in path.with_name("expected.json").read_bytes()]
)
def test_annotated_file_read_raw_keeps_its_texts_and_loses_its_labels(path):
    raw = list(read_raw(find_files([path])))
    assert not any(document.entities for document in raw)
    assert {document.text for document in read_corpus(find_files([path])).documents} <= {
        each.text for each in raw
    }


@pytest.mark.parametrize("pattern", COUNTS)
def test_public_corpus_has_its_published_count(corpora, pattern):
    options = ReadOptions(encoding="latin-1" if "latin1" in pattern else "utf-8")
    read = (read_corpus([path], options) for path in find_files([corpora / pattern]))
    assert [sum(len(each.entities) for each in corpus.documents) for corpus in read] == COUNTS[pattern]


def test_nested_brat_spans_are_all_accounted_for(corpora):
    report = check_corpus({"train": read_corpus(find_files([corpora / "formats/litbank-brat"]))})
    assert report.splits["train"].entities == {"read": 1326, "used": 1326, "dropped": 0}


DEBRIS = [
    *(bytes([byte]) for byte in b'\0\xff\t\n\r ",;[]{}#-0'),
    b"",
    b"null",
    b"[]",
    b"{}",
    b"-1",
    b"B-",
    b"\\ud83d",
]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    path=st.sampled_from(INPUTS),
    edits=st.lists(
        st.tuples(st.integers(0, 3000), st.sampled_from([0, 1, 3, 9, 9999]), st.sampled_from(DEBRIS)),
        min_size=1,
        max_size=4,
    ),
)
def test_damaged_file_is_read_soundly_or_refused(save, path, edits):
    data = path.read_bytes()
    for place, length, debris in edits:
        place %= len(data) + 1
        data = data[:place] + debris + data[place + length :]
    if path.suffix == ".ann":
        save("brat.txt", path.with_suffix(".txt").read_bytes())
    paths = find_files([save("brat.ann" if path.suffix == ".ann" else path.name, data)])
    for read in (
        lambda: list(read_raw(paths)),
        lambda: read_name_lists(paths),
        lambda: assert_sound(read_corpus(paths)),
    ):
        try:
            read()
        except InputError as error:
            assert str(paths[0]) in str(error)


def assert_sound(corpus):
    json.dumps(check_corpus({"train": corpus}).to_json())
    for document in corpus.flattened().documents:
        document.text.encode()
        end = 0
        for entity in document.entities:
            assert end <= entity.start < entity.end
            assert document.text[entity.start : entity.end] == entity.text == entity.text.strip()
            end = entity.end
