"""A default model holds up where the case of a text says nothing."""

import pytest

import nerloom
from benchmarks.casing import CASINGS, recased
from benchmarks.common import bare_f1
from nerloom.corpus.document import Document
from nerloom.corpus.reading import read_corpus
from nerloom.sample import FOLDER

TEST = read_corpus([FOLDER / "en" / "test.jsonl"]).documents
EDITED = "The board met in Berlin and said that it would wait."


@pytest.fixture(scope="module")
def model(fast):
    return nerloom.load(fast.model)


def systems_of(model, text):
    shares = model.shares(model.table([Document(text)]))
    return [next(it.system.spec.name for it in shares if it.sentences[at]) for at in range(len(shares[0][1]))]


@pytest.mark.parametrize("casing", ["lower case", "CAPITALS", "Every Word Capitalised"])
def test_the_score_holds_up(fast, casing):
    assert float(bare_f1(fast.model, recased(TEST, CASINGS[casing]))) > 70


@pytest.mark.parametrize(
    "sentence",
    [
        "please call ada okafor in berlin",
        "I flew to berlin and lisbon.",
        "PLEASE CALL ADA OKAFOR",
        "Please Reset My Password",
        "We Didn't Get The 2nd Parcel",
    ],
)
def test_each_sentence_is_judged_by_itself(model, sentence):
    odd, edited = systems_of(model, f"{sentence}\n\n{EDITED}")
    assert odd == "uncased" != edited


@pytest.mark.parametrize(
    "text", [EDITED, "Ada Okafor", "It was late, and I said that we would wait.", "12:30"]
)
def test_edited_text_stays_with_the_systems_that_read_case(model, text):
    assert systems_of(model, text) != ["uncased"]


def test_a_row_of_names_among_edited_sentences_keeps_its_case(model):
    assert "uncased" not in systems_of(model, f"Golz - Rohde - Kober, Weichert 3:0\n\n{EDITED}")


def test_a_title_is_no_organisation(model):
    assert model.tag("Please Reset My Password").entities == []


def test_the_system_for_odd_case_reads_none(model):
    text = "ada okafor joined siemens in berlin last week, said tom weller of the board"
    found = [
        [each[:3] + each[4:] for each in model.tag(it).entities] for it in (text, text.upper(), text.title())
    ]
    assert found[0] and found[0] == found[1] == found[2]


def test_after_training_in_lower_case_it_is_edited_text_that_is_odd(train, records):
    lower = nerloom.load(
        train(
            records=[
                it
                | {
                    "text": it["text"].lower(),
                    "entities": [
                        {key: entity[key] for key in ("start", "end", "label")} for entity in it["entities"]
                    ],
                }
                for it in records("train")
            ]
        ).model
    )
    assert systems_of(lower, EDITED) == ["uncased"] != systems_of(lower, EDITED.lower())
    assert [each.text for each in lower.tag(EDITED).entities] == ["Berlin"]


def test_the_best_of_many_poor_readings_is_no_entity_and_explain_says_so(train):
    text = "هذه جملة مختلفة تماما باللغة العربية"
    doubtful = {"systems.stacking": None, "systems.crf.settings": {"temperature": 20}}
    eager = nerloom.load(train(**doubtful, **{"systems.crf.settings.min_confidence": 0}).model)
    found = eager.tag(f"{text} Ada Okafor Lee").entities
    assert found and all(each.confidence < 0.1 for each in found)
    model = nerloom.load(train(**doubtful).model)
    (why,) = model.explain(f"{text} Ada Okafor Lee", expected=[found[0][:2]], label=found[0].label)
    assert not why.found and "an entity must reach 10%" in why.reason
