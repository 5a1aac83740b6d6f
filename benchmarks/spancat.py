"""spaCy's span categoriser beside `fast` on GENIA, for F1 on all spans and for speed.

Run as: python -m benchmarks.spancat DATA
"""

import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import nerloom
from benchmarks.common import (
    bare_f1,
    cores_limited_to,
    corpus_config,
    print_table,
    read_split,
    run_tables,
    train,
)
from nerloom.corpus.document import Document, Entity
from nerloom.evaluation.scores import score

_LONGEST = 6
_TRAINING_CPU_SECONDS = 300
_REPEATS = 5
Tag = Callable[[list[str]], Iterable[Document]]


class Spancat:
    """`spacy init config -p spancat -o efficiency`, over spans of up to six tokens, for a fixed CPU time."""

    def __init__(self, documents: Sequence[Document]) -> None:
        import spacy
        from spacy.cli.init_config import init_config
        from spacy.training import Example

        spacy.util.fix_random_seed(0)
        config = init_config(lang="en", pipeline=["spancat"], optimize="efficiency")
        config["components"]["spancat"]["suggester"]["sizes"] = list(range(1, _LONGEST + 1))
        self.nlp = spacy.util.load_model_from_config(config, auto_fill=True)
        examples = []
        for document in documents:
            doc = self.nlp.make_doc(document.text)
            doc.spans["sc"] = list(filter(None, (doc.char_span(*each[:3]) for each in document.entities)))
            examples.append(Example(self.nlp.make_doc(document.text), doc))
        optimiser = self.nlp.initialize(lambda: examples)
        end, self.epochs = time.process_time() + _TRAINING_CPU_SECONDS, 0.0
        while time.process_time() < end:
            random.shuffle(examples)
            for batch in spacy.util.minibatch(examples, 2):
                if time.process_time() < end:
                    self.nlp.update(batch, drop=0.1, sgd=optimiser)
                    self.epochs += len(batch) / len(examples)

    def tag(self, texts: list[str]) -> Iterator[Document]:
        for doc in self.nlp.pipe(texts, batch_size=32):
            spans = [Entity(it.start_char, it.end_char, it.label_, it.text) for it in doc.spans["sc"]]
            yield Document(doc.text, entities=spans)


def _cpu_seconds(tag: Tag, texts: list[str]) -> float:
    with cores_limited_to(1):
        started = time.process_time()
        deque(tag(texts), 0)
        return time.process_time() - started


def _fresh_seconds(model: Path, texts: list[str]) -> float:
    tagger = nerloom.load(model)
    deque(tagger.tag_many(["This loads the kernels.", "so does this", "And this. It has two sentences."]), 0)
    return _cpu_seconds(tagger.tag_many, texts)


def compare(data: Path, storage: Path) -> None:
    test = read_split(data, "genia", "test")
    texts = [each.text for each in test]
    words = sum(len(text.split()) for text in texts)

    def rows() -> Iterator[list[object]]:
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
            for name, mode in (("`fast`, nested", "auto"), ("`fast`, outermost spans", "outermost")):
                run = train(corpus_config(data, "genia", "fast", storage / mode, **{"ingest.nested": mode}))
                seconds = median(
                    fresh.submit(_fresh_seconds, run.model, texts).result() for _ in range(_REPEATS)
                )
                yield [name, bare_f1(run.model, test), f"{run.cpu_seconds:.0f}", f"{words / seconds:,.0f}"]
        peer = Spancat(read_split(data, "genia", "train"))
        f1, seconds = score(test, peer.tag(texts)).f1, median(_cpu_seconds(peer.tag, texts) for _ in range(3))
        name = f"spaCy spancat, {peer.epochs:.1f} epochs"
        yield [name, f"{100 * f1:.2f}", _TRAINING_CPU_SECONDS, f"{words / seconds:,.0f}"]

    print_table(["GENIA", "F1", "Training, CPU s", "Words a CPU second"], rows())


if __name__ == "__main__":
    run_tables(__doc__, {"spancat": compare})
