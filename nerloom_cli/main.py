"""The `nerloom` command. Each subcommand imports what it needs when it runs, so that --help is instant."""

import sys
from collections.abc import Callable

import typer

from nerloom.base.errors import InputError
from nerloom_cli import data, inspecting, operate, project, run, tagging
from nerloom_cli.output import say

app = typer.Typer(
    help="Train named-entity recognisers on a CPU, and tag text with them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Train": [project.init, run.run, run.status],
    "Use a model": [tagging.tag, tagging.eval, inspecting.explain, inspecting.suggest],
    "Run unattended": [operate.serve, operate.models, operate.promote, operate.prune, operate.bulk],
    "Annotated files": [data.check, data.convert, data.score],
}
for panel, commands in _COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


def main() -> None:
    try:
        app()
    except InputError as error:
        say(str(error))
        sys.exit(2)
    except PermissionError as error:
        say(f"{error.filename}: permission denied. Change its permissions, or choose another folder.")
        sys.exit(2)
