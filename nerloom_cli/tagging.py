"""The commands that run a model: `tag` and `eval`."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import nerloom
from nerloom.corpus.options import WRITE_FORMATS, output_format
from nerloom_cli.data import read_annotated
from nerloom_cli.destination import open_output
from nerloom_cli.options import (
    AsJson,
    Files,
    Gazetteers,
    Model,
    Output,
    Patterns,
    RawReading,
    Reading,
    Rename,
    with_option_group,
)
from nerloom_cli.output import print_notes, print_scores, say

Threshold = Annotated[float, typer.Option(min=0, max=1, help="Leave out entities with a lower confidence.")]
_TO_HELP = f"One of {', '.join(WRITE_FORMATS)}. By default jsonl, or colour on a terminal."
To = Annotated[str | None, typer.Option("--to", metavar="FORMAT", help=_TO_HELP)]


@with_option_group
def tag(
    model: Model,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE...]", help="By default, standard input.")
    ] = None,
    to: To = None,
    output: Output = None,
    threshold: Threshold = 0.0,
    gazetteers: Gazetteers = None,
    patterns: Patterns = None,
    *,
    reading: RawReading,
) -> None:
    """Find entities in text, Markdown, HTML or a table's column. An annotated file keeps its tokens."""
    from nerloom.corpus.display import terminal_lines
    from nerloom.corpus.document import Document
    from nerloom.corpus.files import STANDARD_INPUT, find_files
    from nerloom.corpus.reading import read_raw
    from nerloom.corpus.writing import columns_for, write_documents

    format = output_format(to, output)
    inputs, options = (
        find_files(files or [STANDARD_INPUT], readmes=True),
        replace(reading.options(), readmes=True),
    )
    columns = columns_for(format)
    documents = read_raw(inputs, options, say=say, on_columns=columns.declare if columns else None)
    tagger = nerloom.load(model, gazetteers=gazetteers, patterns=patterns, encoding=options.encoding)
    if not files and sys.stdin.isatty():
        # Someone who is typing cannot wait for a batch to fill.
        tagged: Iterator[Document] = (tagger.tag(document, threshold=threshold) for document in documents)
    else:
        tagged = tagger.tag_many(documents, threshold=threshold)
    with open_output(output, [*inputs, *find_files([*(gazetteers or ()), *(patterns or ())])]) as stream:
        if to is None and stream.isatty():
            stream.writelines(terminal_lines(tagged, colour=not os.environ.get("NO_COLOR")))
        else:
            for loss in write_documents(tagged, stream, format, tagger.language, columns):
                say(loss)


@with_option_group
def eval(
    model: Model,
    files: Files,
    as_json: AsJson = False,
    threshold: Threshold = 0.0,
    rename: Rename = None,
    *,
    reading: Reading,
) -> None:
    """Score a model on annotated files."""
    from nerloom.corpus.labels import labels_in, parse_renaming, renamed, require_shared_label
    from nerloom.corpus.source import Corpus
    from nerloom.evaluation.scores import judged, score

    names = parse_renaming(rename or ())
    gold, tagger = renamed(read_annotated(files, reading.options()), names), nerloom.load(model)
    given, own = (
        labels_in(gold.documents),
        sorted({new for it in tagger.labels if (new := names.get(it, it))}),
    )
    require_shared_label(str(files[0]), given, own, "the model")
    found = renamed(Corpus(list(tagger.tag_many(gold.documents, threshold=threshold))), names).documents
    # Annotations say nothing of a label that only rules give.
    labels = {*given, *(names.get(label) or label for label in tagger.system.spec.labels)}
    pairs = zip(gold.documents, found, strict=True)
    scores = score(
        gold.documents, (it.with_entities(judged(each, it.entities, labels)) for each, it in pairs)
    )
    print_notes(gold)
    if unknown := [label for label in given if label not in own]:
        say(f"The model cannot find {', '.join(unknown)}. Its labels are {', '.join(own)}.")
    print_scores(scores, as_json)
