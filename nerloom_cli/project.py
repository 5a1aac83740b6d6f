"""`nerloom init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from nerloom.base.terminal import printable
from nerloom.recipes import RECIPES
from nerloom.sample import LANGUAGES, create_project


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it does not exist.")],
    language: Annotated[str | None, typer.Option(help=f"Of the sample: {', '.join(LANGUAGES)}.")] = None,
    recipe: Annotated[str, typer.Option(help=f"One of {', '.join(RECIPES)}.")] = "fast",
    corpus: Annotated[
        str | None, typer.Option(metavar="NAME", help="Download an open corpus, such as wnut17, instead.")
    ] = None,
) -> None:
    """Start a project: a config, and data that it runs on."""
    config = create_project(folder, language=language, recipe=recipe, corpus=corpus)
    if corpus:
        from nerloom.corpus.downloads import OPEN_CORPORA

        about = OPEN_CORPORA[corpus]
        typer.echo(f"{about.description}. Labelled by {about.credit}. Licence: {about.licence}.", err=True)
    else:
        typer.echo(
            "The sample is model-written and model-labelled, and its scores are no benchmark.", err=True
        )
    typer.echo(f"Train with:\n  nerloom run {printable(shlex.quote(str(config)))}")
