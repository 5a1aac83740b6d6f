import gzip
import json

import pytest
import typer
from typer.testing import CliRunner

from nerloom.base.errors import InputError
from nerloom_cli import data

ROWS = "Pia\tB-PER\nleft\tO\n\nBrimco\tB-[red]ORG\n"


def run(*arguments):
    app = typer.Typer()
    for command in (data.check, data.convert, data.score):
        app.command()(command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("format", ["jsonl", "conll", "doccano", "label-studio"])
def test_converted_file_scores_full_marks(save, tmp_path, format):
    gold = save("gold.conll", ROWS)
    run("convert", gold, "--to", format, "-o", tmp_path / "out")
    assert json.loads(run("score", gold, tmp_path / "out", "--json").stdout)["f1"] == 1


def test_table_shows_percentages_and_labels_as_text(save):
    table = run("score", save("gold.conll", ROWS), save("found.conll", ROWS.replace("B-PER", "O"))).stdout
    assert "[red]ORG" in table
    assert table.splitlines()[-1].split() == ["Overall", "100.00", "50.00", "66.67", "2", "1"]


def test_predictions_for_rejected_records_are_not_scored(save):
    records = '{"text": "No", "answer": "reject"}\n{"text": "Pia", "spans": [[0, 3, "PER"]]}\n'
    found = save(
        "found.jsonl", '{"text": "No", "label": [[0, 2, "PER"]]}\n{"text": "Pia", "label": [[0, 3, "PER"]]}\n'
    )
    assert json.loads(run("score", save("gold.jsonl", records), found, "--json").stdout)["f1"] == 1


def test_convert_and_check_say_what_was_dropped(save):
    path = save("a.jsonl", '{"text": "Pia\\u001b Venn", "label": [[0, 9, "PER"], [0, 4, "PER"]]}')
    note = f'{path}:1: dropped PER "Pia\\x1b": overlaps'
    assert note in run("convert", path, "--to", "conll").stderr
    assert note in run("check", path).stdout
    assert json.loads(run("check", path, "--json").stdout)["splits"][str(path)]["entities"]["read"] == 2


def test_reading_options_reach_the_reader(save):
    path = save("a.txt", "x Jördis 1\nx kam 0\n".encode("cp1252"))
    output = run(
        "convert", path, "--format=conll", "--encoding=cp1252", "--labels=O, B-PER", "--token-column=2"
    )
    assert json.loads(output.stdout)["entities"] == [{"start": 0, "end": 6, "label": "PER", "text": "Jördis"}]


def test_score_reads_each_side_in_its_encoding(save, tmp_path):
    gold = save("gold.conll", "Jördis B-PER\n".encode("cp1252"))
    run("convert", gold, "--encoding=cp1252", "-o", tmp_path / "found.jsonl")
    others = [save("found.conll", "Jördis B-PER\n"), "--predicted-encoding=utf-8"]
    for found in ([gold], [tmp_path / "found.jsonl"], others):
        assert json.loads(run("score", gold, *found, "--encoding=cp1252", "--json").stdout)["f1"] == 1


def test_output_replaces_a_file_only_on_success(save, tmp_path):
    path, output = save("a.conll", ROWS), save("out", "earlier")
    for words in (["--to", "xml", "-o", output], ["-o", path]):
        with pytest.raises(InputError):
            run("convert", path, *words)
    assert {each: each.read_text() for each in tmp_path.iterdir()} == {path: ROWS, output: "earlier"}
    run("convert", path, "-o", output, "--to", "jsonl")
    assert json.loads(output.read_text().splitlines()[0])["text"] == "Pia left"


def test_output_is_zipped_by_its_name_and_needs_its_folder(save, tmp_path):
    path = save("a.conll", ROWS)
    run("convert", path, "-o", tmp_path / "a.jsonl.gz")
    assert gzip.decompress((tmp_path / "a.jsonl.gz").read_bytes()).decode() == run("convert", path).stdout
    with pytest.raises(InputError, match="cannot write"):
        run("convert", path, "-o", tmp_path / "missing/a.jsonl")
