"""The rules that keep scores honest: the dev split, folds, screening of raw text, and selection."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerloom.base.arrays import offsets_of
from nerloom.corpus.document import Document
from nerloom.corpus.parquet import load_documents, save_documents
from nerloom.corpus.raw_text import SHARD_TOKENS, screen, shards
from nerloom.corpus.reading import read_corpus
from nerloom.corpus.schemes import TagScheme
from nerloom.corpus.splits import Folds, a_tenth, hold_out
from nerloom.corpus.writing import write_documents
from nerloom.evaluation.selection import select_system
from nerloom.learners import learner_class
from nerloom.learners.base import Thresholds
from nerloom.sample import FOLDER
from nerloom.system.harvesting import worth_keeping
from nerloom.text.segment import segment


def numbered(count, sentences=1):
    return [Document(" ".join(f"Report {n} has page {s}." for s in range(sentences))) for n in range(count)]


def test_the_dev_split_is_stable_as_data_grows_and_copies_stay_together():
    _, dev = hold_out(numbered(500), 0.1, "en")
    train, more_dev = hold_out(numbered(900) + numbered(500), 0.1, "en")
    assert 30 < len(dev) < 70
    assert more_dev[: len(dev)] == dev == more_dev[-len(dev) :]
    assert not {each.text for each in train} & {each.text for each in more_dev}


@pytest.mark.parametrize("format", ["jsonl", "conll"])
def test_a_few_documents_are_split_by_blocks_without_losing_anything(format, tmp_path):
    with (path := tmp_path / f"few.{format}").open("w") as file:
        write_documents(read_corpus([FOLDER / "en" / "train.jsonl"]).documents[:40], file, format)
    documents = read_corpus([path]).documents
    train, dev = hold_out(documents, 0.3, "en")
    save_documents(train + dev, tmp_path / "pieces.parquet")
    pieces = load_documents(tmp_path / "pieces.parquet")
    assert len(pieces) > len(documents) and pieces == train + dev
    assert sorted(segment(pieces, "en").forms()) == sorted(segment(documents, "en").forms())
    names = sorted((each.text[e.start : e.end], e.label) for each in pieces for e in each.entities)
    assert names == sorted((e.text, e.label) for each in documents for e in each.entities)


def test_folds_are_even_and_keep_documents_and_their_copies_whole():
    folds = Folds(5).of(segment(numbered(100, 3) * 2, "en")).reshape(2, 100, 3)
    assert (folds == folds[0, :, :1]).all()
    assert folds[0, :, 0].tolist() == np.repeat(range(5), 20).tolist()
    assert set(Folds(5).of(segment(numbered(1, 20), "en"))) == set(range(5))


@pytest.mark.parametrize("count", [10, 20, 300])
def test_tuning_holds_out_a_tenth_from_all_over_the_data(count):
    draws = [np.flatnonzero(a_tenth(segment(numbered(count), "en"), seed)) for seed in range(20)]
    assert {len(held) for held in draws} == {count // 10}
    assert len(np.unique(np.concatenate(draws))) > count / 2


@pytest.mark.parametrize(
    ("language", "units", "glue", "length"),
    [
        ("en", [f"word{letter}" for letter in "abcdefghijklmnopqrst"], " ", 13),
        ("zh", list("天地玄黄宇宙洪荒日月盈昃辰宿列张寒来暑往秋收冬藏"), "", 20),
    ],
)
def test_raw_text_that_repeats_a_long_run_of_held_out_text_is_caught(language, units, glue, length):
    run = units[1 : length + 1]
    texts = [glue.join(run), f", {glue}".join(run).upper(), glue.join(run[:-1]), run[-1]]
    screened = screen(map(Document, texts), [Document(glue.join(units))], language)
    assert [text.leaks for text in screened] == [True, True, False, False]


def test_new_raw_text_changes_one_shard():
    def cut(documents):
        return {tuple(text.text for text in shard) for shard in shards(screen(documents, [], "en"))}

    documents = numbered(SHARD_TOKENS // 6, 10)
    before, after = cut(documents), cut([Document("Some news."), *documents])
    assert len(before) > 3 and len(before - after) == 1


def test_a_harvest_keeps_what_is_sure_and_new():
    memory, crf = learner_class("memory"), learner_class("crf")
    limits, starts = Thresholds(0.05, 0.1, 0.9), offsets_of([2, 2, 2])
    votes = {"entropy": np.array([0, 0, 0, 0.05, 0, 0]), "distance": np.array([0.1, 0, 1, 1, 0, 0.09])}
    assert worth_keeping(memory, votes, starts, limits, whole_sentences=False).tolist() == [1, 0, 1, 0, 0, 0]
    assert worth_keeping(memory, votes, starts, limits, whole_sentences=True).tolist() == [1, 1, 0, 0, 0, 0]
    marginals = {"confidence": np.array([1, 0.8, 0.9, 1, 1, 1])}
    assert worth_keeping(crf, marginals, starts, limits, whole_sentences=True).tolist() == [0, 0, 1, 1, 1, 1]


def test_the_cheapest_system_that_is_as_good_is_selected():
    assert select_system({"a": 0.9, "b": 0.9009, "c": 0.8}, 30) == "a"
    assert select_system({"a": 0.9, "b": 0.902, "c": 0.8}, 30) == "b"
    assert select_system({"a": 0.9, "b": 0.902, "c": 0.8}, 29) == "c"


@pytest.mark.parametrize("name", ["IOB1", "IOB2", "BIOES"])
@given(
    st.lists(st.lists(st.tuples(st.integers(1, 3), st.integers(-1, 1)), min_size=1, max_size=5), max_size=4)
)
def test_spans_survive_each_scheme_as_legal_tags(name, sentences):
    scheme, runs = TagScheme(name, ("A", "B")), [run for sentence in sentences for run in sentence]
    bounds = offsets_of([size for size, _ in runs])
    starts = bounds[offsets_of(list(map(len, sentences)))]
    spans = [[bounds[at], bounds[at + 1], label] for at, (_, label) in enumerate(runs) if label >= 0]
    tags = scheme.encode(np.array(spans, np.int32).reshape(-1, 3), starts)
    assert scheme.decode(tags, starts).tolist() == spans
    with_edges = np.insert(tags, starts, 0)
    assert scheme.allowed[with_edges[:-1], with_edges[1:]].all()
