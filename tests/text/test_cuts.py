import pytest

from nerloom.corpus.document import Document, Entity
from nerloom.corpus.name_lists import NameList
from nerloom.features.gazetteer import Gazetteer
from nerloom.text.cut_learning import learn_cuts
from nerloom.text.segment import segment, token_spans

EVERYWHERE = "en-x-hyphen-dash-slash-digit"


def annotated(text, *names):
    return Document(text, entities=[Entity(text.index(n), text.index(n) + len(n), "X", n) for n in names])


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en-x-hyphen", "U.S.-based IL-2-bound 3x400m", "U.S. - based IL-2 - bound 3x400m"),
        ("en-x-dash", "IL-2-bound -0.5 a--b", "IL - 2-bound -0.5 a -- b"),
        ("en-x-slash-digit", "3x400m 1/2 3.5kg", "3 x 400 m 1 / 2 3.5 kg"),
        ("de-x-hyphen", "Ein- und Ahl-Aktie", "Ein- und Ahl - Aktie"),
        (EVERYWHERE, *["a-1@b-c.org https://a-b.org/c1 www.a-b.org #a1 @b2"] * 2),
    ],
)
def test_a_language_carries_its_cuts(language, text, expected):
    assert " ".join(segment([Document(text)], language).forms()) == expected


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        ([annotated("the 3x400m relay", "400m")] * 2, "en-x-digit"),
        ([annotated("an Oslo-based 4x4 at 1/2", "Oslo", "2")] * 2, "en-x-hyphen-slash"),
        ([annotated("an Oslo-based firm", "Oslo")], "en"),
        ([annotated("an Oslo-based firm", "Oslo")] * 2 + [annotated("in Oslo", "Oslo")] * 500, "en"),
        ([annotated("Oslo-Nord won", "Oslo-Nord")] * 30, "en"),
        ([annotated("a drug - induced rash", "rash")] * 30, "en-x-hyphen"),
        ([annotated("a well-known drug - or not", "drug")] * 30, "en"),
        ([Document("")], "en"),
    ],
)
def test_a_cut_is_learnt_only_where_the_corpus_calls_for_it(documents, expected):
    assert learn_cuts(documents, "en") == expected


def test_training_cuts_as_tagging_does():
    batch = [annotated("an ex-Oslo-based 3x400m team", "Oslo", "400m")]
    assert segment(batch, EVERYWHERE, honour_entities=True).forms() == segment(batch, EVERYWHERE).forms()


def test_a_listed_name_is_matched_across_cuts():
    lists = Gazetteer.build([NameList("X", "X", ["A380-800"])], match_case=False, by_character=False)
    assert lists.matches(segment([Document("an A380-800")], EVERYWHERE)) == [(1, 5, ["X"])]


def test_entities_that_overlap_are_all_honoured():
    batch = [annotated("Go Hey! Velt Bank! Radio", "Hey! Velt Bank! Radio", "Hey! Velt", "Hey! Velt", "Velt")]
    tokens = segment(batch, "en", honour_entities=True)
    assert len(tokens.sentence_starts) == 2
    assert token_spans(batch, tokens, ["X"]).tolist() == [[1, 7, 0], [1, 4, 0], [3, 4, 0]]
