import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerloom.corpus.document import Document, Entity
from nerloom.corpus.passages import Passages, joined_entities
from nerloom.corpus.schemes import TagScheme
from nerloom.evaluation import analysis
from nerloom.evaluation.disagreements import Confusion, disagreements
from nerloom.evaluation.mistakes import likely_mistakes
from nerloom.evaluation.scores import Scores
from nerloom.text.segment import segment


def entities(*spans):
    return [Entity(start, end, label, f"name {start}", *rest) for start, end, label, *rest in spans]


GOLD = entities((0, 2, "A"), (3, 5, "A"), (6, 8, "B"), (9, 11, "B"), (12, 14, "A"), (20, 22, "B"))
FOUND = entities(
    (0, 2, "A", 0.9), (3, 5, "B", 0.4), (7, 10, "B", 0.6), (14, 16, "A", 0.5), (20, 22, "B", 0.5)
)


def test_overlapping_errors_are_one_and_touching_ones_are_two():
    assert [(each.kind, each.start, each.end) for each in disagreements(GOLD, FOUND)] == [
        ("wrong type", 3, 5),
        ("wrong boundary", 6, 11),
        ("missed", 12, 14),
        ("spurious", 14, 16),
    ]


def test_the_confusion_table_counts_each_gold_entity_once():
    table = Confusion.of(GOLD, FOUND)
    assert table.same_span == {("A", "A"): 1, ("A", "B"): 1, ("B", "B"): 1}
    assert table.other == {("B", "wrong boundary"): 2, ("A", "missed"): 1, ("A", "spurious"): 1}


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        ([], [("missed", 0, 10), ("missed", 0, 4)]),
        ([(0, 10, "A")], [("missed", 0, 4)]),
        ([(0, 8, "A")], [("wrong boundary", 0, 10), ("missed", 0, 4)]),
        ([(0, 4, "A")], [("missed", 0, 10), ("wrong type", 0, 4)]),
        ([(0, 10, "B"), (0, 3, "B")], [("wrong type", 0, 10), ("wrong boundary", 0, 4)]),
        ([(0, 10, "A"), (0, 10, "B"), (0, 4, "B")], [("spurious", 0, 10)]),
    ],
)
def test_each_of_two_nested_entities_is_judged_on_its_own(predicted, expected):
    found = disagreements(entities((0, 10, "A"), (0, 4, "B")), entities(*predicted))
    assert [(each.kind, each.start, each.end) for each in found] == expected


SPANS = st.sets(st.tuples(st.integers(0, 12), st.integers(1, 6), st.sampled_from("AB")), max_size=8).map(
    lambda spans: entities(*((start, start + size, label) for start, size, label in sorted(spans)))
)


@given(SPANS, SPANS)
def test_however_entities_overlap_each_is_accounted_for_once(gold, predicted):
    found = disagreements(gold, predicted)
    assert sorted(entity for each in found for entity in each.gold) == sorted({*gold} - {*predicted})
    assert sorted(entity for each in found for entity in each.predicted) == sorted({*predicted} - {*gold})
    table = Confusion.of(gold, predicted)
    lost = sum(count for (_, kind), count in table.other.items() if kind != "spurious")
    assert table.same_span.total() + lost == len(gold)


def test_scores_by_familiarity_and_threshold():
    assert analysis.scores_by_familiarity(GOLD, FOUND, {"NAME 0", "name 3"}) == (
        Scores(2, 2, 1),
        Scores(4, 3, 1),
    )
    thresholds = analysis.Thresholds.of(GOLD, FOUND)
    assert list(map(thresholds.at, (0, 0.5, 0.95))) == [Scores(6, 5, 2), Scores(6, 4, 2), Scores(6, 0, 0)]
    assert thresholds.best() == 0.41


def test_the_bootstrap_matches_the_binomial_interval_and_is_paired():
    units = np.arange(1000)
    gold = entities(*((unit, unit + 1, "A") for unit in range(1000)))
    half, more = ([each._replace(label="AB"[each.start >= right]) for each in gold] for right in (500, 600))
    margin = 1.96 * (0.1 * 0.9 / 1000) ** 0.5
    gain = analysis.paired_bootstrap(gold, more, half, units)
    assert gain == pytest.approx((0.1, 0.1 - margin, 0.1 + margin), abs=0.003)
    assert analysis.paired_bootstrap(gold, half, half, units) == (0, 0, 0)


@pytest.mark.parametrize(("documents", "units"), [(3, 6), (50, 50)])
def test_few_documents_are_resampled_by_sentence(documents, units):
    assert len(analysis.unit_starts(segment([Document("It rained. We left.")] * documents, "en"))) == units


def test_a_passage_stays_in_its_sentence_and_knows_its_line():
    text = "It rained. Then old Pia went far away. We left."
    documents = [
        Document("First."),
        Document(text, entities=[Entity(20, 23, "PER", "Pia")], source="a", line=2),
    ]
    passages, [entity] = Passages(segment(documents, "en"), documents), joined_entities(documents)
    assert passages.around(*entity[:2]) == ("Then old ", "Pia", " went far away.", "a", 2)
    assert passages.around(*entity[:2], reach=1)[:3] == ("…old ", "Pia", " went…")


def test_mistakes_are_ranked_by_their_least_sure_token():
    passages = Passages(segment([Document("Pia Holm met Ivo in Oslo")], "en"))
    scheme = TagScheme("IOB1", ("LOC", "PER"))
    gold, guessed = np.array([[1, 2, 1], [3, 4, 0], [5, 6, 0]]), np.array([[0, 2, 1], [3, 4, 1], [5, 6, 0]])
    tags = scheme.encode(guessed, passages.tokens.sentence_starts)
    found = likely_mistakes(passages, gold, tags, np.array([0.99, 0.5, 1, 0.75, 1, 1]), scheme)
    assert [(each.kind, each.gold[0].text, sure) for each, sure in found] == [
        ("wrong type", "Ivo", 0.75),
        ("wrong boundary", "Holm", 0.5),
    ]


def test_neither_an_inner_name_nor_one_of_an_uncovered_label_is_a_likely_mistake():
    nested = [Entity(0, 12, "PER", "Pia of Ostby"), Entity(7, 12, "LOC", "Ostby")]
    documents = [
        Document("Pia of Ostby", entities=nested),
        Document("Ivo left Oslo", covers=frozenset({"LOC"})),
    ]
    passages, scheme = Passages(segment(documents, "en"), documents), TagScheme("IOB1", ("LOC", "PER"))
    tags = scheme.encode(np.array([[2, 3, 0], [3, 4, 1], [5, 6, 0]]), passages.tokens.sentence_starts)
    found = likely_mistakes(passages, np.array([[0, 3, 1]]), tags, np.full(6, 0.9), scheme)
    assert [(each.kind, each.predicted[0].text) for each, _ in found] == [("spurious", "Oslo")]


def test_a_mistake_ranks_higher_if_other_mentions_side_with_the_model():
    passages = Passages(segment([Document("Ivo left Oslo for Oslo")], "en"))
    scheme = TagScheme("IOB1", ("LOC", "PER"))
    gold, guessed = np.array([[0, 1, 1], [2, 3, 1], [4, 5, 0]]), np.array([[0, 1, 0], [2, 3, 0], [4, 5, 0]])
    tags = scheme.encode(guessed, passages.tokens.sentence_starts)
    found = likely_mistakes(passages, gold, tags, np.array([0.8, 1, 0.75, 1, 1]), scheme)
    assert [each.gold[0].text for each, _ in found] == ["Oslo", "Ivo"]
