"""What commands print: remarks on standard error, and scores."""

import errno
import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from nerloom.base.terminal import printable
from nerloom_cli.destination import open_output

if TYPE_CHECKING:
    from nerloom.corpus.reading import Corpus
    from nerloom.evaluation.scores import Scores

_NOTES_SHOWN = 10


def say(message: str) -> None:
    typer.echo("\n".join(map(printable, message.split("\n"))), err=True)


def is_refusal(error: Exception) -> bool:
    """Whether a file may not be read or written, so that trying again would not help."""
    return isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)


def print_notes(corpus: Corpus) -> None:
    """Say on standard error what gave way or was mended while reading."""
    for notes in (corpus.dropped, corpus.repairs):
        for note in notes[:_NOTES_SHOWN]:
            print(printable(str(note)), file=sys.stderr)
        if len(notes) > _NOTES_SHOWN:
            print(f"… and {len(notes) - _NOTES_SHOWN:,} more; `nerloom check` lists all.", file=sys.stderr)


def print_scores(scores: Scores, as_json: bool) -> None:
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
    with (console := Console()).capture() as captured:
        console.print(table)
    with open_output(None) as stream:
        stream.write(captured.get())


def _figures(scores: Scores) -> Sequence[str]:
    percentages = (f"{100 * share:.2f}" for share in (scores.precision, scores.recall, scores.f1))
    return *percentages, f"{scores.gold:,}", f"{scores.predicted:,}"
