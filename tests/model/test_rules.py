"""Rules in a stored model, and laid over one."""

import json
import pickle
import shutil

import pytest
from typer.testing import CliRunner

import nerloom
from nerloom.sample import FOLDER
from nerloom_cli.main import app

TEXT = "The council in Berlin will send AB-123456 to the Qorvex-owned yard."


@pytest.fixture
def files(tmp_path):
    (tmp_path / "org.csv").write_text("name,id\nQorvex,Q7\nWill,Q8\n")
    (tmp_path / "patterns.yaml").write_text("ORDER: ['AB-\\d{6}']\nFILLER: ['and']")
    return {"gazetteers": tmp_path / "org.csv", "patterns": tmp_path / "patterns.yaml"}


def assert_ruled(tagger):
    found = [(each.text, each.label, each.id) for each in tagger.tag(TEXT).entities]
    assert found == [("Berlin", "LOC", None), ("AB-123456", "ORDER", None), ("Qorvex", "ORG", "Q7")]


def test_rules_are_stored_and_their_own_labels_are_not_scored(train, files):
    run = train(**{f"data.{name}": path for name, path in files.items()}, **{"gazetteer.mode": "force"})
    for path in files.values():
        path.unlink()
    assert_ruled(nerloom.load(run.model))
    assert "FILLER" not in run.scores("dev")["labels"]


def test_rules_laid_over_a_model_need_their_files_only_once(fast, files):
    overlay = pickle.dumps(nerloom.load(fast.model, **files).overlay)
    for path in files.values():
        path.unlink()
    plain = nerloom.load(fast.model)
    assert_ruled(plain.with_rules(pickle.loads(overlay)))
    assert "ORDER" not in plain.labels


def test_the_commands_take_rules(fast, files, tmp_path):
    options = [word for name, path in files.items() for word in (f"--{name}", str(path))]
    (tmp_path / "text.txt").write_text(TEXT)
    tagged = CliRunner().invoke(app, ["tag", str(fast.model), str(tmp_path / "text.txt"), *options])
    assert [each.get("id", "none") for each in json.loads(tagged.stdout)["entities"]] == [
        "none",
        "none",
        "Q7",
    ]
    explained = (
        CliRunner().invoke(app, ["explain", str(fast.model), TEXT, "--expect", "will", *options]).stdout
    )
    assert "It is listed as ORG in org, but may be an ordinary word here" in explained
    assert '"AB-123456" matches the ORDER pattern "AB-\\d{6}"' in explained
    assert '"Qorvex" is listed as ORG in org' in explained and 'with the id "Q7"' in explained


@pytest.mark.parametrize("recipe", ["fast", "memory"])
def test_a_model_finds_and_explains_names_inside_tokens(train, recipe):
    texts = [f"They won the {legs}x{length}00m relay." for legs in (3, 4) for length in range(1, 9)]
    records = [{"text": text, "label": [[15, 19, "LENGTH"]]} for text in texts]
    run = train(records=records, recipe=recipe)
    tagger = nerloom.load(run.model)
    [explanation] = tagger.explain("They won the 5x900m relay.")
    assert explanation.entity.text == "900m" and explanation.evidence
    assert tagger.language == "en" and run.f1("dev") == 100
    if recipe == "memory":
        assert all("[" in each.text and "relay" in each.text for each in explanation.evidence)


def test_a_format_1_model_forces_the_lists_that_it_reads_as_features(fast, tmp_path):
    model = shutil.copytree(fast.model, tmp_path / "model")
    manifest = json.loads((model / "model.json").read_text())
    manifest["deployment"]["force"] = True
    (model / "model.json").write_text(json.dumps(manifest))
    name = (FOLDER / "en/lists/LOC.txt").read_text("utf-8").splitlines()[0].lower()
    assert [each[2:5] for each in nerloom.load(model).tag(f"We {name} it.").entities] == [("LOC", name, 1)]
