"""The `nerloom` command. Each subcommand imports what it needs when it runs, so that --help is instant."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from nerloom.base.errors import InputError
from nerloom_cli import data, inspecting, operate, project, run, serving, tagging
from nerloom_cli.output import is_refusal, say

app = typer.Typer(
    help="Train named-entity recognisers on a CPU, and tag text with them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_COMMANDS: dict[str, list[Any]] = {
    "Train": [project.init, run.run, run.status],
    "Use a model": [tagging.tag, tagging.eval, inspecting.explain, inspecting.suggest, serving.api],
    "Run unattended": [serving.serve, operate.models, operate.promote, operate.prune, operate.bulk],
    "Annotated files": [data.check, data.convert, data.score],
}


def _with_plain_failures(command: Callable[..., None]) -> Callable[..., None]:
    """What the system refuses gets one line, and a reader that has seen enough, as `head` has, gets none."""

    @wraps(command)
    def run(**options: Any) -> None:
        try:
            command(**options)
            sys.stdout.flush()
        except OSError as error:
            if not error.filename:  # Or Python would try to write the rest again as it exits.
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            if is_refusal(error):
                say(f"{error.filename}: {error.strerror}. Change its permissions, or choose another folder.")
                raise typer.Exit(2) from None
            if not isinstance(error, BrokenPipeError):
                say(f"{error.filename or 'The output cannot be written'}: {error.strerror or error}.")
                raise typer.Exit(1) from None

    return run


for panel, commands in _COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(_with_plain_failures(command))


def main() -> None:
    try:
        app()
    except InputError as error:
        say(str(error))
        sys.exit(2)
