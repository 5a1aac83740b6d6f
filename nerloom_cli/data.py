"""The commands that work on annotated files: `check`, `convert` and `score`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nerloom.base.terminal import printable
from nerloom.corpus.options import ReadOptions, output_format
from nerloom_cli.destination import open_output
from nerloom_cli.options import AsJson, Files, Output, Reading, Rename, To, reading_option, with_option_group
from nerloom_cli.output import print_notes, print_scores, say

if TYPE_CHECKING:
    from nerloom.corpus.reading import Corpus


@with_option_group
def check(files: Files, as_json: AsJson = False, *, reading: Reading) -> None:
    """Count entities and list what was dropped or looks wrong. Name train and test to see their overlap."""
    from nerloom.corpus.checks import check_corpus
    from nerloom.corpus.nesting import as_learnt, nesting_of

    corpora = {str(file): read_annotated([file], reading.options()) for file in files}
    report = check_corpus(
        {name: as_learnt(it, "auto", nesting_of(it.documents, "auto")) for name, it in corpora.items()}
    )
    lines = [json.dumps(report.to_json())] if as_json else report.details() + report.summary()
    with open_output(None) as stream:
        stream.writelines(printable(line) + "\n" for line in lines)


@with_option_group
def convert(
    files: Files,
    to: To = None,
    output: Output = None,
    predicted: Annotated[bool, typer.Option("--predicted", help="Read predictions, and not gold.")] = False,
    *,
    reading: Reading,
) -> None:
    """Write annotated files in another format."""
    from nerloom.corpus.files import find_files
    from nerloom.corpus.writing import FORMATS, write_documents

    format = output_format(to, output)
    corpus = read_annotated(files, reading.options(predicted=predicted), as_tags=FORMATS[format].as_tags)
    print_notes(corpus)
    with open_output(output, find_files(files)) as stream:
        for loss in write_documents(corpus.documents, stream, format):
            say(loss)


@with_option_group
def score(
    gold: Annotated[Path, typer.Argument(help="The right annotation.")],
    predicted: Annotated[Path, typer.Argument(help="A model's annotation of the same text.")],
    as_json: AsJson = False,
    predicted_encoding: Annotated[
        str | None,
        reading_option("--predicted-encoding", "NAME", "By default UTF-8 for JSON, else --encoding."),
    ] = None,
    rename: Rename = None,
    *,
    reading: Reading,
) -> None:
    """Score predicted entities against gold ones. --format and the column options describe GOLD."""
    from nerloom.corpus.files import suffix_of
    from nerloom.corpus.labels import labels_in, parse_renaming, renamed, require_shared_label
    from nerloom.evaluation import scores

    names = parse_renaming(rename or ())
    wanted = renamed(read_annotated([gold], reading.options()), names)
    usual = None if suffix_of(predicted) in (".json", ".jsonl") else reading.encoding
    of_predictions = Reading(encoding=predicted_encoding or usual, labels=reading.labels)
    found = renamed(read_annotated([predicted], of_predictions.options(predicted=True)), names)
    require_shared_label(str(gold), labels_in(wanted.documents), labels_in(found.documents), str(predicted))
    print_notes(wanted)
    print_notes(found)
    print_scores(scores.score(wanted.documents, scores.without_dropped(found.documents, wanted)), as_json)


def read_annotated(patterns: Iterable[Path], options: ReadOptions, *, as_tags: bool = False) -> Corpus:
    """Files that must hold entities, with `as_tags` after what tags cannot say is dropped."""
    from nerloom.corpus.files import find_files
    from nerloom.corpus.reading import read_corpus, require_entities

    files = find_files(patterns)
    corpus = read_corpus(files, options)
    corpus = corpus.as_tags() if as_tags else corpus
    require_entities(corpus, files, options)
    return corpus
