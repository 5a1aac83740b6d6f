"""Where commands write: results to standard output or a file, and remarks to standard error."""

import gzip
import io
import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from nerloom.base.errors import InputError
from nerloom.base.terminal import printable

if TYPE_CHECKING:
    from nerloom.corpus.reading import Corpus
    from nerloom.evaluation.scores import Scores

_NOTES_SHOWN = 10


def say(message: str) -> None:
    typer.echo("\n".join(map(printable, message.split("\n"))), err=True)


def print_notes(corpus: "Corpus") -> None:
    """Say on standard error what gave way or was mended while reading."""
    for notes in (corpus.dropped, corpus.repairs):
        for note in notes[:_NOTES_SHOWN]:
            print(printable(str(note)), file=sys.stderr)
        if len(notes) > _NOTES_SHOWN:
            print(f"… and {len(notes) - _NOTES_SHOWN:,} more; `nerloom check` lists all.", file=sys.stderr)


def print_scores(scores: "Scores", as_json: bool) -> None:
    if as_json:
        print(json.dumps(scores.to_json()))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    figures = (Column(name, justify="right") for name in ("Precision", "Recall", "F1", "Gold", "Predicted"))
    table = Table("Label", *figures, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for label, own in scores.labels.items():
        table.add_row(Text(printable(label)), *_figures(own))
    table.add_row("Overall", *_figures(scores), style="bold")
    with open_output(None) as stream:
        Console(file=stream).print(table)


def _figures(scores: "Scores") -> Sequence[str]:
    percentages = (f"{100 * share:.2f}" for share in (scores.precision, scores.recall, scores.f1))
    return *percentages, f"{scores.gold:,}", f"{scores.predicted:,}"


@contextmanager
def open_output(path: Path | None, inputs: Sequence[Path] = ()) -> Iterator[TextIO]:
    """Standard output, or a file that is replaced only on success. Both get UTF-8 and line feeds."""
    if path and path.is_file() and any(each.is_file() and path.samefile(each) for each in inputs):
        raise InputError(f"{path}: the output would replace an input. Choose another path.")
    if path is None or path == Path("-"):
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        yield sys.stdout
        return
    try:
        with _replacing(path) as written, _open_text(written, path.suffix.lower() == ".gz") as stream:
            yield stream
    except OSError as error:
        raise InputError(f"{path}: cannot write the file ({error.strerror}). Choose another path.") from error


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    if path.exists() and not path.is_file():
        yield path  # A device or a pipe is written to, never replaced.
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        if target.exists():
            draft.touch()
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _open_text(path: Path, zipped: bool) -> Iterator[TextIO]:
    with path.open("wb") as file:
        # Without a name or a time in the header, the same text gives the same bytes.
        binary = gzip.GzipFile("", "wb", fileobj=file, mtime=0) if zipped else file
        with io.TextIOWrapper(binary, encoding="utf-8", newline="\n") as stream:
            yield stream
