"""Reading and checking the user's files."""

import json
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from nerloom.corpus.annotations import Annotations, unlearnt_labels
from nerloom.corpus.checks import check_corpus
from nerloom.corpus.labels import Usage, labels_in
from nerloom.corpus.name_lists import read_name_lists, spelt_as
from nerloom.corpus.nesting import FLAT, Mode, as_learnt, nesting_of
from nerloom.corpus.parquet import load_documents, save_documents, save_name_lists
from nerloom.corpus.reading import Corpus, Dropped, ReadOptions, Repair, read_raw
from nerloom.corpus.source import file_names
from nerloom.corpus.splits import hold_out
from nerloom.text.language import choose_language
from nerloom.text.segment import segment
from storage.checkpoints import Checkpoint, InputFile
from tasks.steps.names import ABOUT, DOCUMENTS, LISTS, NOTES


def read_training(
    folder: Path,
    given: Annotations,
    raw: list[InputFile],
    raw_options: ReadOptions | None,
    language: str | None,
    dev_share: float | None,
    nested: Mode,
) -> list[str]:
    """`raw` is given only to tell the language by, where there are no annotations."""
    corpus = given.read()
    given.check_covers(labels_in(corpus.documents))
    sample = corpus.documents or read_raw([file.path for file in raw], raw_options or ReadOptions())
    language, reason = choose_language(language, (document.text for document in sample))
    usage, nesting = Usage.of(corpus.documents), nesting_of(corpus.documents, nested)
    remarks = [
        f"The language is {language}: {reason}.",
        *usage.infer_covers(corpus.documents),
        *nesting.remarks(),
    ]
    corpus = as_learnt(corpus, nested, nesting)
    train, dev = hold_out(corpus.documents, dev_share, language) if dev_share else (corpus.documents, [])
    if not labels_in(train):
        train, dev = corpus.documents, []
    _save(replace(corpus, documents=train), folder / "train")
    if dev_share:
        _save(Corpus(dev), folder / "dev")
    columns = [set(each.tokens.columns if each.tokens else ()) for each in train if each.text.strip()]
    tokens = segment(train, language, honour_entities=True)
    about = {
        "language": language,
        "files": Counter(document.source for document in corpus.documents),
        "in_documents": bool(np.diff(tokens.document_starts).max(initial=0) > 1),
        "tokens": len(tokens),
        "nesting": asdict(nesting),
        "usage": asdict(usage),
        "columns": sorted(set.intersection(*columns or [set()])),
    }
    (folder / "corpus.json").write_text(json.dumps(about))
    return remarks


def read_split(folder: Path, given: Annotations, usage: Usage, nested: Mode) -> list[str]:
    """Its overlaps stay, so that the scores show what a flat model loses, unless the user chose one layer."""
    corpus = given.read()
    given.check_covers([*usage.entities, *labels_in(corpus.documents)])
    remarks = list(usage.infer_covers(corpus.documents))
    _save(corpus if nested in ("auto", "keep") else as_learnt(corpus, nested, FLAT), folder)
    return remarks


def read_lists(
    folder: Path, files: list[InputFile], encoding: str, labels: list[str], rename: dict[str, str | None]
) -> list[str]:
    notes = Corpus()
    lists = [
        replace(each, label=spelt_as(label, labels))
        for each in read_name_lists([file.path for file in files], encoding, on_repair=notes.repairs.append)
        if (label := rename.get(each.label, each.label))
    ]
    save_name_lists(lists, folder / LISTS)
    about = {
        "labels": sorted({each.label for each in lists}),
        "names": sum(len(each.names) for each in lists),
    }
    (folder / ABOUT).write_text(json.dumps(about))
    notes.rename_files(file_names(str(file.path) for file in files))
    return list(map(str, notes.repairs))


def check(folder: Path, splits: dict[str, Checkpoint], labels: tuple[str, ...]) -> list[str]:
    corpora = {split: _load(checkpoint) for split, checkpoint in splits.items()}
    report = check_corpus(corpora)
    (folder / "checks.json").write_text(json.dumps(report.to_json()))
    return [*report.summary(), *unlearnt_labels(corpora, labels)]


def _save(corpus: Corpus, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    save_documents(documents := corpus.documents, folder / DOCUMENTS)
    (folder / NOTES).write_text(json.dumps([corpus.dropped, corpus.repairs]))
    about = {
        "labels": labels_in(documents),
        "entities": sum(len(each.entities) for each in documents),
        "incomplete": sum(each.covers is not None for each in documents) / max(len(documents), 1),
    }
    (folder / ABOUT).write_text(json.dumps(about))


def _load(split: Checkpoint) -> Corpus:
    dropped, repairs = split.json(NOTES)
    documents = load_documents(split.path / DOCUMENTS)
    return Corpus(documents, [Dropped(*note) for note in dropped], [Repair(*note) for note in repairs])
