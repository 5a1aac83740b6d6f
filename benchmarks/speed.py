"""Training and tagging beside CRFsuite and spaCy, in one run.

Run as: python -m benchmarks.speed DATA
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import nerloom
from benchmarks.commands import cost
from benchmarks.common import (
    CHINESE,
    ENGLISH,
    LANGUAGES,
    cores_limited_to,
    corpus_config,
    print_table,
    read_split,
    run_tables,
    timed,
    token_count,
    train,
)
from benchmarks.peers import CrfSuite, SpacyCnn
from nerloom.config.systems import plan_systems
from nerloom.corpus.document import Document
from nerloom.corpus.splits import Folds
from nerloom.evaluation.scores import score
from nerloom.features.catalogue import learn_part, training_columns
from nerloom.features.sets import FeatureSets
from nerloom.features.table import TokenTable
from nerloom.model.parts import makers_for
from nerloom.system import Labelled, System, SystemSpec
from nerloom.tagger import Tagger
from nerloom.text.language import by_character
from nerloom.text.segment import segment, token_spans

_REPEATS = 3


def fit_seconds(data: Path, corpus: str, recipe: str, documents: list[Document], **settings: Any) -> float:
    """From documents in memory to the recipe's first system, as the peers are timed: features included."""
    language = LANGUAGES.get(corpus, "en")
    plan = next(iter(plan_systems(corpus_config(data, corpus, recipe, data).for_language(language)).values()))
    labels = tuple(sorted({entity.label for document in documents for entity in document.entities}))
    makers = makers_for(language)
    templates = FeatureSets({}, by_character=by_character(language)).templates(
        plan.features, [*makers, "usual_tag"]
    )
    spec = SystemSpec(plan.name, plan.learner, plan.settings | settings, tuple(templates), labels)

    def fit(documents: list[Document]) -> None:
        tokens = segment(documents, language, honour_entities=True)
        table, spans = TokenTable(tokens, makers), token_spans(documents, tokens, labels)
        if "usual_tag" in spec.needs:
            numbers = {label: number for number, label in enumerate(labels)}
            learn_part("usual_tag", table, spans, numbers)
            table.made |= training_columns("usual_tag", table, spans, numbers, Folds(5))
        System.fit(spec, Labelled(table, spans))

    fit(documents[:20])  # Loads the kernels.
    return timed(lambda: fit(documents))[1]


def compare(data: Path, storage: Path) -> None:
    english, dev, test = (read_split(data, ENGLISH, split) for split in ("train", "dev", "test"))
    chinese = read_split(data, CHINESE, "train")
    for name in ("crfsuite-en", "crfsuite-zh", "spacy"):
        (storage / name).mkdir()
    crfsuite, spacy = CrfSuite(english, storage / "crfsuite-en"), SpacyCnn(english, dev, storage / "spacy")
    crfsuite_zh = CrfSuite(chinese, storage / "crfsuite-zh", characters=True)
    peers = [("CRFsuite", ENGLISH, crfsuite, test), ("spaCy CNN", ENGLISH, spacy, test)]
    peers.append(("CRFsuite", CHINESE, crfsuite_zh, read_split(data, CHINESE, "test")))
    print_table(
        ["Peer", "Corpus", "Test F1"],
        (
            [name, corpus, f"{100 * score(gold, list(peer.tag(gold))).f1:.2f}"]
            for name, corpus, peer, gold in peers
        ),
    )

    files = [
        word
        for split in ("train", "dev", "test")
        for word in (f"--{split}", data / ENGLISH / f"{split}.conll")
    ]
    cost("run", *files, "--no-tracking", "--storage", storage / "warm-up")
    rounds = {"rounds": 5000, "choose_rounds": False}
    training = [
        (
            "Features and first-stage CRF, English",
            fit_seconds(data, ENGLISH, "fast", english),
            "CRFsuite",
            crfsuite,
        ),
        (
            "Features and first-stage CRF, MSRA",
            fit_seconds(data, CHINESE, "fast", chinese),
            "CRFsuite",
            crfsuite_zh,
        ),
        (
            "Features and 5,000 boosting rounds, MSRA",
            fit_seconds(data, CHINESE, "boosting", chinese, **rounds),
            "CRFsuite",
            crfsuite_zh,
        ),
        (
            "The whole `fast` chain, English",
            cost("run", *files, "--no-tracking", "--storage", storage / "fast").seconds,
            "spaCy CNN",
            spacy,
        ),
    ]
    print_table(
        ["Training", "Seconds", "Peer", "Its seconds", "Ratio"],
        (
            [work, f"{ours:.1f}", name, f"{peer.seconds:.1f}", f"{peer.seconds / ours:.0f}×"]
            for work, ours, name, peer in training
        ),
    )
    resources = train(corpus_config(data, ENGLISH, "fast", storage / "resources", resources=True)).model
    models = {"`fast`": storage / "fast", "`fast` with lists and raw text": resources}
    headings = ["Tagging, a core", "Tokens a second", "× CRFsuite", "× spaCy", "One sentence, ms", "× spaCy"]
    print_table(headings, _tagging_rows(models, crfsuite, spacy, test))


def _tagging_rows(
    models: dict[str, Path], crfsuite: CrfSuite, spacy: SpacyCnn, test: list[Document]
) -> Iterator[list[str]]:
    texts, tokens = [document.text for document in test], token_count(test)
    sentences = [line for text in texts for line in text.split("\n")]
    theirs = tokens / median(_seconds(crfsuite.tag, test) for _ in range(_REPEATS))
    spacys = tokens / median(_seconds(spacy.tag_texts, texts) for _ in range(_REPEATS))
    spacy_ms = _milliseconds_each(spacy.nlp, sentences)
    yield ["CRFsuite, on ready tokens", f"{theirs:,.0f}", "", "", "", ""]
    yield ["spaCy CNN", f"{spacys:,.0f}", "", "", f"{spacy_ms:.2f}", ""]
    # nerloom remembers the words that it has met, so each of its timings gets a process of its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for name, model in models.items():
            ours = tokens / median(fresh.submit(_batch, model, texts).result() for _ in range(_REPEATS))
            ms = fresh.submit(_one_by_one, model, sentences).result()
            ratios = f"{ours / theirs:.1f}", f"{ours / spacys:.0f}"
            yield [name, f"{ours:,.0f}", *ratios, f"{ms:.2f}", f"{spacy_ms / ms:.1f}"]


def _seconds(tag: Callable[[Any], Iterable[object]], documents: list[Any]) -> float:
    return timed(lambda: deque(tag(documents), 0), 1)[1]


def _milliseconds_each(tag: Callable[[str], object], sentences: list[str]) -> float:
    """The median over all the sentences, each seen once."""
    times = []
    with cores_limited_to(1):
        for sentence in sentences:
            started = perf_counter()
            tag(sentence)
            times.append(perf_counter() - started)
    return 1000 * median(times)


def _warm(model: Path) -> Tagger:
    tagger = nerloom.load(model)
    deque(tagger.tag_many(["This loads the kernels.", "So does this. It has two sentences."]), 0)
    return tagger


def _batch(model: Path, texts: list[str]) -> float:
    return _seconds(_warm(model).tag_many, texts)


def _one_by_one(model: Path, sentences: list[str]) -> float:
    return _milliseconds_each(_warm(model).tag, sentences)


if __name__ == "__main__":
    run_tables(__doc__, {"peers": compare})
