"""What cuts inside tokens are worth, on biomedical text whose tokens are joined up again as it was written.

Run as: python -m benchmarks.cuts DATA
"""

import re
from pathlib import Path

import numpy as np

import nerloom
from benchmarks.common import print_table, run_tables, train
from nerloom.config import load_config
from nerloom.corpus.document import Document
from nerloom.corpus.reading import read_corpus
from nerloom.corpus.writing import write_documents
from nerloom.evaluation.scores import score

_SPARE_SPACE = re.compile(r" (?=[-/.,;:%)\]'])|(?<=[-/(\[']) |(?<=\d \.) (?=\d)")
_EVERY_NTH = {"bc5cdr": 1, "genia": 4}


def as_written(document: Document) -> Document:
    """Without the spaces that tokenising put round signs, and without its tokens."""
    gone = np.array([space.start() for space in _SPARE_SPACE.finditer(document.text)], np.int64)
    text, entities = _SPARE_SPACE.sub("", document.text), []
    for entity in document.entities:
        start, end = (entity[:2] - gone.searchsorted(entity[:2])).tolist()
        entities.append(entity._replace(start=start, end=end, text=text[start:end]))
    return Document(text, document.id, entities)


def documents_of(data: Path, corpus: str, split: str) -> list[Document]:
    return read_corpus(list((data / corpus).glob(f"{split}.*"))).flattened().documents


def saved(documents: list[Document], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        write_documents(documents, file, "jsonl")
    return path


def row(data: Path, scratch: Path, corpus: str, joined: bool) -> list[object]:
    training = documents_of(data, corpus, "train")[:: _EVERY_NTH[corpus]]
    dev = list(map(as_written, documents_of(data, corpus, "dev")))
    settings = {
        "language": "en",
        "storage": scratch / "store",
        "data.train": saved(list(map(as_written, training)) if joined else training, scratch / "train.jsonl"),
    }
    taggers = [
        nerloom.load(train(load_config(None, settings | {"segment.cuts": cuts})).model)
        for cuts in (False, True)
    ]
    scores = [f"{100 * score(dev, tagger.tag_many(dev)).f1:.1f}" for tagger in taggers]
    return [corpus, "as written" if joined else "tokenised", *scores, taggers[1].language_with_cuts]


def cuts(data: Path, scratch: Path) -> None:
    rows = (row(data, scratch, corpus, joined) for corpus in _EVERY_NTH for joined in (True, False))
    print_table(["Corpus", "Training text", "Dev F1 without cuts", "With", "Cuts learnt"], rows)


if __name__ == "__main__":
    run_tables(__doc__, {"cuts": cuts})
