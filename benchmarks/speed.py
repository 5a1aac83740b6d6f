"""Training and tagging beside CRFsuite and spaCy, in one run.

Run as: python -m benchmarks.speed DATA
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import nerloom
from benchmarks.commands import cost
from benchmarks.common import (
    CHINESE,
    ENGLISH,
    LANGUAGES,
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
from nerloom.evaluation.scores import score
from nerloom.features.sets import FeatureSets
from nerloom.features.table import TokenTable, out_of_fold
from nerloom.features.usual_tags import UsualTags
from nerloom.model.parts import sources_for
from nerloom.system import Labelled, System, SystemSpec
from nerloom.text.language import by_character
from nerloom.text.segment import segment, token_spans

_REPEATS = 3


def fit_seconds(data: Path, corpus: str, recipe: str, documents: list[Document], **settings: Any) -> float:
    """From documents in memory to the recipe's first system, as the peers are timed: features included."""
    language = LANGUAGES.get(corpus, "en")
    plan = next(iter(plan_systems(corpus_config(data, corpus, recipe, data).for_language(language)).values()))
    labels = tuple(sorted({entity.label for document in documents for entity in document.entities}))
    sources = sources_for(language)
    templates = FeatureSets({}, by_character=by_character(language)).templates(
        plan.features, [*sources, "usual_tag"]
    )
    spec = SystemSpec(plan.name, plan.learner, plan.settings | settings, tuple(templates), labels)

    def fit(documents: list[Document]) -> None:
        tokens = segment(documents, language, honour_entities=True)
        table, spans = TokenTable(tokens, sources), token_spans(documents, tokens, labels)
        if "usual_tag" in spec.needs:
            learn = partial(UsualTags.learn, table, spans, labels)
            learn(np.ones(len(table), bool))
            table.made |= out_of_fold(learn, table, 5)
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
    texts = [document.text for document in test]
    sentences = [line for text in texts for line in text.split("\n")][::5]

    def rate(tag: Callable[[], Iterable[object]]) -> float:
        return token_count(test) / median(timed(lambda: deque(tag(), 0), 1)[1] for _ in range(_REPEATS))

    def latency(tag: Callable[[str], object]) -> float:
        return 1000 * median(timed(partial(tag, sentence), 1)[1] for sentence in sentences)

    theirs, spacys, spacy_ms = (
        rate(lambda: crfsuite.tag(test)),
        rate(lambda: spacy.tag_texts(texts)),
        latency(spacy.nlp),
    )
    yield ["CRFsuite, on ready tokens", f"{theirs:,.0f}", "", "", "", ""]
    yield ["spaCy CNN", f"{spacys:,.0f}", "", "", f"{spacy_ms:.2f}", ""]
    for name, model in models.items():
        tagger = nerloom.load(model)
        ours, ms = rate(partial(tagger.tag_many, texts)), latency(tagger.tag)
        yield [
            name,
            f"{ours:,.0f}",
            f"{ours / theirs:.1f}",
            f"{ours / spacys:.0f}",
            f"{ms:.2f}",
            f"{spacy_ms / ms:.1f}",
        ]


if __name__ == "__main__":
    run_tables(__doc__, {"peers": compare})
