import json
import shutil
from contextlib import closing
from datetime import date

import polars as pl
import pytest
from typer.testing import CliRunner

import nerloom
from benchmarks.resilience import bulk_cost
from flows.bulk import bulk_run, chain
from nerloom.base.errors import InputError
from nerloom.corpus.options import ReadOptions
from nerloom_cli.main import app
from tasks.bulk import BulkJob


@pytest.fixture
def texts(trained_sample, tmp_path):
    """The sample's raw text, in three files."""
    lines = (trained_sample.folder / "raw.txt").read_text().splitlines()
    (tmp_path / "in").mkdir()
    for number in range(3):
        (tmp_path / "in" / f"{number}.txt").write_text(
            "\n".join(lines[number * 20 : number * 20 + 20]) + "\n"
        )
    return lines[:60]


@pytest.fixture
def bulk(trained_sample, tmp_path):
    def run(output=tmp_path / "out", **options):
        job = BulkJob(trained_sample.storage, [tmp_path / "in"], output, shard_characters=4000, **options)
        with closing((run := bulk_run(job, None)).claim):
            chain(run, job)
        return run.stages

    return run


def read_shards(folder, to):
    paths = sorted(folder.glob("part-*"))
    assert len(paths) > 1 and {path.suffix for path in paths} == {f".{to}"}
    return read_rows(paths, to)


def read_rows(paths, to):
    if to == "csv":
        return pl.read_csv(paths, infer_schema=False).to_dicts()
    if to == "parquet":
        return pl.read_parquet(paths).to_dicts()
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def test_shards_hold_what_the_tagger_finds_in_order(trained_sample, texts, bulk, tmp_path):
    tagged = nerloom.load(trained_sample.storage).tag_many(texts)
    expected = [(document.text, [entity._asdict() for entity in document.entities]) for document in tagged]
    for to in ("parquet", "jsonl"):
        bulk(to=to)
        rows = read_shards(tmp_path / "out", to)
        assert [(row["text"], [{"id": None} | each for each in row["entities"]]) for row in rows] == expected


@pytest.mark.parametrize("to", ["parquet", "csv", "jsonl"])
def test_tables_and_pages_come_out_as_from_tag_with_the_same_columns_in_every_shard(
    trained_sample, texts, bulk, tmp_path, to
):
    shutil.rmtree(inputs := tmp_path / "in")
    inputs.mkdir()
    days = [date(2026, 1, 1 + number % 28) for number in range(60)]
    pl.DataFrame({"n": range(60), "body": [None, *texts[1:]], "day": days}).write_parquet(
        inputs / "a.parquet"
    )
    (inputs / "b.jsonl").write_text('{"n": 0.5, "body": "=Order AB-123456 for Qorvane", "late": true}\n')
    (inputs / "README.md").write_text("# About\n\nBy [Qorvane](https://example.org).\n")
    (lists := tmp_path / "lists.csv").write_text("name,label,id\nQorvane,ORG,Q1\n")
    (patterns := tmp_path / "patterns.yaml").write_text("ORDER: ['AB-\\d{6}']")
    bulk(to=to, options=ReadOptions(text_column="body"), gazetteers=[lists], patterns=[patterns])
    whole = tmp_path / f"part-0.{to}"
    words = [
        trained_sample.storage,
        inputs,
        "--text-column=body",
        "--gazetteers",
        lists,
        "--patterns",
        patterns,
    ]
    CliRunner().invoke(app, ["tag", *map(str, words), "-o", str(whole)], catch_exceptions=False)
    rows = read_shards(tmp_path / "out", to)
    assert rows == read_rows([whole], to) and len(rows) == 62
    assert "Q1" in str(rows[0]["entities"]) and "ORDER" in str(rows[-1]["entities"])


def test_a_second_run_redoes_only_what_is_missing(texts, bulk, tmp_path):
    bulk()
    assert {result.status for result in bulk().values()} == {"cached"}
    rows = read_shards(tmp_path / "out", "parquet")
    shutil.rmtree(tmp_path / "out/.nerloom-bulk/checkpoints/tag.part-000001")
    (tmp_path / "out/part-000000.parquet").unlink()
    assert bulk()["tag"].reasons == ["tag/part-000001: not built yet"]
    assert read_shards(tmp_path / "out", "parquet") == rows


def test_less_input_leaves_no_stale_shard_and_output_is_never_input(texts, bulk, tmp_path):
    bulk(output := tmp_path / "in" / "tagged", to="jsonl")
    (tmp_path / "in" / "2.txt").unlink()
    bulk(output, to="jsonl", replace=True)
    assert [row["text"] for row in read_shards(output, "jsonl")] == texts[:40]


def test_the_shards_of_other_input_are_not_replaced_unasked(texts, bulk, tmp_path):
    bulk()
    with (tmp_path / "in/2.txt").open("a") as growing:
        growing.write("One more.\n")
    bulk()
    rows = read_shards(tmp_path / "out", "parquet")
    for change in (lambda path: path.write_text("Other text.\n"), lambda path: path.unlink()):
        change(tmp_path / "in/1.txt")
        with pytest.raises(InputError, match=r"shards of 1\.txt.*--replace"):
            bulk()
    assert read_shards(tmp_path / "out", "parquet") == rows and len(rows) == 61


def test_a_folder_with_other_data_is_not_written_to(texts, bulk, tmp_path):
    with pytest.raises(InputError, match="already holds other data"):
        bulk(tmp_path)


def test_ten_times_the_text_takes_the_same_memory(trained_sample, tmp_path):
    model, text = trained_sample.storage, trained_sample.folder / "raw.txt"
    small, large = (bulk_cost(model, text, copies, tmp_path, "--shard-size=10000")[2] for copies in (1, 10))
    assert large < 1.2 * small
