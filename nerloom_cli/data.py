"""The commands that work on annotated files, and the options and output that other commands share."""

import gzip
import io
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from nerloom.corpus.options import READ_FORMATS, WRITE_FORMATS, ReadOptions
from nerloom.errors import InputError
from nerloom.terminal import printable

if TYPE_CHECKING:
    from nerloom.corpus.reading import Corpus
    from nerloom.evaluation.scores import Scores

_NOTES_SHOWN = 10


def _reading(name: str, metavar: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Reading")


Format = Annotated[
    str | None, _reading("--format", "NAME", f"By default recognised. One of {', '.join(READ_FORMATS)}.")
]
Encoding = Annotated[
    str | None, _reading("--encoding", "NAME", "Of files without a byte-order mark; by default UTF-8.")
]
Labels = Annotated[
    str | None, _reading("--labels", "TAGS", "What integer tags stand for, from 0: O,B-PER,I-PER.")
]
TokenColumn = Annotated[
    str | None, _reading("--token-column", "COLUMN", "The number, heading or key of the tokens or text.")
]
TagColumn = Annotated[
    str | None, _reading("--tag-column", "COLUMN", "The number, heading or key of the tags or spans.")
]
To = Annotated[str, typer.Option("--to", metavar="FORMAT", help=f"One of {', '.join(WRITE_FORMATS)}.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, folders or globs.")]


def check(
    files: Files,
    as_json: AsJson = False,
    format: Format = None,
    encoding: Encoding = None,
    labels: Labels = None,
    token_column: TokenColumn = None,
    tag_column: TagColumn = None,
) -> None:
    """Count entities and list what was dropped or looks wrong. Name train and test to see their overlap."""
    from nerloom.corpus.checks import check_corpus

    options = read_options(format, encoding, labels, token_column, tag_column)
    report = check_corpus({str(file): _read([file], options) for file in files})
    lines = [json.dumps(report.to_json())] if as_json else report.details() + report.summary()
    with open_output(None) as stream:
        stream.writelines(printable(line) + "\n" for line in lines)


def convert(
    files: Files,
    to: To = "jsonl",
    output: Output = None,
    predicted: Annotated[bool, typer.Option("--predicted", help="Read Label Studio's predictions.")] = False,
    format: Format = None,
    encoding: Encoding = None,
    labels: Labels = None,
    token_column: TokenColumn = None,
    tag_column: TagColumn = None,
) -> None:
    """Write annotated files in another format."""
    from nerloom.corpus.writing import write_documents

    corpus = _read(files, read_options(format, encoding, labels, token_column, tag_column, predicted))
    print_notes(corpus)
    with open_output(output) as stream:
        write_documents(corpus.documents, stream, to)


def score(
    gold: Annotated[Path, typer.Argument(help="The right annotation.")],
    predicted: Annotated[Path, typer.Argument(help="A model's annotation of the same text.")],
    as_json: AsJson = False,
    format: Format = None,
    encoding: Encoding = None,
    labels: Labels = None,
    token_column: TokenColumn = None,
    tag_column: TagColumn = None,
    predicted_encoding: Annotated[
        str | None, _reading("--predicted-encoding", "NAME", "By default UTF-8 for JSON, else --encoding.")
    ] = None,
) -> None:
    """Score predicted entities against gold ones. --format and the column options describe GOLD."""
    from nerloom.corpus.files import suffix_of
    from nerloom.evaluation import scores

    wanted = _read([gold], read_options(format, encoding, labels, token_column, tag_column))
    usual = None if suffix_of(predicted) in (".json", ".jsonl") else encoding
    found = _read([predicted], read_options(None, predicted_encoding or usual, labels, predicted=True))
    print_notes(wanted)
    print_notes(found)
    print_scores(scores.score(wanted.documents, scores.without_dropped(found.documents, wanted)), as_json)


def read_options(
    format: str | None = None,
    encoding: str | None = None,
    labels: str | None = None,
    token_column: str | None = None,
    tag_column: str | None = None,
    predicted: bool = False,
) -> ReadOptions:
    tags = tuple(tag.strip() for tag in labels.split(",")) if labels else ()
    return ReadOptions(format, encoding or "utf-8", tags, token_column, tag_column, predicted)


def _read(patterns: Iterable[Path], options: ReadOptions) -> "Corpus":
    from nerloom.corpus.files import find_files
    from nerloom.corpus.reading import read_corpus

    return read_corpus(find_files(patterns), options)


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
def open_output(path: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file that is replaced only on success. Both get UTF-8 and line feeds."""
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
