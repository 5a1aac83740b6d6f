"""Nested, incomplete and missing annotation.

Run as: python -m benchmarks.real_data DATA [--only nested|incomplete|lists]
"""

import random
from collections.abc import Callable, Iterable, Iterator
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
from nerloom.tagger import Tagger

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
        gold = read_split(data, corpus, split)
        return f"{100 * score(gold, nerloom.load(model).tag_many(gold)).f1:.2f}"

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
    """No dev file is used. The annotated sentences come from the training file."""
    whole, gold = read_split(data, BIOMEDICAL, "train"), read_split(data, BIOMEDICAL, split)
    names = data / "bc5cdr-names"
    resources = {"data.gazetteers": names, "data.unannotated": data / "raw" / "biomedical"}

    def model(sentences: list[Document], **settings: Any) -> Tagger:
        files = [write_conll(sentences, storage / "some.conll")] if sentences else []
        settings |= {"data.train": files, "data.dev": [], "data.test": []}
        return nerloom.load(
            train(corpus_config(data, BIOMEDICAL, "fast", storage / "store", **settings)).model
        )

    def f1(tag: Callable[[list[Document]], Iterable[Document]]) -> str:
        return f"{100 * score(gold, tag(gold)).f1:.2f}"

    def rows() -> Iterator[list[object]]:
        yield ["None, matching the lists", f1(RuleBook.read(sorted(names.iterdir()), [], "en").apply), ""]
        yield ["None", f1((first := model([], **resources)).tag_many), ""]
        by_id = {each.id: each for each in whole}
        suggested = [by_id[each.id] for each in first.suggest(whole, 100)]
        spread = whole[:: len(whole) // 100][:100]
        for name, some in (
            ("20, suggested", suggested[:20]),
            ("100, suggested", suggested),
            ("100, evenly spread", spread),
        ):
            yield [name, f1(model(some, **resources).tag_many), f1(model(some).tag_many)]

    print_table(["Annotated sentences", "With lists and raw text", "Alone"], rows())


if __name__ == "__main__":
    run_tables(__doc__, {"nested": nested, "incomplete": incomplete, "lists": lists})
