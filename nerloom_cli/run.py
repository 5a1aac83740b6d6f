"""`nerloom run` and `nerloom status`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from nerloom.base.errors import InputError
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
    from flows.server import Server

    if only and start:
        raise InputError("--only stops after its stage and --from goes on, so give just one of them.")
    settings = overrides.over(config)
    # The server starts in the background while the stages are imported and the data is read.
    with Server(settings.storage, wanted=tracking) as server:
        from flows.training_job import TrainingJob
        from nerloom_cli import progress, summary

        job = TrainingJob(settings, rerun=only or start, following=bool(start))
        progress.execute(job, server, _resume_command(config, overrides, tracking))
    if as_json:
        typer.echo(json.dumps(summary.outcome(job), indent=2))
    else:
        summary.print_outcome(job)


@with_option_group
def status(config: ConfigFile = None, *, overrides: Overrides) -> None:
    """Show what is cached, what would run, and which input or setting changed."""
    from flows.training_job import dry_run
    from nerloom_cli.summary import print_stages

    print_stages(list(dry_run(overrides.over(config))))


def _resume_command(config: Path | None, overrides: Overrides, tracking: bool) -> str:
    """The same command without --only and --from, which would redo finished work."""
    named = [str(config)] if config else []
    untracked = [] if tracking else ["--no-tracking"]
    return shlex.join(["nerloom", "run", *named, *overrides.as_typed(), *untracked])
