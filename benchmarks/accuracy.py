"""The accuracy of `fast` and `ensemble`, beside CRFsuite's on five further corpora.

Run as: python -m benchmarks.accuracy DATA [--only fast|others|variants]
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import nerloom
from benchmarks.common import (
    CHINESE,
    ENGLISH,
    GERMAN,
    LANGUAGES,
    Trained,
    corpus_config,
    print_table,
    read_split,
    run_tables,
    train,
    write_conll,
)
from benchmarks.peers import CrfSuite
from nerloom.corpus.document import Document
from nerloom.corpus.parquet import load_documents
from nerloom.corpus.reading import read_corpus
from nerloom.evaluation.scores import score

_OTHERS = ("conll02-es", "wnut17", "bc5cdr", "mit-restaurant", "resume-zh")
_CHARACTERS_ONLY = ["character[-3..3]", "character[-2..1] character[-1..2]", "character[-1] character[1]"]
_SELF_HARVEST = {"systems.self_trained": {"like": "stacking", "harvest_from": "stacking"}}
_BINS = 10


def calibration_error(model: Path, gold: list[Document]) -> float:
    """The gap between confidence and precision, averaged over the entities in ten bins of equal width."""
    pairs = [
        (entity.confidence, entity[:3] in {each[:3] for each in document.entities})
        for document, tagged in zip(gold, nerloom.load(model).tag_many(gold), strict=True)
        for entity in tagged.entities
    ]
    confidence, right = np.array(pairs, float).T
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(pairs))


def fast(data: Path, storage: Path) -> None:
    def row(corpus: str, name: str, **options: Any) -> list[object]:
        run = train(corpus_config(data, corpus, "fast", storage / f"{corpus} {name}", **options))
        error = calibration_error(run.model, read_split(data, corpus, "test"))
        return [
            corpus,
            name,
            run.selected,
            run.f1("dev"),
            run.f1("test"),
            f"{error:.3f}",
            f"{run.cpu_seconds:.0f}",
        ]

    def rows() -> Iterator[list[object]]:
        for corpus in (ENGLISH, GERMAN, CHINESE):
            yield row(corpus, "none")
            yield row(corpus, "lists, raw text", resources=True)
        yield row(CHINESE, "none, and no rjieba", **{"featurize.sets.local": _CHARACTERS_ONLY})

    print_table(["Corpus", "Resources", "System", "Dev F1", "Test F1", "Calibration error", "CPU s"], rows())


def others(data: Path, storage: Path) -> None:
    def rows() -> Iterator[list[object]]:
        for corpus in _OTHERS:
            run, test = (
                train(corpus_config(data, corpus, "fast", storage / corpus)),
                read_split(data, corpus, "test"),
            )
            same_training = load_documents(run.stage("ingest").result.documents("train").path)
            peer = CrfSuite(same_training, storage / corpus, characters=LANGUAGES.get(corpus) == "zh")
            theirs = 100 * score(test, list(peer.tag(test))).f1
            yield [corpus, run.f1("test"), f"{theirs:.2f}", f"{run.f1('test') - theirs:+.2f}"]

    print_table(["Corpus", "`fast`", "CRFsuite", "Gain"], rows())


def variants(data: Path, storage: Path) -> None:
    """On dev sets, since these figures chose defaults."""

    def rows() -> Iterator[list[object]]:
        for corpus in (ENGLISH, GERMAN):
            run = train(
                corpus_config(data, corpus, "fast", storage / corpus, resources=True, **_SELF_HARVEST)
            )
            yield [
                corpus,
                "with resources: harvesting for itself",
                run.f1("dev", "self_trained"),
                run.f1("dev", "stacking"),
            ]
        whole = train(corpus_config(data, ENGLISH, "ensemble", storage / ENGLISH))
        for name, system in (("the recipe `ensemble`", None), ("its system of that name", "ensemble")):
            yield [ENGLISH, name, whole.f1("dev", system), whole.f1("dev", "stacking")]
        yield [ENGLISH, "on lone sentences: trained on sentences", *_on_lone_sentences(data, storage)]

    print_table(["Corpus", "Variant", "Its dev F1", "`fast`"], rows())


def _on_lone_sentences(data: Path, storage: Path) -> Iterator[str]:
    files = {f"data.{split}": _without_documents(data, split, storage) for split in ("train", "dev")}
    dev = read_corpus([files["data.dev"]]).documents
    runs: list[Trained] = [
        train(corpus_config(data, ENGLISH, "fast", storage / ENGLISH, **each)) for each in (files, {})
    ]
    return (f"{100 * score(dev, list(nerloom.load(run.model).tag_many(dev))).f1:.2f}" for run in runs)


def _without_documents(data: Path, split: str, storage: Path) -> Path:
    path = write_conll(read_split(data, ENGLISH, split), storage / f"{split}.conll")
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if not line.startswith("-DOCSTART-")), encoding="utf-8")
    return path


if __name__ == "__main__":
    run_tables(__doc__, {"fast": fast, "others": others, "variants": variants})
