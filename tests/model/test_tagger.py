import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerloom
from nerloom.sample import FOLDER

LINES = (FOLDER / "en" / "raw.txt").read_text("utf-8").splitlines()
SENTENCE = "Ada Okafor joined Siemens in Berlin."


@pytest.fixture(scope="module")
def tagger(fast):
    return nerloom.load(fast.model)


def test_alone_in_a_batch_in_threads_and_from_a_copy_agree(tagger, fast, tmp_path):
    texts = [piece for line in LINES for piece in (line, line.split(". ")[0], "")]
    alone = [tagger.tag(text).entities for text in texts]
    assert sum(map(len, alone)) > 300
    assert [each.entities for each in tagger.tag_many(texts * 20)] == alone * 20
    with ThreadPoolExecutor(4) as pool:
        assert [each.entities for each in pool.map(tagger.tag, texts)] == alone
    copy = nerloom.load(shutil.copytree(fast.model, tmp_path / "copy"))
    assert [each.entities for each in copy.tag_many(texts)] == alone


@given(
    st.lists(
        st.lists(st.text(st.characters(exclude_categories=())) | st.just(SENTENCE)).map("".join), max_size=4
    )
)
def test_an_entity_is_the_slice_of_its_text_in_any_unicode(tagger, texts):
    for text, document in zip(texts, tagger.tag_many(texts), strict=True):
        assert document.text == text
        assert all(
            text[e.start : e.end] == e.text != "" and 0 <= e.confidence <= 1 for e in document.entities
        )
        assert all(one.end <= following.start for one, following in pairwise(document.entities))


@pytest.mark.parametrize("stray", ["", " \n", "🎉👩‍👩‍👧", "\x00\x07\x1b[0m", "\ud800"])
def test_stray_characters_hide_no_name(tagger, stray):
    assert "Berlin" in [entity.text for entity in tagger.tag(f"{stray} {SENTENCE} {stray}").entities]


def test_a_ten_megabyte_line_without_punctuation(tagger):
    text = "they flew to Berlin and then " * 350_000
    entities = tagger.tag(text).entities
    assert len(entities) > 340_000 and text[entities[-1].start : entities[-1].end] == "Berlin"


def test_an_endless_stream_is_read_only_a_little_ahead(tagger):
    numbers = count()
    assert len(list(islice(tagger.tag_many(f"{SENTENCE} {number}" for number in numbers), 5))) == 5
    assert next(numbers) < 500_000


def test_a_threshold_keeps_exactly_the_confident(tagger):
    text = " ".join(LINES)
    everything, sure = tagger.tag(text).entities, tagger.tag(text, threshold=0.9).entities
    assert sure == [entity for entity in everything if entity.confidence >= 0.9] != everything


def test_a_lone_string_is_not_taken_for_a_stream(tagger):
    with pytest.raises(TypeError, match="Use tag"):
        tagger.tag_many(SENTENCE)


def test_tagging_imports_nothing_heavy(fast):
    code = "import nerloom, sys; nerloom.load(sys.argv[1]).tag('In Oslo.'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code, fast.model], capture_output=True, text=True, check=True
    )
    assert not {"prefect", "torch", "sklearn", "pydantic", "tasks", "storage"} & set(loaded.stdout.split())


def test_forced_names_are_always_tagged_even_with_a_label_of_their_own(train, tmp_path):
    (tmp_path / "DISH.txt").write_text("fish and chips\nBerlin doughnut\n")
    run = train(**{"data.gazetteers": tmp_path, "gazetteer.mode": "force", "gazetteer.case": "match"})
    entities = (
        nerloom.load(run.model)
        .tag("In Berlin we ate fish and chips, a Berlin doughnut and FISH AND CHIPS.")
        .entities
    )
    assert [entity[2:5] for entity in entities[1:3]] == [
        ("DISH", "fish and chips", 1),
        ("DISH", "Berlin doughnut", 1),
    ]
    assert [entity.label for entity in entities].count("DISH") == 2 and entities[0].text == "Berlin"
