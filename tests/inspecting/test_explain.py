import json
import re
import shutil
import sys
from itertools import product

import numpy as np
import pytest

import nerloom
from nerloom.corpus.document import Document
from nerloom.corpus.schemes import TagScheme
from nerloom.features.catalogue import describe
from nerloom.features.table import TokenTable, by_column
from nerloom.features.templates import parse_templates
from nerloom.features.wording import Sentence
from nerloom.model.parts import load_part
from nerloom.sample import FOLDER

TEXT = "Ada Okafor joined Siemens in the spring. Okafor lives in Lisbon."


@pytest.mark.parametrize("name", ["fast", "chinese", "boosting", "memory", "harvest"])
def test_the_evidence_adds_up_for_exactly_the_tagged_entities(tagger, sample, name):
    for record in sample("dev", tagger(name).language)[:4]:
        gold = [(each["start"], each["end"]) for each in record["entities"]]
        explanations = tagger(name).explain(record["text"], expected=gold)
        assert [each.entity for each in explanations if each.found] == tagger(name).tag(
            record["text"]
        ).entities
        assert set(gold) <= {each.entity[:2] for each in explanations}
        for each in explanations:
            weights = [piece.weight for piece in each.evidence]
            assert weights and sum(weights) == pytest.approx(each.score, abs=1e-3)
            assert weights == sorted(weights, key=abs, reverse=True)
            if name != "boosting":  # whose beam may overrule one token's scores
                assert each.score >= 0 if each.found else each.score <= 0


def test_a_crfs_score_is_the_margin_over_every_path_without_the_entity(tagger):
    model, text = tagger("fast"), "Ada Okafor left"
    table = model.table([Document(text)])
    system = model.shares(table)[0].system
    crf, scheme, instances = system.learner, system.spec.scheme, system.maker.instances(table)
    scores = sum(part.sum(axis=1) for part in crf.contributions(instances))
    paths = [
        (
            (scores[range(3), tags].sum() + crf.transitions[[0, *tags], [*tags, 0]].sum()) / crf.temperature,
            tags,
        )
        for tags in product(range(len(scheme)), repeat=3)
    ]
    legal = [
        (value, tags, scheme.decode(np.array(tags), [0, 3]).tolist())
        for value, tags in paths
        if value > -np.inf
    ]
    chances = np.exp([value for value, *_ in legal])
    found, missed = model.explain(text, expected="left", label="LOC")
    for explanation, span in ((found, [0, 2]), (missed, [2, 3])):
        has = np.array(
            [[*span, scheme.labels.index(explanation.entity.label)] in spans for *_, spans in legal]
        )
        assert explanation.score == pytest.approx(np.log(chances[has].max() / chances[~has].max()), abs=1e-3)
        # These are the scores that it tags by: they give the confidence too.
        assert not explanation.found or found.entity.confidence == pytest.approx(
            chances[has].sum() / chances.sum(), abs=1e-3
        )


@pytest.mark.parametrize("name", ["fast", "boosting", "memory"])
def test_the_work_grows_in_step_with_a_sentence(tagger, name):
    def work(repeats):
        """Calls of any function, and the rows that the learner and the scheme are handed."""
        total = 0

        def count(frame, event, _):
            nonlocal total
            total += 1
            if event == "call" and frame.f_code in by_rows:
                total += len(frame.f_locals[frame.f_code.co_varnames[1]])

        sys.setprofile(count)
        try:
            explanations = model.explain("Ada Okafor flew to Berlin and " * repeats, expected="flew")
        finally:
            sys.setprofile(None)
        assert len(explanations) >= 2 * repeats
        return total

    model = tagger(name)
    learner = type(model.system.learner)
    methods = [getattr(learner, each, None) for each in ("contributions", "neighbours", "predict")]
    by_rows = {each.__code__ for each in (*methods, TagScheme.decode) if each}
    work(2)
    assert model.table([Document("Ada flew to Berlin and " * 120)]).tokens.sentence_starts.size == 2
    assert work(100) < 10.5 * work(10)


def test_a_copied_memory_model_quotes_its_examples_with_file_and_line(job, sample, tmp_path):
    folder = shutil.copytree(job("memory").model, tmp_path / "model")
    assert "holds the training text" in (folder / "README.md").read_text("utf-8")
    evidence = [
        piece for each in nerloom.load(folder).explain(TEXT, expected="spring") for piece in each.evidence
    ]
    assert evidence
    for piece in evidence:
        tag, before, word, after = re.fullmatch(r"(\S+): …?(.*)\[(.+)\](.*?)…?", piece.text, re.S).groups()
        record = sample("train")[piece.line - 1]
        at = record["text"].index(before + word + after) + len(before)
        labels = [each["label"] for each in record["entities"] if each["start"] <= at < each["end"]]
        assert (piece.file, tag[2:]) == ("train.jsonl", "".join(labels))


