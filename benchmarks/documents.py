"""Tagging files as people have them: wrapped prose, and a large table.

Run as: python -m benchmarks.documents DATA
"""

import json
import subprocess
import textwrap
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from shutil import rmtree

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.commands import NERLOOM, cost
from benchmarks.common import ENGLISH, corpus_config, print_table, read_split, run_tables, run_until
from nerloom.corpus.document import Document, Entity
from nerloom.evaluation.scores import score

WIDTH = 72
ROWS = 100_000, 1_000_000
LONGEST_ROW = 100
"""In characters. The shorter the texts, the more it shows what a row costs besides tagging."""


def _model(data: Path, folder: Path) -> Path:
    run_until(corpus_config(data, ENGLISH, "fast", storage := folder.parent / "store"), "publish")
    return storage


def _fill(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)


def wrapped(data: Path, folder: Path) -> None:
    """Each test document is a file, and `tag` gets their folder with no option."""
    model, gold = _model(data, folder), read_split(data, ENGLISH, "test")
    layouts: dict[str, Callable[[list[str]], str]] = {
        "One line": " ".join,
        f"Wrapped at {WIDTH} columns": lambda sentences: _fill(" ".join(sentences)),
        "Wrapped, a paragraph for each sentence": lambda sentences: "\n\n".join(map(_fill, sentences)),
    }

    def row(name: str, *options: str) -> list[object]:
        for number, document in enumerate(gold):
            (folder / f"{number:04}.txt").write_text(layouts[name](document.text.split("\n")) + "\n", "utf-8")
        lines = subprocess.run(
            [NERLOOM, "tag", model, folder, *options], capture_output=True, check=True
        ).stdout
        records = map(json.loads, lines.splitlines())
        found = [Document(r["text"], entities=[Entity(**each) for each in r["entities"]]) for r in records]
        return [name, " ".join(options) or "none", f"{len(found):,}", f"{100 * score(gold, found).f1:.2f}"]

    rows = [*map(row, layouts), row(f"Wrapped at {WIDTH} columns", "--documents", "line")]
    print_table(["Each file", "Option", "Documents", "F1"], rows)


def tables(data: Path, folder: Path) -> None:
    """The same short texts as lines, and as one of five columns in a Parquet file of one row group."""
    model = _model(data, folder)
    sentences = [line for each in read_split(data, ENGLISH, "test") for line in each.text.split("\n")]
    sentences = [each for each in sentences if len(each) <= LONGEST_ROW]
    for count in ROWS:
        texts = [f"{text} #{number}" for number, text in enumerate(islice(cycle(sentences), count))]
        (folder / f"{count}.txt").write_text("\n".join(texts) + "\n", "utf-8")
        numbers = np.arange(count)
        columns = {"id": numbers, "text": texts, "opened": numbers.astype("datetime64[s]")}
        columns |= {"score": np.random.default_rng(0).random(count), "queue": (numbers % 7).astype(str)}
        pq.write_table(pa.table(columns), folder / f"{count}.parquet")

    def rows() -> Iterator[list[object]]:
        for command, outputs in (("tag", ("jsonl", "parquet", "csv")), ("bulk", ("parquet", "jsonl"))):
            plain = 0.0
            for source, to in [("txt", outputs[0]), *(("parquet", to) for to in outputs)]:
                costs = []
                for count in ROWS:
                    words = [model, folder / f"{count}.{source}", "--to", to, "-o", folder / command]
                    costs.append(cost(command, *words, *["--no-tracking"] * (command == "bulk"), cwd=folder))
                    rmtree(folder / "bulk", ignore_errors=True)
                plain = plain or costs[-1].cpu_seconds
                times = f"{costs[-1].cpu_seconds:.1f}", f"{plain / costs[-1].cpu_seconds:.0%}"
                yield [f"`{command}`", source, to, *times, *(f"{each.megabytes:.0f}" for each in costs)]

    memory = (f"MB at {count:,} rows" for count in ROWS)
    print_table(["Command", "From", "To", "CPU seconds", "Of plain text's speed", *memory], rows())


if __name__ == "__main__":
    run_tables(__doc__, {"wrapped": wrapped, "tables": tables})
