"""Reading and checking the user's files."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from nerloom.base.errors import InputError
from nerloom.corpus.checks import check_corpus
from nerloom.corpus.name_lists import read_name_lists, spelt_as
from nerloom.corpus.parquet import load_documents, save_documents, save_name_lists
from nerloom.corpus.reading import Corpus, Dropped, ReadOptions, Repair, read_corpus
from nerloom.corpus.source import file_names
from nerloom.corpus.splits import hold_out
from nerloom.text.language import choose_language
from nerloom.text.segment import segment
from storage.checkpoints import Checkpoint, InputFile
from storage.keys import first_and_more
from tasks.steps.names import DOCUMENTS, LISTS, NOTES


def read_training(
    folder: Path,
    files: list[InputFile],
    namesakes: dict[int, str],
    options: ReadOptions,
    language: str | None,
    dev_share: float | None,
) -> list[str]:
    corpus = _read(files, namesakes, options)
    language, reason = choose_language(language, (document.text for document in corpus.documents))
    train, dev = hold_out(corpus.documents, dev_share, language) if dev_share else (corpus.documents, [])
    if not any(document.entities for document in train):
        train, dev = corpus.documents, []
    _save(replace(corpus, documents=train), folder / "train")
    if dev_share:
        _save(Corpus(dev), folder / "dev")
    labels = sorted({entity.label for document in train for entity in document.entities})
    given = [
        set(document.tokens.columns if document.tokens else ()) for document in train if document.text.strip()
    ]
    in_documents = bool(np.diff(segment(train, language, honour_entities=True).document_starts).max() > 1)
    about = {
        "language": language,
        "files": Counter(document.source for document in corpus.documents),
        "labels": labels,
        "in_documents": in_documents,
        "columns": sorted(set.intersection(*given)),
    }
    (folder / "corpus.json").write_text(json.dumps(about))
    return [f"The language is {language}: {reason}."]


def read_split(folder: Path, files: list[InputFile], namesakes: dict[int, str], options: ReadOptions) -> None:
    _save(_read(files, namesakes, options), folder)


def read_lists(folder: Path, files: list[InputFile], encoding: str, labels: tuple[str, ...]) -> list[str]:
    repairs: list[Repair] = []
    lists = read_name_lists([file.path for file in files], encoding, on_repair=repairs.append)
    save_name_lists([replace(each, label=spelt_as(each.label, labels)) for each in lists], folder / LISTS)
    notes = Corpus(repairs=repairs)
    notes.rename_files(file_names(str(file.path) for file in files))
    return list(map(str, notes.repairs))


def check(folder: Path, splits: dict[str, Checkpoint]) -> list[str]:
    corpora = {split: _load(checkpoint) for split, checkpoint in splits.items()}
    report = check_corpus(corpora)
    (folder / "checks.json").write_text(json.dumps(report.to_json()))
    return [*report.summary(), *_unlearnt_labels(corpora)]


def _unlearnt_labels(corpora: dict[str, Corpus]) -> Iterator[str]:
    """Scores on labels that training spells otherwise would mean nothing, and would blind the gate."""
    labels = {
        split: {entity.label for document in corpus.documents for entity in document.entities}
        for split, corpus in corpora.items()
    }
    learnt = labels.pop("train")
    for split, own in labels.items():
        if unlearnt := sorted(own - learnt):
            problem = f"{split} has labels that the training data lacks: {', '.join(unlearnt)}."
            # A held-out tenth shares its file with training, and may simply have drawn a rare label.
            sources = [{each.source for each in corpora[name].documents} for name in ("train", split)]
            misspelt = {label.casefold() for label in unlearnt} & {label.casefold() for label in learnt}
            if (misspelt or not own & learnt) and not sources[1] <= sources[0]:
                file = corpora[split].documents[0].source
                raise InputError(f"{file}: {problem} Use the training data's: {', '.join(sorted(learnt))}.")
            yield problem


def _read(files: list[InputFile], namesakes: dict[int, str], options: ReadOptions) -> Corpus:
    """Places name no folders, which may be private and may move, but for those in `namesakes`."""
    corpus = read_corpus([file.path for file in files], options).as_tags()
    if not any(document.entities for document in corpus.documents):
        place = first_and_more([str(file.path) for file in files])
        raise InputError(
            f"{place}: no entities found. Annotate some or, if this is raw text, give it as `unannotated`."
        )
    corpus.rename_files({str(file.path): namesakes.get(at, file.path.name) for at, file in enumerate(files)})
    return corpus


def _save(corpus: Corpus, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    save_documents(corpus.documents, folder / DOCUMENTS)
    (folder / NOTES).write_text(json.dumps([corpus.dropped, corpus.repairs]))


def _load(split: Checkpoint) -> Corpus:
    dropped, repairs = split.json(NOTES)
    return Corpus(
        load_documents(split.path / DOCUMENTS),
        [Dropped(*note) for note in dropped],
        [Repair(*note) for note in repairs],
    )
