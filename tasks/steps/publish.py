"""A fair comparison of two models that may have learnt other documents and other labels."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from itertools import compress
from pathlib import Path

import nerloom
from nerloom.corpus.document import Document
from nerloom.corpus.parquet import load_documents
from nerloom.evaluation.scores import score
from storage.checkpoints import Checkpoint


@dataclass(frozen=True)
class Comparison:
    entities: int = 0
    """In the documents that neither model trained on, with the labels that both know."""
    candidate_f1: float = 0.0
    rival_f1: float = 0.0
    new_labels: bool = False
    """Whether the candidate knows a label that its rival does not."""

    @property
    def loss(self) -> float:
        """In F1 points."""
        return round(100 * (self.rival_f1 - self.candidate_f1), 6)


def compare(folder: Path, *, candidate: Checkpoint, rival: Checkpoint, dev: Checkpoint) -> None:
    comparison = _comparison(candidate.path, rival.path, load_documents(dev.path))
    (folder / "comparison.json").write_text(json.dumps(asdict(comparison)), encoding="utf-8")


def read_comparison(checkpoint: Checkpoint) -> Comparison:
    return Comparison(**json.loads((checkpoint.path / "comparison.json").read_bytes()))


def _comparison(candidate: Path, rival: Path, dev: list[Document]) -> Comparison:
    new, old = nerloom.load(candidate), nerloom.load(rival)
    labels = set(new.labels) & set(old.labels)
    unseen = list(compress(dev, ~(new.trained_on(dev) | old.trained_on(dev))))
    gold = _only(labels, unseen)
    if not (entities := sum(len(document.entities) for document in gold)):
        return Comparison()
    new_f1, old_f1 = (score(gold, _only(labels, tagger.tag_many(unseen))).f1 for tagger in (new, old))
    return Comparison(entities, new_f1, old_f1, new_labels=set(new.labels) != labels)


def _only(labels: set[str], documents: Iterable[Document]) -> list[Document]:
    return [
        replace(document, entities=[entity for entity in document.entities if entity.label in labels])
        for document in documents
    ]
