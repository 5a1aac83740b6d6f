"""The accurate and distilled recipes: scores and costs, and F1 against the amount of annotation.

Run as: python -m benchmarks.encoders DATA [--only costs|curve] [--corpus NAME] [--storage DIR]
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import nerloom
from benchmarks.common import corpus_config, print_table
from flows.training_job import TrainingJob
from nerloom.config import Config
from nerloom.corpus.document import Document
from nerloom.corpus.reading import read_corpus
from nerloom.corpus.writing import write_documents
from tasks.publish import read_summary
from tasks.run import Observer

ENGLISH = "conll03-en"
CORPORA = (ENGLISH, "conll03-de", "msra")
RECIPES = {"accurate": "#b4451f", "distilled": "#1f6fb4", "fast": "#555555"}
EVERY = (50, 20, 5, 1)
TAGGED_DOCUMENTS = {"msra": 1000}


class Trained(NamedTuple):
    model: Path
    system: str
    dev_f1: float
    test_f1: float
    cpu_seconds: float


def train(config: Config) -> Trained:
    """Up to the model, leaving out the registry, whose gate has no say in a benchmark."""
    start = time.process_time()
    with TrainingJob(config) as job:
        for stage in job.pending[:-1]:
            job.run(stage, Observer())
    summary = read_summary(job.outputs)
    selected = next(each for each in summary["systems"] if each["name"] == summary["selected"])
    dev, test = (round(100 * selected[split]["f1"], 2) for split in ("dev", "test"))
    return Trained(
        job.outputs["evaluate/model"].path, selected["name"], dev, test, time.process_time() - start
    )


def token_count(documents: list[Document]) -> int:
    return sum(len(document.tokens.starts) for document in documents if document.tokens)


def tagging_speed(model: Path, documents: list[Document]) -> float:
    """Tokens for each second of CPU time, from raw text to spans, once the model is warm."""
    tagger = nerloom.load(model)
    tagger.tag(documents[0].text)
    start = time.process_time()
    list(tagger.tag_many(document.text for document in documents))
    return token_count(documents) / (time.process_time() - start)


def with_raw_text(data: Path) -> dict[str, Any]:
    return {"data.unannotated": data / "raw" / "en" / "reuters-c50.txt.gz"}


def cost_rows(data: Path, corpora: list[str], storage: Path) -> Iterator[list[object]]:
    """Each run has a store of its own, so that its time includes all its encoding."""
    runs: list[tuple[str, str, dict[str, Any]]] = [(corpus, "accurate", {}) for corpus in corpora]
    if ENGLISH in corpora:
        runs += [(ENGLISH, recipe, with_raw_text(data)) for recipe in ("distilled", "fast")]
    for corpus, recipe, settings in runs:
        config = corpus_config(data, corpus, recipe, storage / f"{corpus}-{recipe}", **settings)
        trained = train(config)
        documents = read_corpus(config.data.test).documents[: TAGGED_DOCUMENTS.get(corpus)]
        speed = tagging_speed(trained.model, documents)
        yield [corpus, recipe, *trained[1:4], f"{trained.cpu_seconds:.0f}", f"{speed:,.0f}"]


def curve_rows(data: Path, storage: Path) -> Iterator[list[Any]]:
    """All runs share a store, so that no passage, annotated or raw, is encoded twice."""
    storage.mkdir(parents=True, exist_ok=True)
    documents = read_corpus(corpus_config(data, ENGLISH, "fast", storage).data.train).documents
    for every in EVERY:
        path = storage / f"every-{every}.conll"
        write_conll(documents[::every], path)
        settings = with_raw_text(data) | {"data.train": path}
        runs = [train(corpus_config(data, ENGLISH, recipe, storage, **settings)) for recipe in RECIPES]
        yield [every, token_count(documents[::every]), *(run.test_f1 for run in runs)]


def write_conll(documents: list[Document], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        write_documents(documents, file, "conll")


def plot(rows: list[list[Any]], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    _, tokens, *scores = zip(*rows, strict=True)
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for (recipe, colour), f1 in zip(RECIPES.items(), scores, strict=True):
        axes.plot(tokens, f1, marker="o", color=colour, label=recipe)
    axes.set(xscale="log", xlabel="Annotated tokens", ylabel="Entity F1 on the CoNLL-2003 English test set")
    axes.set_xticks(tokens, [f"{count:,}" for count in tokens])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "nerloom"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--only", choices=["costs", "curve"])
    parser.add_argument("--corpus", action="append", choices=CORPORA, help="for the costs; by default all")
    parser.add_argument("--storage", type=Path, help="keeps the work, so a second run's times mean nothing")
    parser.add_argument("--plot", type=Path, default=Path("docs/learning-curve.svg"))
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        storage = options.storage or Path(temporary)
        if options.only != "curve":
            headings = [
                "Corpus",
                "Recipe",
                "System",
                "Dev F1",
                "Test F1",
                "Training, CPU s",
                "Tokens a CPU s",
            ]
            print_table(headings, cost_rows(options.data, options.corpus or list(CORPORA), storage))
        if options.only != "costs":
            rows = list(curve_rows(options.data, storage / f"{ENGLISH}-distilled"))
            print_table(["One document in", "Tokens", *RECIPES], rows)
            plot(rows, options.plot)


if __name__ == "__main__":
    main()
