"""Reading a split's annotated files, with what the config says of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Protocol

from nerloom.base.errors import InputError, did_you_mean
from nerloom.corpus.labels import labels_in, renamed, require_shared_label
from nerloom.corpus.options import ReadOptions
from nerloom.corpus.reading import read_corpus
from nerloom.corpus.source import Corpus, quoted


class _File(Protocol):
    @property
    def path(self) -> Path: ...


@dataclass(frozen=True)
class Annotations[File: _File]:
    files: Sequence[File]
    covers: Sequence[Sequence[str] | None]
    """For each file, the labels that it marks completely, if not all."""
    names: Sequence[str]
    """What to call each. Folders may be private and may move, so only those that tell files apart."""
    options: ReadOptions
    rename: dict[str, str | None]

    def read(self) -> Corpus:
        """Files that cover different labels are read apart, so that neither is taken for the other's copy."""
        corpus, paths = Corpus(), [file.path for file in self.files]
        for covers, group in groupby(zip(paths, self.covers, strict=True), lambda pair: pair[1]):
            part = read_corpus([path for path, _ in group], self.options)
            if covers is not None:
                declared = frozenset(covers)
                for document in part.documents:
                    document.covers = declared if document.covers is None else declared & document.covers
            corpus.documents += part.documents
            corpus.dropped += part.dropped
            corpus.repairs += part.repairs
        corpus = renamed(corpus, self.rename)
        if paths and not labels_in(corpus.documents):
            place = str(paths[0]) + (f" and {len(paths) - 1:,} more" if paths[1:] else "")
            raise InputError(
                f"{place}: no entities found. Annotate some or, if it is raw text, give it as `unannotated`."
            )
        corpus.rename_files(dict(zip(map(str, paths), self.names, strict=True)))
        return corpus

    def check_covers(self, labels: Sequence[str]) -> None:
        """A slip of the pen would leave the real label uncovered."""
        for name, covers in zip(self.names, self.covers, strict=True):
            for label in covers or ():
                if (new := self.rename.get(label, label)) and new not in labels:
                    problem = f"it covers {quoted(label)}, but no file has that label."
                    raise InputError(f"{name}: {problem} {did_you_mean(label, labels)}")


def unlearnt_labels(corpora: dict[str, Corpus], learnt: Sequence[str]) -> Iterator[str]:
    """Scores on labels that training spells otherwise would mean nothing, and would blind the gate."""
    training_files = {each.source for each in corpora["train"].documents}
    for split, corpus in corpora.items():
        own = labels_in(corpus.documents)
        if unlearnt := [label for label in own if label not in learnt]:
            # A held-out tenth shares its file with training, and may simply have drawn a rare label.
            if not {each.source for each in corpus.documents} <= training_files:
                file, spellings = corpus.documents[0].source, {label.casefold(): label for label in learnt}
                for label in unlearnt:
                    if meant := spellings.get(label.casefold()):
                        raise InputError(
                            f"{file}: {split} has the label {label}, which the training data spells {meant}. "
                            f"Use one spelling, or set `rename: {{{label}: {meant}}}` under `data`."
                        )
                require_shared_label(
                    file, own, learnt, "the training data", "`rename: {{{}: {}}}` under `data`"
                )
            yield f"{split} has labels that the training data lacks: {', '.join(unlearnt)}."
