"""Nested, incomplete and missing annotation.

Run as: python -m benchmarks.real_data DATA [--only nested|incomplete|lists]
"""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import nerloom
from benchmarks.common import (
    ENGLISH,
    bare_f1,
    corpus_config,
    print_table,
    read_split,
    run_tables,
    train,
    write_conll,
)
from nerloom.corpus.document import Document
from nerloom.corpus.writing import write_documents
from nerloom.evaluation.scores import score
from nerloom.model.rules.book import RuleBook

BIOMEDICAL = "bc5cdr"


def _jsonl(documents: Iterable[Document], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        write_documents(documents, file, "jsonl")
    return path


def nested(data: Path, storage: Path, split: str = "test") -> None:
    """benchmarks.spancat has GENIA."""
    run = train(corpus_config(data, "germeval14", "fast", storage))
    print_table(
        ["All spans", "F1"], [["GermEval 2014", bare_f1(run.model, read_split(data, "germeval14", split))]]
    )


def incomplete(data: Path, storage: Path, split: str = "test") -> None:
    """The dev file is not used: a tenth of the same incomplete data chooses the system."""
    whole, chance = read_split(data, BIOMEDICAL, "train"), random.Random(0)
    halves = [
        _jsonl(
            (it.with_entities([e for e in it.entities if e.label == label]) for it in whole[first::2]),
            storage / f"{label}.jsonl",
        )
        for first, label in enumerate(("Chemical", "Disease"))
    ]
    thinned = _jsonl(
        (it.with_entities([e for e in it.entities if chance.random() < 0.5]) for it in whole),
        storage / "half.jsonl",
    )
    recall50 = data / "conll03-partial" / "train-recall50.jsonl.gz"

    def f1(corpus: str, files: Any, complete: bool = True) -> str:
        settings = {"data.train": files, "data.complete": complete, "data.dev": [], "data.test": []}
        model = train(corpus_config(data, corpus, "fast", storage / corpus, **settings)).model
        return bare_f1(model, read_split(data, corpus, split))

    def rows() -> Iterator[list[object]]:
        as_complete = [{"path": path, "covers": ["Chemical", "Disease"]} for path in halves]
        yield ["BC5CDR as two files, one label in each", f1(BIOMEDICAL, as_complete), f1(BIOMEDICAL, halves)]
        yield [
            "BC5CDR, a random half of the mentions",
            f1(BIOMEDICAL, thinned),
            f1(BIOMEDICAL, thinned, False),
        ]
        yield ["CoNLL, `train-recall50`", f1(ENGLISH, recall50), f1(ENGLISH, recall50, False)]

    print_table(["Training data", "Taken as complete", "As incomplete"], rows())


def lists(data: Path, storage: Path, split: str = "test") -> None:
    """No dev file is used. The annotated sentences are spread evenly over the training file."""
    whole, gold = read_split(data, BIOMEDICAL, "train"), read_split(data, BIOMEDICAL, split)
    names = data / "bc5cdr-names"
    resources = {"data.gazetteers": names, "data.unannotated": data / "raw" / "biomedical"}

    def f1(sentences: int, **settings: Any) -> float:
        some = whole[:: len(whole) // sentences][:sentences] if sentences else []
        files = [write_conll(some, storage / f"{sentences}.conll")] if some else []
        settings |= {"data.train": files, "data.dev": [], "data.test": []}
        model = train(corpus_config(data, BIOMEDICAL, "fast", storage / "store", **settings)).model
        return round(100 * score(gold, nerloom.load(model).tag_many(gold)).f1, 2)

    def rows() -> Iterator[list[object]]:
        matches = RuleBook.read(sorted(names.iterdir()), [], "en").apply(gold)
        yield ["0, matching the lists", f"{100 * score(gold, matches).f1:.2f}", ""]
        for sentences in (0, 20, 100):
            yield [sentences, f1(sentences, **resources), f1(sentences) if sentences else ""]

    print_table(["Annotated sentences", "With lists and raw text", "Alone"], rows())


if __name__ == "__main__":
    run_tables(__doc__, {"nested": nested, "incomplete": incomplete, "lists": lists})
