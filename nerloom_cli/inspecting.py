"""The commands that look into a model: `explain` and `suggest`."""

import json
from typing import Annotated

import typer

import nerloom
from nerloom.corpus.options import output_format
from nerloom_cli.destination import open_output
from nerloom_cli.options import (
    AsJson,
    Files,
    Gazetteers,
    Model,
    Output,
    Patterns,
    RawReading,
    To,
    with_option_group,
)
from nerloom_cli.output import say


def explain(
    model: Model,
    text: Annotated[str, typer.Argument(help="A sentence, or a whole document.")],
    expect: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also explain why this was not found.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="The label expected; by default the likeliest.")] = None,
    top: Annotated[int, typer.Option(min=0, help="How many pieces of evidence to show.")] = 8,
    as_json: AsJson = False,
    gazetteers: Gazetteers = None,
    patterns: Patterns = None,
) -> None:
    """Show why each entity was found: the features that weighed most, or the nearest examples."""
    tagger = nerloom.load(model, gazetteers=gazetteers, patterns=patterns)
    explanations = tagger.explain(text, expected=expect or (), label=label)
    if as_json:
        print(json.dumps([each.to_json() for each in explanations]))
        return
    if not explanations:
        typer.echo("No entity was found. To see why, name one with --expect.", err=True)
    for explanation in explanations:
        title, *details = explanation.lines(top)
        typer.secho(title, bold=True, fg="green" if explanation.found else "yellow")
        typer.echo("\n".join(details) + "\n")


@with_option_group
def suggest(
    model: Model,
    files: Files,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many documents to choose.")] = 50,
    to: To = None,
    output: Output = None,
    *,
    reading: RawReading,
) -> None:
    """Choose the raw documents most worth annotating next, and write them with the model's entities."""
    from nerloom.corpus.files import find_files
    from nerloom.corpus.reading import read_raw
    from nerloom.corpus.writing import write_documents

    format = output_format(to, output, "doccano")
    inputs, tagger = find_files(files), nerloom.load(model)
    chosen = tagger.suggest(read_raw(inputs, reading.options(), say=say), count)
    if len(chosen) < count:
        typer.echo(f"Found {len(chosen):,}; copies, blanks and training text are passed over.", err=True)
    with open_output(output, inputs) as stream:
        for loss in write_documents(chosen, stream, format, tagger.language):
            say(loss)
