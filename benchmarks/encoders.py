"""The accurate and distilled recipes: scores, speed, what int8 changes, and F1 against annotation.

Run as: python -m benchmarks.encoders DATA [--only scores|speed|rounding|distilled|curve]
"""

import gzip
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import nerloom
from benchmarks.common import (
    CHINESE,
    ENGLISH,
    GERMAN,
    LANGUAGES,
    bare_f1,
    cores_limited_to,
    corpus_config,
    print_table,
    read_split,
    run_tables,
    token_count,
    train,
    write_conll,
)
from nerloom.corpus.document import Document
from nerloom.features.encoder.hub import download
from nerloom.features.encoder.network import TOKENIZER, Network
from nerloom.features.encoder.passages import EncoderInput
from nerloom.features.encoder.pieces import Splitter
from nerloom.features.encoder.settings import default_encoder
from nerloom.features.table import TokenTable
from nerloom.model.parts import makers_for
from nerloom.text.segment import segment
from tasks.steps.cascade import TRADE
from tasks.steps.encoder_weights import FILES, from_hub

RECIPES = {"accurate": "#b4451f", "distilled": "#1f6fb4", "fast": "#555555"}
EVERY = (50, 20, 5, 1)
RAW_TEXT, NEWS = Path("raw/en/reuters-c50.txt.gz"), Path("raw/en/allsides-news.txt.gz")
NESTED = "genia"
PLOT = Path(__file__).parents[1] / "docs" / "learning-curve.svg"
SAMPLES, SAMPLE_TOKENS = 5, 3000


def scores(data: Path, storage: Path, corpora: tuple[str, ...] = (ENGLISH, GERMAN, CHINESE, NESTED)) -> None:
    def row(corpus: str) -> Iterator[object]:
        run = train(corpus_config(data, corpus, "accurate", storage / corpus))
        trade = run.checkpoint(f"evaluate/{run.selected}/cascade").json(TRADE)
        [read] = [each["read"] for each in trade["trials"] if each["threshold"] == trade["threshold"]]
        whole = run.checkpoint(f"evaluate/{run.selected}/test").json("scores.json")["f1"]
        test = bare_f1(run.model, read_split(data, corpus, "test")) if corpus == NESTED else run.f1("test")
        yield from (corpus, trade["threshold"], f"{read:.0%}", run.f1("dev"), test, f"{100 * whole:.2f}")

    headings = [
        "`accurate` on",
        "Threshold",
        "Dev tokens read",
        "Dev F1",
        "Test F1",
        "With every sentence read",
    ]
    print_table(headings, (list(row(corpus)) for corpus in corpora))


def news_samples(data: Path) -> list[tuple[list[str], int]]:
    """Articles from all over the file, in samples, each with its number of tokens."""
    with gzip.open(data / NEWS, "rt", encoding="utf-8") as file:
        articles = iter(np.random.default_rng(0).permutation(np.array(file.read().splitlines(), object)))
    samples = []
    for _ in range(SAMPLES):
        texts, size = [], 0
        while size < SAMPLE_TOKENS:
            texts.append(next(articles))
            size += len(segment([Document(texts[-1])], "en"))
        samples.append((texts, size))
    return samples


def pipeline() -> Callable[[list[str]], object]:
    """With a head that is not trained, which changes no time."""
    import torch
    import transformers

    torch.set_num_threads(1)
    source = download(*default_encoder("en"), FILES, "embed.encoder")
    model = transformers.AutoModelForTokenClassification.from_pretrained(source, num_labels=9)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, model_max_length=512)
    return transformers.pipeline(
        "token-classification",
        model,
        tokenizer=tokenizer,
        aggregation_strategy="simple",
        stride=32,
        device="cpu",
    )


def speed(data: Path, storage: Path) -> None:
    """The systems take turns on each sample, so that they share any change in the machine's load."""
    systems: dict[str, tuple[Callable[[list[str]], object], object]] = {}
    for name, threshold in (("`accurate`", None), ("`accurate`, reading every sentence", 1)):
        config = corpus_config(
            data, ENGLISH, "accurate", storage / ENGLISH, **{"cascade.threshold": threshold}
        )
        tagger = nerloom.load((run := train(config)).model)
        systems[name] = lambda texts, tagger=tagger: list(tagger.tag_many(texts)), run.f1("test")
    systems["`transformers`' pipeline"] = pipeline(), ""
    speeds: dict[str, list[float]] = {name: [] for name in systems}
    with cores_limited_to(1):
        for texts, size in news_samples(data):
            for name, (tag, _) in systems.items():
                tag(["Ada Okafor flew to Lisbon on Monday. Nkemelu Obi met her there."])
                start = time.process_time()
                tag(texts)
                speeds[name].append(size / (time.process_time() - start))
    *_, peer = map(median, speeds.values())
    rows = (
        [name, systems[name][1], f"{median(own):,.0f}", f"{median(own) / peer:.1f}×"]
        for name, own in speeds.items()
    )
    print_table(["Tagging news", "Test F1", "Tokens a CPU second", "Speed"], rows)


def rounding(data: Path, storage: Path) -> None:
    """Each default encoder's int8 states against those of torch in float32, on ten passages of test text."""
    import torch
    from transformers import AutoModel

    from nerloom.features.encoder.exporting import fidelity
    from nerloom.features.encoder.fetching import LayerMean

    def row(corpus: str) -> list[object]:
        language = LANGUAGES.get(corpus, "en")
        (folder := storage / corpus).mkdir(exist_ok=True)
        from_hub(folder, *(encoder := default_encoder(language)), [])
        table = TokenTable(segment(read_split(data, corpus, "test"), language), makers_for(language))
        passages = [words for _, words in sorted(EncoderInput.of(table, language).words.items())[:10]]
        module = LayerMean(AutoModel.from_pretrained(download(*encoder, FILES, "embed.encoder")), [6, 8, 10])
        splitter, exact = Splitter(folder / TOKENIZER), []
        for pieces in map(splitter.pieces, passages):
            with torch.no_grad():
                states = module(torch.tensor([[*splitter.opening, *pieces.ids, *splitter.closing]]))
            exact.append(pieces.word_means(states[1:-1].numpy()))
        rounded = np.concatenate(list(map(Network(folder).encode, passages)))
        size = sum(path.stat().st_size for path in folder.iterdir())
        return [f"`{encoder[0]}`", f"{size / 1e6:.0f}", f"{fidelity(rounded, np.concatenate(exact)):.3f}"]

    print_table(["Encoder", "MB", "Mean cosine"], map(row, (ENGLISH, GERMAN, CHINESE)))


def tagging_speed(model: Path, documents: list[Document]) -> float:
    """Tokens for each second of CPU time, from raw text to spans, once the model is warm."""
    tagger = nerloom.load(model)
    tagger.tag(documents[0].text)
    start = time.process_time()
    list(tagger.tag_many(document.text for document in documents))
    return token_count(documents) / (time.process_time() - start)


def distilled(data: Path, storage: Path) -> None:
    run = train(corpus_config(data, ENGLISH, "distilled", storage, **{"data.unannotated": data / RAW_TEXT}))
    tagged = tagging_speed(run.model, read_split(data, ENGLISH, "test")[:100])
    row = [run.f1("dev"), run.f1("test"), f"{run.cpu_seconds:,.0f}", f"{tagged:,.0f}"]
    print_table(["Dev F1", "Test F1", "Training, CPU s", "Tokens a CPU second"], [row])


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
    run_tables(__doc__, {each.__name__: each for each in (scores, speed, rounding, distilled, curve)})
