import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.reading import ReadOptions, read_corpus
from nerloom.evaluation.scores import score, span_f1


def document(text, **names):
    found = [(text.index(name), label, name) for label, name in names.items()]
    return Document(text, entities=[Entity(at, at + len(name), label, name) for at, label, name in found])


def test_both_edges_and_the_label_must_match():
    text = "Pia Venn left Brimco for Eastmere"
    gold = document(text, PER="Pia Venn", ORG="Brimco", LOC="Eastmere")
    scores = score([gold], [document(text, PER="Pia", MISC="left", ORG="Brimco", GPE="Eastmere")])
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx((1 / 4, 1 / 3, 2 / 7))
    assert {label: own.f1 for label, own in scores.labels.items()} == {
        "GPE": 0,
        "LOC": 0,
        "MISC": 0,
        "ORG": 1,
        "PER": 0,
    }
    assert (scores.to_json()["f1"], scores.to_json()["labels"]["ORG"]["f1"]) == (scores.f1, 1)


def test_nothing_to_score_is_zero():
    assert score([], []).to_json() == dict.fromkeys(
        ["precision", "recall", "f1", "gold", "predicted", "correct"], 0
    ) | {"labels": {}}


def test_white_space_and_document_breaks_may_differ():
    gold = [document("Pia Venn left .", PER="Pia Venn"), document("去 青 梧", LOC="青 梧")]
    assert (
        score(gold, [document(" Pia\nVenn left.去青梧", PER="Pia\nVenn", LOC="青梧"), document("")]).f1 == 1
    )


def test_other_text_is_refused_where_it_parts(tmp_path):
    (path := tmp_path / "gold.conll").write_text("Pia B-PER\nleft O\nearly O\n")
    gold = read_corpus([path]).documents
    with pytest.raises(
        InputError, match=r'gold\.conll:3 has "early", but document 1 of the prediction has "late"'
    ):
        score(gold, [document("Pia left late")])
    with pytest.raises(InputError, match="the prediction has ended"):
        score(gold, [document("Pia left")])


spans = st.dictionaries(st.integers(0, 6), st.tuples(st.integers(1, 2), st.integers(0, 1))).map(
    lambda drawn: {(2 * slot, 2 * slot + length, label) for slot, (length, label) in drawn.items()}
)


@given(spans, spans)
def test_span_f1_agrees_with_sets(gold, predicted):
    arrays = (np.array(sorted(each), np.int32).reshape(-1, 3) for each in (gold, predicted))
    assert span_f1(*arrays) == 2 * len(gold & predicted) / max(len(gold) + len(predicted), 1)


@pytest.mark.parametrize(
    ("output", "result", "width"),
    [
        ("conll2000-output.txt", "conll2000-result.txt", 4),
        ("blstmnerwe.test.recover", "blstmnerwe.evalresult.txt", 8),
    ],
)
def test_scores_equal_conllevals(corpora, output, result, width):
    path, report = corpora / "scorer" / output, (corpora / "scorer" / result).read_text()
    scores = score(
        *(read_corpus([path], ReadOptions(tag_column=str(n))).documents for n in (width - 1, width))
    )
    assert f"{scores.gold} phrases; found: {scores.predicted} phrases; correct: {scores.correct}." in report
    rows = re.findall(r"(?:(\w+):|%;) precision: +([\d.]+)%; recall: +([\d.]+)%; FB1: +([\d.]+)", report)
    assert {label: figures for label, *figures in rows} == {
        label: [f"{100 * share:.2f}" for share in (own.precision, own.recall, own.f1)]
        for label, own in {"": scores, **scores.labels}.items()
    }
