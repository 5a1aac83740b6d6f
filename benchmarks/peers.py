"""The two baselines, CRFsuite and spaCy's CNN, over nerloom's documents.

Each is trained on construction, which is timed in `seconds`, and keeps its model in `folder`. Documents
must come with their tokens, as those of a CoNLL file do.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from nerloom.base.arrays import Ints
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.schemes import TagScheme
from nerloom.text.tokens import GivenTokens

_WINDOW = range(-2, 3)
_EDGE = ["<edge>"] * 2


class CrfSuite:
    """L-BFGS with c1 = c2 = 0.1, 100 iterations, all transitions, over BIOES tags.

    `characters` chooses the features for Chinese. With `pos`, it reads the PoS column of a file that has one.
    """

    def __init__(
        self, train: Sequence[Document], folder: Path, *, characters: bool = False, pos: bool = True
    ) -> None:
        import pycrfsuite

        started = time.perf_counter()
        self._characters, self._pos = characters, pos
        labels = {entity.label for document in train for entity in document.entities}
        self._scheme = TagScheme("BIOES", tuple(sorted(labels)))
        parameters = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}
        trainer = pycrfsuite.Trainer("lbfgs", parameters, verbose=False)
        for document in train:
            starts = _tokens(document).sentence_starts.astype(np.int64)
            tags = self._scheme.encode(_token_spans(document, self._scheme.labels), starts)
            for sentence, features in self._sentences(document):
                trainer.append(features, [str(tag) for tag in tags[sentence].tolist()])
        folder.mkdir(parents=True, exist_ok=True)
        trainer.train(str(folder / "model.crfsuite"))
        self.seconds = time.perf_counter() - started
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open(str(folder / "model.crfsuite"))

    def tag(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Tag the documents' own tokens and sentences."""
        for document in documents:
            tokens = _tokens(document)
            tags = [
                int(tag) for _, features in self._sentences(document) for tag in self._tagger.tag(features)
            ]
            spans = self._scheme.decode(np.array(tags, np.int32), tokens.sentence_starts.astype(np.int64))
            found = [(first, end, self._scheme.labels[label]) for first, end, label in spans.tolist()]
            yield _with_entities(document, found)

    def _sentences(self, document: Document) -> Iterator[tuple[slice, list[list[str]]]]:
        tokens, forms = _tokens(document), _forms(document)
        pos = tokens.columns.get("pos", []) if self._pos else []
        for first, end in pairwise(tokens.sentence_starts.tolist()):
            rows = slice(first, end)
            yield (
                rows,
                _character_features(forms[rows])
                if self._characters
                else _word_features(forms[rows], pos[rows]),
            )


