import shutil
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

import flows
from nerloom.config import load_config
from nerloom.corpus.parquet import load_documents
from nerloom.sample import FOLDER
from nerloom_cli.main import app

EXPORTS = Path(__file__).parents[1] / "corpus/exports"


def ingested(folder, **data):
    settings = {f"data.{key}": value for key, value in data.items()} | {"storage": folder / "store"}
    return flows.train(load_config(None, settings), tracking=False, until="ingest")


def test_places_tell_files_of_one_name_apart_and_name_no_other_folder(tmp_path):
    for month, name in (("jan", "Pia"), ("feb", "Bo"), ("mar", "Cy")):
        (tmp_path / month).mkdir()
        (tmp_path / month / "a.conll").write_text(f"Al B-PER\nand O\nEd B-PER\nmet O\n{name} I-PER\n")
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.writestr("a.txt", "Di left\n")
        archive.writestr("a.ann", "#1\tAnnotatorNotes T1\tsure\nT1\tPER 0 2\tDi\n")
    train = [tmp_path / name for name in ("jan", "feb", "more.zip")]
    result = ingested(tmp_path, train=train, dev=tmp_path / "mar").stage("ingest").result
    splits = result.checks.json("checks.json")["splits"]
    assert {
        split: [(each["file"], each["line"]) for each in splits[split]["repairs"]] for split in splits
    } == {
        "train": [("jan/a.conll", 5), ("feb/a.conll", 5)],
        "dev": [("mar/a.conll", 5)],
    }
    documents = load_documents(result.documents("train").path)
    assert [each.source for each in documents] == ["jan/a.conll", "feb/a.conll", "more.zip/a.ann"]
    assert documents[-1].entity_lines == {(0, 2, "PER"): 2}


def test_a_run_says_which_language_it_took_even_from_its_cache(tmp_path):
    words = [
        "run",
        "--train",
        FOLDER / "de/train.jsonl",
        "--storage",
        tmp_path,
        "--no-tracking",
    ]
    for _ in range(2):
        printed = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output
        assert "The language is de: it was recognised" in printed


@pytest.mark.parametrize("name", ["doccano-en.zip", "label-studio-zh.json"])
def test_a_tools_export_trains_a_model_that_finds_its_corrections(tmp_path, name):
    export = shutil.copy(EXPORTS / name, tmp_path)
    settings = {"data.train": export, "data.dev": export, "storage": tmp_path / "store"}
    outcome = flows.train(load_config(None, settings), tracking=False, until="evaluate")
    assert max(system["dev"]["f1"] for system in outcome.systems) == 1


def test_the_config_reads_several_tag_columns_and_raw_text_of_any_kind(tmp_path):
    (tmp_path / "a.conll").write_text("Bank B-ORG O\nof I-ORG O\nOxmere I-ORG B-LOC\n")
    (raw := tmp_path / "raw").mkdir()
    (raw / "a.csv").write_text("no,note\n1,From a table\n")
    (raw / "b.html").write_text("<p>From a <b>page</b><script>var</script><p>And more")
    data = {"train": tmp_path / "a.conll", "tag_column": [2, 3], "unannotated": raw, "text_column": "note"}
    settings = {f"data.{key}": value for key, value in data.items()} | {"data.documents": "paragraph"}
    config = load_config(None, settings | {"storage": tmp_path / "store", "ingest.nested": "keep"})
    result = flows.train(config, tracking=False, until="ingest").stage("ingest").result
    assert [entity.label for entity in load_documents(result.documents("train").path)[0].entities] == [
        "ORG",
        "LOC",
    ]
    texts = [each.text for shard, _ in result.raw_shards for each in load_documents(shard.path)]
    assert texts == ["From a table", "From a page", "And more"]
