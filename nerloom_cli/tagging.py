"""The commands that run a model: `tag` and `eval`."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import nerloom
from nerloom.corpus.options import WRITE_FORMATS
from nerloom_cli import data

Model = Annotated[Path, typer.Argument(help="A model folder, or a storage folder for its live model.")]
Threshold = Annotated[float, typer.Option(min=0, max=1, help="Leave out entities with a lower confidence.")]
_TO_HELP = f"One of {', '.join(WRITE_FORMATS)}. By default jsonl, or colour on a terminal."
To = Annotated[str | None, typer.Option("--to", metavar="FORMAT", help=_TO_HELP)]


def tag(
    model: Model,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE...]", help="By default, standard input.")
    ] = None,
    to: To = None,
    output: data.Output = None,
    threshold: Threshold = 0.0,
    format: data.Format = None,
    encoding: data.Encoding = None,
    labels: data.Labels = None,
    token_column: data.TokenColumn = None,
    tag_column: data.TagColumn = None,
) -> None:
    """Find entities. Plain text is a document a line; an annotated file keeps its tokens."""
    from nerloom.corpus.display import terminal_lines
    from nerloom.corpus.document import Document
    from nerloom.corpus.files import STANDARD_INPUT, find_files
    from nerloom.corpus.reading import read_raw
    from nerloom.corpus.writing import write_documents

    options = data.read_options(format, encoding, labels, token_column, tag_column)
    documents = read_raw(find_files(files or [STANDARD_INPUT]), options)
    tagger = nerloom.load(model)
    if not files and sys.stdin.isatty():
        # Someone who is typing cannot wait for a batch to fill.
        tagged: Iterator[Document] = (tagger.tag(document, threshold=threshold) for document in documents)
    else:
        tagged = tagger.tag_many(documents, threshold=threshold)
    with data.open_output(output) as stream:
        if to is None and stream.isatty():
            stream.writelines(terminal_lines(tagged, colour=not os.environ.get("NO_COLOR")))
        else:
            write_documents(tagged, stream, to or "jsonl")


def eval(
    model: Model,
    files: data.Files,
    as_json: data.AsJson = False,
    threshold: Threshold = 0.0,
    format: data.Format = None,
    encoding: data.Encoding = None,
    labels: data.Labels = None,
    token_column: data.TokenColumn = None,
    tag_column: data.TagColumn = None,
) -> None:
    """Score a model on annotated files."""
    from nerloom.corpus.files import find_files
    from nerloom.corpus.reading import read_corpus
    from nerloom.evaluation.scores import score

    gold = read_corpus(
        find_files(files), data.read_options(format, encoding, labels, token_column, tag_column)
    )
    tagged = nerloom.load(model).tag_many(gold.documents, threshold=threshold)
    data.print_notes(gold)
    data.print_scores(score(gold.documents, list(tagged)), as_json)
