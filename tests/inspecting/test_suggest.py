import json
import weakref

import pytest

from nerloom.corpus.document import Document
from nerloom.corpus.reading import ReadOptions, read_corpus
from nerloom.inspection import suggestion
from nerloom.sample import FOLDER

EASY = "it was raining and we stayed at home."
HARD = ["Vornhagen Blixt outbid Quillon Tarrasque.", "Zelmira Oxbow sued Drakenfeld Yarrow."]


def texts(documents):
    return [document.text for document in documents]


def test_doubtful_documents_come_first_with_the_models_entities(tagger):
    chosen = tagger("fast").suggest([EASY, *HARD], 3)
    assert set(texts(chosen[:2])) == set(HARD)
    assert [each.entities for each in chosen] == [tagger("fast").tag(each.text).entities for each in chosen]


def test_near_copies_give_way_to_something_else(tagger):
    first, second = texts(tagger("fast").suggest(HARD, 2))
    chosen = texts(
        tagger("fast").suggest([first, first.replace(".", "!"), first.replace(".", "?"), second], 2)
    )
    assert chosen[1] == second


def test_copies_blanks_and_training_text_are_passed_over(tagger, sample):
    trained = [record["text"] for record in sample("train")]
    assert texts(tagger("fast").suggest([*trained, "", " ", EASY, EASY], 10)) == [EASY]
    assert tagger("fast").suggest([]) == []


def test_a_long_stream_is_not_kept_and_loses_nothing_good(tagger, monkeypatch):
    class Tracked(Document):
        __hash__ = object.__hash__

    alive, most = weakref.WeakSet(), 0

    def stream():
        nonlocal most
        yield HARD[0]
        for number in range(600):
            alive.add(document := Tracked(f"{number} {EASY}" + " " * 10_000))
            most = max(most, len(alive))
            yield document
        yield HARD[1]

    monkeypatch.setattr(suggestion, "_SHORTLIST", 5)
    monkeypatch.setenv("NERLOOM_THREADS", "2")
    assert set(texts(tagger("fast").suggest(stream(), 2))) == set(HARD)
    assert most < 150


@pytest.mark.parametrize("to", [(), ("--to", "label-studio")])
def test_the_command_writes_what_annotation_tools_read(job, tagger, command, tmp_path, to):
    raw, written = FOLDER / "en/raw.txt", tmp_path / "next.json"
    command("suggest", job("fast").storage, raw, "-n", 3, "-o", written, *to)
    expected = tagger("fast").suggest(raw.read_text("utf-8").splitlines(), 3)
    back = read_corpus([written], ReadOptions(predicted=True)).documents
    assert [(each.text, [entity[:3] for entity in each.entities]) for each in back] == [
        (each.text, [entity[:3] for entity in each.entities]) for each in expected
    ]
    assert to or set(json.loads(written.read_text("utf-8").splitlines()[0])) >= {"text", "label"}
    assert all(each.id.startswith("raw.txt:") for each in back)