def test_other_models_hold_no_training_text(tagger):
    assert not list(tagger("fast").folder.glob("training*"))
    assert "holds the training text" not in (tagger("fast").folder / "README.md").read_text("utf-8")


def test_harvested_neighbours_are_named_as_such(tagger):
    lines = (FOLDER / "en/raw.txt").read_text("utf-8").splitlines()[:5]
    evidence = [
        piece for line in lines for each in tagger("harvest").explain(line) for piece in each.evidence
    ]
    assert {"harvested" in piece.text for piece in evidence if not piece.file} == {True}


def test_lists_vectors_transitions_and_other_mentions_are_evidence(tagger):
    name = (FOLDER / "en/lists/LOC.txt").read_text("utf-8").splitlines()[0]
    texts = "\n".join(
        piece.text for each in tagger("fast").explain(f"{TEXT} She left {name}.") for piece in each.evidence
    )
    assert all(words in texts for words in ("a name on the list LOC", "word vectors", "after the one before"))


@pytest.mark.parametrize(
    ("template", "focus", "words"),
    [
        ("lower[-1]", 3, 'the word before "Siemens" is "joined"'),
        ("suffix3[0] shape[0]", 3, '"Siemens" ends in "ens" and is capitalised'),
        ("lower[-2]", 1, 'there is no word 2 before "Okafor"'),
        ("first_word[0]", 0, '"Ada" starts the sentence'),
        ("tag:crf[1]", 0, 'crf tagged the word after "Ada" E-PER'),
        ("word_majority:crf[0]", 1, 'crf tagged other mentions of "Okafor" as PER'),
        ("surest_mention:crf[0]", 1, 'crf is fairly sure that another mention of "Okafor" is PER'),
        ("usual_tag[0]", 4, '"in" is most often tagged O in the training data'),
    ],
)
def test_features_in_words(job, tagger, template, focus, words):
    model = tagger("fast")
    first_stage = load_part(job("fast").checkpoint("train/crf").path)
    table = TokenTable(model.table([Document(TEXT)]).tokens, model.makers | by_column([first_stage]))
    spans = np.array([[first, end, model.labels.index("PER")] for first, end in ((0, 2), (8, 9))])
    tags = first_stage.spec.scheme.encode(spans, table.tokens.sentence_starts)
    table.made |= first_stage.spec.guess_columns(tags, np.full(len(tags), 0.8))
    assert describe(*parse_templates(template), Sentence(table, 0, 8, model.labels, "word"), focus) == words


def test_a_chinese_feature_names_the_whole_word(tagger):
    table = tagger("chinese").table([Document("他在北京工作")])
    words = describe(*parse_templates("word[0] word_position[0]"), Sentence(table, 0, 6, (), "character"), 3)
    assert words == '"京" is in "北京" and ends a word'


def test_rules_are_explained_as_rules(tagger):
    name = (FOLDER / "en/lists/LOC.txt").read_text("utf-8").splitlines()[0]
    text = f"we left {name} today. The rain stopped."
    explanations = tagger("forced").explain(text, expected=["ain", "today. The", f"left {name}"])
    reasons = {each.entity.text: each.reason for each in explanations if not each.evidence}
    assert "is listed as LOC" in reasons[name] == reasons[f"left {name}"]
    assert '"rain"' in reasons["ain"] and "sentence ends" in reasons["today. The"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"expected": ["Bosch"]}, "not in the text"),
        ({"expected": [" "]}, "not in the text"),
        ({"expected": [(5, 500)]}, "no span"),
        ({"expected": ["spring"], "label": "PERS"}, 'Did you mean "PER"'),
    ],
)
def test_bad_questions_are_refused(tagger, arguments, message):
    with pytest.raises(nerloom.InputError, match=message):
        tagger("fast").explain(TEXT, **arguments)


def test_the_command(job, tagger, command):
    storage = job("fast").storage
    explanations = tagger("fast").explain(TEXT, expected=["spring"])
    assert command("explain", storage, TEXT, "--expect", "spring").stdout == "".join(
        f"{each}\n\n" for each in explanations
    )
    *_, last = json.loads(command("explain", storage, TEXT, "--expect", "spring", "--json").stdout)
    assert (last["entity"]["text"], last["found"], last["score"]) == ("spring", False, explanations[-1].score)
    assert "--expect" in command("explain", storage, "").stderr


def test_markup_stays_text(job, command, hostile):
    attacks, label = hostile
    options = [word for attack in attacks for word in ("--expect", attack)]
    text = command("explain", job("hostile").storage, " ".join(attacks), *options, "--label", label).stdout
    assert all(words in text for words in (attacks[2], label, r"\x1b[31m")) and "\x1b" not in text
