"""The accurate and distilled recipes: scores and costs, and F1 against the amount of annotation.

Run as: python -m benchmarks.encoders DATA [--only costs|curve]
"""

import time
from pathlib import Path
from typing import Any

import nerloom
from benchmarks.common import (
    CHINESE,
    ENGLISH,
    GERMAN,
    corpus_config,
    print_table,
    read_split,
    run_tables,
    token_count,
    train,
    write_conll,
)
from nerloom.corpus.document import Document

RECIPES = {"accurate": "#b4451f", "distilled": "#1f6fb4", "fast": "#555555"}
EVERY = (50, 20, 5, 1)
TAGGED_DOCUMENTS = {ENGLISH: 100, GERMAN: 50, CHINESE: 1000}
RAW_TEXT = Path("raw/en/reuters-c50.txt.gz")
PLOT = Path(__file__).parents[1] / "docs" / "learning-curve.svg"


def tagging_speed(model: Path, documents: list[Document]) -> float:
    """Tokens for each second of CPU time, from raw text to spans, once the model is warm."""
    tagger = nerloom.load(model)
    tagger.tag(documents[0].text)
    start = time.process_time()
    list(tagger.tag_many(document.text for document in documents))
    return token_count(documents) / (time.process_time() - start)


def cost_row(data: Path, corpus: str, recipe: str, storage: Path) -> list[object]:
    """In a store of its own, so that its time includes all its encoding."""
    raw = {"data.unannotated": data / RAW_TEXT} if recipe == "distilled" else {}
    run = train(corpus_config(data, corpus, recipe, storage / f"{corpus}-{recipe}", **raw))
    speed = tagging_speed(run.model, read_split(data, corpus, "test")[: TAGGED_DOCUMENTS[corpus]])
    return [f"`{recipe}`", corpus, run.f1("dev"), run.f1("test"), f"{run.cpu_seconds:,.0f}", f"{speed:,.0f}"]


def costs(data: Path, storage: Path) -> None:
    runs = [*((corpus, "accurate") for corpus in TAGGED_DOCUMENTS), (ENGLISH, "distilled")]
    headings = ["Recipe", "Corpus", "Dev F1", "Test F1", "Training, CPU s", "Tokens a CPU second"]
    print_table(headings, (cost_row(data, *run, storage) for run in runs))


def curve(data: Path, storage: Path) -> None:
    """All runs share a store, so that no passage, annotated or raw, is encoded twice."""
    documents, test = (read_split(data, ENGLISH, split) for split in ("train", "test"))
    rows: list[list[Any]] = []
    for every in EVERY:
        settings = {
            "data.train": write_conll(documents[::every], storage / f"every-{every}.conll"),
            "data.unannotated": data / RAW_TEXT,
        }
        runs = {name: train(corpus_config(data, ENGLISH, name, storage, **settings)) for name in RECIPES}
        rows.append([every, token_count(documents[::every]), *(run.f1("test") for run in runs.values())])
    print_table(["One document in", "Tokens", *(f"`{name}`" for name in RECIPES)], rows)
    speeds = (
        [f"`{name}`", f"{tagging_speed(runs[name].model, test):,.0f}"] for name in ("distilled", "fast")
    )
    print_table(["Trained on all", "Tokens a CPU second"], speeds)
    plot(rows, PLOT)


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


if __name__ == "__main__":
    run_tables(__doc__, {"costs": costs, "curve": curve})
