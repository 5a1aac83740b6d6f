"""`nerloom run` and `nerloom status`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from nerloom_cli.config_options import ConfigFile, Overrides
from nerloom_cli.options import AsJson, Tracking, with_option_group


@with_option_group
def run(
    config: ConfigFile = None,
    only: Annotated[str | None, typer.Option(metavar="STAGE", help="Rebuild this stage, then stop.")] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="STAGE", help="Rebuild this stage and all that follows.")
    ] = None,
    tracking: Tracking = True,
    as_json: AsJson = False,
    *,
    overrides: Overrides,
) -> None:
    """Train, evaluate and publish a recogniser, redoing only what has changed."""
    from flows import train
    from nerloom_cli import progress, summary

    settings, resume = overrides.over(config), _resume_command(config, overrides, tracking)
    with progress.shown(resume) as watch:
        outcome = train(settings, tracking=tracking, only=only, start=start, watch=watch, resume=resume)
    if as_json:
        typer.echo(json.dumps(outcome.to_json(), indent=2))
    else:
        summary.print_outcome(outcome)


@with_option_group
def status(config: ConfigFile = None, *, overrides: Overrides) -> None:
    """Show what is cached, what would run, and which input or setting changed."""
    from flows.training import chain, training_run
    from nerloom_cli.summary import print_stages

    settings = overrides.over(config)
    chain(dry := training_run(settings, dry=True), settings)
    print_stages(dry.stages.values())


def _resume_command(config: Path | None, overrides: Overrides, tracking: bool) -> str:
    """The same command without --only and --from, which would redo finished work."""
    named = [str(config)] if config else []
    untracked = [] if tracking else ["--no-tracking"]
    return shlex.join(["nerloom", "run", *named, *overrides.as_typed(), *untracked])
