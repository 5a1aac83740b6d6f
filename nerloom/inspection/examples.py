"""The training text that a model carries if its learner quotes examples as evidence."""

from pathlib import Path

from nerloom.corpus.parquet import load_documents
from nerloom.corpus.passages import Passages
from nerloom.learners.evidence import Evidence
from nerloom.model.folder import TRAINING_TEXT
from nerloom.text.segment import segment


class TrainingExamples:
    """A learner's rows are the training tokens in order, and then any that were harvested."""

    def __init__(self, model: Path, language: str) -> None:
        documents = load_documents(model / TRAINING_TEXT)
        self._passages = Passages(segment(documents, language, honour_entities=True), documents)

    def evidence(self, row: int, tag: str, weight: float) -> Evidence:
        tokens = self._passages.tokens
        if row >= len(tokens):
            return Evidence(weight, f"{tag}: a model-labelled example, harvested from raw text")
        before, text, after, file, line = self._passages.around(tokens.starts[row], tokens.ends[row], reach=5)
        return Evidence(weight, f"{tag}: {before}[{text}]{after}", file, line)
