import json
import subprocess

import pytest

from benchmarks.commands import NERLOOM
from nerloom.sample import FOLDER


@pytest.fixture
def command(tmp_path):
    def command(*words, code=0, **how):
        done = subprocess.run(
            [NERLOOM, *map(str, words)], cwd=tmp_path, capture_output=True, text=True, **how
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if code else done.stdout

    return command


def test_a_new_project_runs_and_its_model_tags(command):
    assert "nerloom run demo/pipeline_config.yaml" in command("init", "demo", "--language", "zh")
    result = json.loads(command("run", "demo/pipeline_config.yaml", "--no-tracking", "--json"))
    tagged = command("tag", "demo/.nerloom", input="他昨天去了北京。\n\n").splitlines()
    assert [[entity["text"] for entity in json.loads(line)["entities"]] for line in tagged] == [["北京"], []]
    assert result["model"] == result["live"]
    assert "exists already" in command("init", "demo", code=2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["init", "demo", "--language", "fr"], "no sample"),
        (["init", "demo", "--recipe", "fats"], 'Did you mean "fast"'),
        (["init", "demo", "--corpus", "wnut"], 'Did you mean "wnut17"'),
        (["tag", "demo"], "no such folder"),
        (["eval", ".", FOLDER / "en" / "dev.jsonl"], "there is no model here"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(command, tmp_path, words, message):
    assert message in command(*words, code=2, input="")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["jsonl", "conll"])
def test_the_run_eval_and_tag_then_score_agree(command, fast, format):
    gold = FOLDER / "en" / "test.jsonl"
    command("tag", fast.model, gold, "--to", format, "-o", f"tagged.{format}")
    scored = json.loads(command("score", gold, f"tagged.{format}", "--json"))
    assert scored == json.loads(command("eval", fast.model, gold, "--json")) == fast.scores("test")


def test_tag_takes_its_format_from_the_output_and_never_replaces_its_input(command, fast, tmp_path):
    (tmp_path / "in.txt").write_text("We flew to Berlin.\n")
    command("tag", fast.model, "in.txt", "-o", "out.conll")
    assert "Berlin\tB-LOC\n" in (tmp_path / "out.conll").read_text()
    assert "replace an input" in command("tag", fast.model, "*.txt", "-o", "in.txt", code=2)
    assert (tmp_path / "in.txt").read_text() == "We flew to Berlin.\n"


def test_a_glob_stays_in_a_folder_with_brackets_in_its_name(command, tmp_path):
    for folder, name in (("x [1]", "Ada"), ("x 1", "Bo")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.conll").write_text(f"{name} B-PER\n")
    assert json.loads(command("convert", "x [1]/*.conll"))["text"] == "Ada"
