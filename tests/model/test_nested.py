"""Entities that overlap, from a training file to tags, scores and explanations."""

import random
from itertools import pairwise

import numpy as np
import pytest

import nerloom
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.nesting import Nesting, layers_of, nesting_of
from nerloom.evaluation.scores import score

PLACES = ["Berlin", "Lisbon", "Oslo", "Quito", "Perth", "Lagos", "Kyoto", "Turin"]
TEXT = "She joined the Bank of Oslo in Lisbon."


def record(text, *marks):
    spans = ((text.index(name), name, label) for name, label in marks)
    return {
        "text": text,
        "entities": [{"start": at, "end": at + len(it), "label": own} for at, it, own in spans],
    }


def banks(count=120, every=1):
    """One bank in `every` has its place marked too."""
    chance = random.Random(0)
    for number in range(count):
        inner, outer = chance.sample(PLACES, 2)
        verb = chance.choice(["joined", "left", "sued"])
        marks = [(f"Bank of {inner}", "ORG"), (outer, "LOC"), *[(inner, "LOC")] * (number % every == 0)]
        yield record(f"In week {number} she {verb} the Bank of {inner} in {outer}.", *marks)


def names(model, text=TEXT):
    return [(each.text, each.label) for each in nerloom.load(model).tag(text).entities]


@pytest.fixture(scope="module")
def nested(train):
    return train(records=list(banks()))


def test_a_corpus_that_nests_gets_a_nested_model(nested):
    for text in (TEXT, TEXT.lower()):
        found = [(name.title(), label) for name, label in names(nested.model, text)]
        assert found == [("Bank Of Oslo", "ORG"), ("Oslo", "LOC"), ("Lisbon", "LOC")]
    assert all(nested.scores("dev", name)["gold"] % 3 == 0 for name in nested.names)
    assert all(nested.f1("dev", name) == 100 for name in nested.names)


def test_each_layer_explains_its_own_entities(nested):
    outer, inner, _, missed = nerloom.load(nested.model).explain(TEXT, expected="joined")
    assert "outermost names" in outer.reason and "inner names" in inner.reason
    assert outer.score > 0 and inner.score > 0 > missed.score
    assert sum(each.weight for each in inner.evidence) == pytest.approx(inner.score, abs=1e-3)


def test_a_few_stray_overlaps_leave_the_model_flat_and_are_listed(train):
    run = train(records=list(banks(every=30)))
    assert nerloom.load(run.model).system.spec.nesting.layers == 1
    dropped = run.checkpoint("ingest/checks").json("checks.json")["splits"]["train"]["dropped"]
    assert len(dropped) == 4 and {each["label"] for each in dropped} == {"LOC"}


@pytest.mark.parametrize(
    ("mode", "wanted"), [("outermost", ("Bank of Oslo", "ORG")), ("innermost", ("Oslo", "LOC"))]
)
def test_one_layer_can_be_chosen(train, mode, wanted):
    run = train(records=list(banks()), **{"ingest.nested": mode, "systems.stacking": None})
    assert names(run.model) == [wanted, ("Lisbon", "LOC")]


def test_spans_may_cross_or_have_two_labels(train):
    marks = ("red {}", "A"), ("{} wine", "B"), ("Tom", "PER"), ("Tom", "BUYER")
    records = [
        record(f"On day {day}, Tom bought red {place} wine.", *((it.format(place), own) for it, own in marks))
        for day, place in enumerate(PLACES * 6)
    ]
    found = names(
        train(records=records, **{"systems.stacking": None}).model, "Then Tom bought red Oslo wine."
    )
    assert sorted(found) == [("Oslo wine", "B"), ("Tom", "BUYER"), ("Tom", "PER"), ("red Oslo", "A")]


@pytest.mark.parametrize("recipe", ["memory", "boosting"])
def test_the_other_learners_nest_too(train, recipe):
    run = train(records=list(banks(60)), recipe=recipe, **{"tune.enabled": False, "train.folds": 2})
    assert ("Oslo", "LOC") in names(run.model) and ("Bank of Oslo", "ORG") in names(run.model)


def test_a_student_learns_the_inner_names_of_its_harvest(train, tmp_path):
    (raw := tmp_path / "raw.txt").write_text(
        "".join(f"On day {day} she sued the Bank of Oslo in Turin.\n" for day in range(50))
    )
    student = {"systems.student": {"like": "stacking", "harvest_from": "stacking"}, "data.unannotated": raw}
    run = train(records=list(banks()), **student, **{"harvest.min_confidence": 0})
    shard = run.stage("harvest").result.shards["student"][0]
    assert len(np.load(shard.path / "inner-spans-1.npy")) == 100 and run.f1("dev", "student") == 100


@pytest.mark.parametrize("seed", range(20))
def test_layers_are_flat_and_enough_of_them_hold_every_span(seed):
    chance = random.Random(seed)
    starts = [chance.randrange(12) for _ in range(6)]
    spans = sorted({(start, start + chance.randint(1, 5), chance.randrange(2)) for start in starts})
    layers = layers_of(spans, len(spans))
    assert all(one[1] <= other[0] for layer in layers for one, other in pairwise(layer))
    assert set().union(*layers) == set(spans)


def test_keep_nests_for_a_single_overlap():
    document = Document("abc", entities=[Entity(0, 3, "A", "abc"), Entity(0, 1, "B", "a")])
    assert (nesting_of([document], "auto"), nesting_of([document], "keep")) == (Nesting(1), Nesting(2))


def test_the_score_sees_what_a_flat_model_loses_whatever_the_spacing():
    bank, place = Entity(0, 12, "ORG", "Bank of Oslo"), Entity(8, 12, "LOC", "Oslo")
    gold = [Document("Bank of Oslo", entities=[bank, place])]
    assert score(gold, [gold[0].with_entities([bank])]).recall == 0.5
    spaced = Document(" Bank  of Oslo", entities=[Entity(1, 14, "ORG", ""), Entity(10, 14, "LOC", "")])
    assert score(gold, [spaced]).f1 == 1
