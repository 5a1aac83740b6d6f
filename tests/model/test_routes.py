"""Each sentence goes to one system, which alone is run on it and explains it."""

import numpy as np
import pytest

import nerloom
from nerloom.corpus.document import Document
from nerloom.model.folder import PARTS, read_manifest
from nerloom.model.model import Deployment
from nerloom.model.parts import load_part
from nerloom.model.routes import Route
from nerloom.system import System
from nerloom.system.conditions import CONDITIONS, Condition
from nerloom.tagger import Tagger

LONE, SHORT, LONG = (
    "Ada Okafor joined Siemens.",
    "Okafor left Lisbon.",
    "She then flew to Berlin with Tom Weller.",
)


@pytest.fixture
def parts(fast):
    return [load_part(fast.model / PARTS / name) for name in read_manifest(fast.model)["parts"]]


@pytest.fixture
def rows_seen(parts, monkeypatch):
    """By system: the number of tokens in each call of its learner."""
    seen = {}
    for system in (part for part in parts if isinstance(part, System)):

        def predict(instances, name=system.spec.name, original=system.learner.predict):
            seen.setdefault(name, []).append(len(instances))
            return original(instances)

        monkeypatch.setattr(system.learner, "predict", predict)
    return seen


def routed(parts, *conditions):
    return Tagger(parts, Deployment("en", False, tuple(Route(each, "lone_sentences") for each in conditions)))


def test_a_system_and_its_first_stage_run_only_on_their_own_documents(parts, rows_seen):
    model = routed(parts, "lone_sentence")
    list(model.tag_many([LONE, f"{SHORT} {LONG}", "", SHORT]))
    assert rows_seen.pop("lone_sentences") == [5 + 4]
    assert rows_seen and all(rows == [4 + 9] for rows in rows_seen.values())
    rows_seen.clear()
    list(model.tag_many([LONE, SHORT]))
    assert list(rows_seen) == ["lone_sentences"]


def test_a_route_may_take_some_sentences_of_a_document(parts, rows_seen, monkeypatch):
    short = Condition(lambda table, *_: np.diff(table.tokens.sentence_starts) < 6)
    monkeypatch.setitem(CONDITIONS, "short", short)
    text, model = f"{LONE} {LONG} {SHORT}", routed(parts, "short")
    entities = next(model.tag_many([text, f"{LONG} {LONG}"])).entities
    assert (rows_seen["lone_sentences"], rows_seen[model.system.spec.name]) == ([5 + 4], [3 * 9])

    def is_short(explanation):
        return not 0 < explanation.entity.start - len(LONE) <= len(LONG)

    monkeypatch.setitem(CONDITIONS, "always", Condition(lambda table, *_: np.ones(3, bool)))
    by_route = list(filter(is_short, routed(parts, "always").explain(text)))
    by_last = [each for each in routed(parts).explain(text) if not is_short(each)]
    assert by_route and by_last and by_route != list(filter(is_short, routed(parts).explain(text)))
    assert model.explain(text) == sorted(by_route + by_last, key=lambda each: each.entity)
    assert [each.entity for each in model.explain(text)] == entities


def test_the_documented_key_makes_a_route(fast):
    model = nerloom.load(fast.model)
    shares = model.shares(model.table([Document(LONE), Document(f"{SHORT} {LONG}")]))
    assert [(each.system.spec.name, each.sentences.tolist()) for each in shares] == [
        ("lone_sentences", [True, False, False]),
        (model.system.spec.name, [False, True, True]),
    ]


def test_a_route_of_a_later_release_is_refused():
    with pytest.raises(nerloom.InputError, match="Upgrade nerloom"):
        Deployment.from_json(
            {"language": "en", "force": False, "routes": [{"condition": "new", "system": "a"}]}
        )
