"""The commands for running unattended: `models`, `promote`, `prune` and `bulk`."""

import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nerloom.base.errors import InputError
from nerloom.base.terminal import as_typed
from nerloom_cli.config_options import DEFAULT_CONFIG, ConfigFile, config_path
from nerloom_cli.options import (
    AsJson,
    Files,
    Gazetteers,
    Model,
    Patterns,
    RawReading,
    Tracking,
    with_option_group,
)

if TYPE_CHECKING:
    from storage.registry import Registry

Storage = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="The storage folder, in place of the config's.")
]


def models(config: ConfigFile = None, storage: Storage = None, as_json: AsJson = False) -> None:
    """List the model versions: which is live, and why any was held back."""
    from nerloom_cli.summary import print_versions, versions

    rows = versions(_registry(config, storage))
    if as_json:
        typer.echo(json.dumps(rows, indent=2))
    else:
        print_versions(rows)


def promote(
    version: Annotated[str, typer.Argument(help="A version, or its first characters.")],
    config: ConfigFile = None,
    storage: Storage = None,
) -> None:
    """Make a version live, whatever its scores. An earlier one rolls back."""
    typer.echo(f"Version {_registry(config, storage).promote(version)} is live.")


def prune(
    config: ConfigFile = None,
    storage: Storage = None,
    keep: Annotated[int, typer.Option(min=0, help="Recent model versions to keep for rolling back.")] = 5,
) -> None:
    """Free disk space. What the live model, the last run or a running job needs is kept."""
    from storage import claims
    from storage.checkpoints import Store

    registry = _registry(config, storage)
    # The report of a version that an earlier release made is among the checkpoints.
    spare = ["evaluate/report"] if (live := registry.live()) and not registry.record(live) else []
    checkpoints, old_models = claims.prune(Store(registry.root), spare), registry.prune(keep)
    typer.echo(f"Freed {checkpoints / 1e6:,.1f} MB of checkpoints and {old_models / 1e6:,.1f} MB of models.")


@with_option_group
def bulk(
    model: Model,
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="For the shards.")],
    to: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="parquet (the default), csv or jsonl.")
    ] = None,
    shard_size: Annotated[int, typer.Option(min=1, help="Characters of text in a shard.")] = 1_000_000,
    config: Annotated[
        Path | None, typer.Option(help=f"Read for dask.address. By default, {DEFAULT_CONFIG} if it is here.")
    ] = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="In place of dask.address.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Delete shards of other input.")] = False,
    gazetteers: Gazetteers = None,
    patterns: Patterns = None,
    tracking: Tracking = True,
    *,
    reading: RawReading,
) -> None:
    """Tag many files into a folder of shards. The same command resumes."""
    from flows.hosting.server import Server
    from nerloom.config import load_config
    from nerloom_cli import progress, summary

    if dask is None and (config or DEFAULT_CONFIG.exists()):
        dask = load_config(config or DEFAULT_CONFIG).dask.address
    resume = shlex.join(["nerloom", *sys.argv[1:]])
    with progress.shown(resume) as watch, Server(model, wanted=tracking) as server:
        from flows.bulk import bulk_run, bulk_tagging, chain
        from flows.hosting.tracking import launch
        from tasks.bulk import SHARD_FORMATS, BulkJob

        to = to or (named if (named := output.suffix[1:].lower()) in SHARD_FORMATS else "parquet")
        rules = gazetteers or [], patterns or []
        job = BulkJob(model, files, output.resolve(), to, reading.options(), shard_size, replace, *rules)
        run = bulk_run(job, dask, watch=watch, resume=resume)
        launch(chain, run, job, flow_name=bulk_tagging.name, server=server)
    summary.print_stages(run.stages.values())
    typer.echo(f"\nShards in {as_typed(job.output)}: {len(run.stages['gather'].result):,}")


def _registry(config: Path | None, storage: Path | None) -> Registry:
    from storage.layout import is_store
    from storage.registry import Registry

    if storage is None and config and config.is_dir():
        storage = config
    elif storage is None:
        from nerloom.config import load_config

        storage = load_config(config_path(config)).storage
    # `prune` deletes, so a folder of the user's own that happens to hold models/ must never pass.
    if not is_store(storage):
        raise InputError(f"No run has used {storage} for storage. Train with `nerloom run`, or name another.")
    return Registry(storage.absolute())