class SpacyCnn:
    """`spacy init config -p ner -o efficiency`, trained on whole documents until it stops by itself.

    `overrides` are config settings such as {"training.max_steps": 10}, for a quick check.
    """

    def __init__(
        self,
        train: Sequence[Document],
        dev: Sequence[Document],
        folder: Path,
        *,
        language: str = "en",
        overrides: dict[str, Any] | None = None,
    ) -> None:
        import spacy
        from spacy.cli.init_config import init_config
        from spacy.tokens import DocBin
        from spacy.training.initialize import init_nlp
        from spacy.training.loop import train as train_pipeline

        folder.mkdir(parents=True, exist_ok=True)
        init_config(lang=language, pipeline=["ner"], optimize="efficiency").to_disk(folder / "config.cfg")
        started = time.perf_counter()
        self.nlp = spacy.blank(language)
        paths = {f"paths.{split}": str(folder / f"{split}.spacy") for split in ("train", "dev")}
        for path, documents in zip(paths.values(), (train, dev), strict=True):
            DocBin(docs=map(self._annotated, documents)).to_disk(path)
        config = spacy.util.load_config(folder / "config.cfg", overrides=paths | (overrides or {}))
        with (folder / "training.log").open("w", encoding="utf-8") as log:
            train_pipeline(init_nlp(config), folder, stdout=log, stderr=log)
        self.seconds = time.perf_counter() - started
        self.nlp = spacy.load(folder / "model-best")

    def tag(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Tag the documents' own tokens and sentences."""
        pairs = ((self._unannotated(document), document) for document in documents)
        for doc, document in self.nlp.pipe(pairs, as_tuples=True):
            yield _with_entities(document, [(span.start, span.end, span.label_) for span in doc.ents])

    def tag_texts(self, texts: Iterable[str]) -> Iterator[Document]:
        """From raw text to spans, with spaCy's own tokeniser."""
        for doc, text in self.nlp.pipe(((text, text) for text in texts), as_tuples=True):
            entities = [Entity(span.start_char, span.end_char, span.label_, span.text) for span in doc.ents]
            yield Document(text, entities=entities)

    def _unannotated(self, document: Document) -> Any:
        from spacy.tokens import Doc

        tokens = _tokens(document)
        spaces = np.append(tokens.starts[1:], 0) > tokens.ends
        opens = np.isin(np.arange(len(tokens.starts)), tokens.sentence_starts)
        return Doc(self.nlp.vocab, _forms(document), spaces.tolist(), sent_starts=opens.tolist())

    def _annotated(self, document: Document) -> Any:
        from spacy.tokens import Span

        doc, labels = self._unannotated(document), [entity.label for entity in document.entities]
        spans = _token_spans(document, labels).tolist()
        doc.set_ents([Span(doc, first, end, labels[label]) for first, end, label in spans])
        return doc


def _word_features(forms: list[str], pos: list[str]) -> list[list[str]]:
    """The form and its affixes; lower case, shape and PoS within 2; form and shape with each neighbour's."""
    padded = _EDGE + forms + _EDGE
    lower = [form.lower() for form in padded]
    shapes = _EDGE + [_short_shape(form) for form in forms] + _EDGE
    columns = {"lower": lower, "shape": shapes} | ({"pos": _EDGE + pos + _EDGE} if pos else {})
    return [
        [
            f"form={form}",
            *[f"prefix{size}={form[:size]}" for size in (2, 3, 4)],
            *[f"suffix{size}={form[-size:]}" for size in (2, 3, 4)],
            *[
                f"{name}{offset}={column[at + offset]}"
                for name, column in columns.items()
                for offset in _WINDOW
            ],
            *[f"forms{side}={form}|{padded[at + side]}" for side in (-1, 1)],
            *[f"shapes{side}={shapes[at]}|{shapes[at + side]}" for side in (-1, 1)],
        ]
        for at, form in enumerate(forms, len(_EDGE))
    ]


def _character_features(forms: list[str]) -> list[list[str]]:
    """Characters within 2, their adjacent pairs, and the pair around the focus."""
    padded = _EDGE + forms + _EDGE
    return [
        [
            *[f"char{offset}={padded[at + offset]}" for offset in _WINDOW],
            *[f"pair{offset}={padded[at + offset]}|{padded[at + offset + 1]}" for offset in _WINDOW[:-1]],
            f"around={padded[at - 1]}|{padded[at + 1]}",
        ]
        for at in range(len(_EDGE), len(_EDGE) + len(forms))
    ]


def _short_shape(form: str) -> str:
    kinds = (
        "X" if char.isupper() else "x" if char.isalpha() else "d" if char.isdigit() else char for char in form
    )
    return "".join(kind for kind, _ in groupby(kinds))


def _tokens(document: Document) -> GivenTokens:
    if document.tokens is None:
        raise ValueError(
            f"{document.source}:{document.line}: the baselines need a file that gives its tokens."
        )
    return document.tokens


def _forms(document: Document) -> list[str]:
    tokens = _tokens(document)
    return [
        document.text[start:end]
        for start, end in zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True)
    ]


def _token_spans(document: Document, labels: Sequence[str]) -> Ints:
    """The entities as rows of (first token, end token, label number)."""
    rows = [(entity.start, entity.end, labels.index(entity.label)) for entity in document.entities]
    spans = np.array(rows, np.int32).reshape(-1, 3)
    spans[:, :2] = np.searchsorted(_tokens(document).starts, spans[:, :2])
    return spans


def _with_entities(document: Document, spans: Iterable[tuple[int, int, str]]) -> Document:
    tokens, entities = _tokens(document), []
    for first, end, label in spans:
        start, stop = int(tokens.starts[first]), int(tokens.ends[end - 1])
        entities.append(Entity(start, stop, label, document.text[start:stop]))
    return Document(document.text, document.id, entities, tokens)
