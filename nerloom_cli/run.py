"""`nerloom run` and `nerloom status`."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nerloom.errors import InputError
from nerloom_cli.data import AsJson, Encoding, Format, Labels

if TYPE_CHECKING:
    from nerloom.config import Config

DEFAULT_CONFIG = Path("pipeline_config.yaml")

_OVERRIDES = {
    **{name: f"data.{name}" for name in ("train", "dev", "test", "unannotated", "gazetteers")},
    **{name: f"data.{name}" for name in ("format", "encoding", "labels")},
    **{name: name for name in ("language", "recipe", "storage")},
}


def _override(text: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Over the config")


ConfigFile = Annotated[
    Path | None, typer.Argument(metavar="[CONFIG]", help=f"By default, {DEFAULT_CONFIG}.", show_default=False)
]
Train = Annotated[list[str] | None, _override("Annotated text. With it, CONFIG is optional.", "PATH")]
Dev = Annotated[list[str] | None, _override("Annotated text that chooses the system.", "PATH")]
Test = Annotated[list[str] | None, _override("Annotated text that is only scored.", "PATH")]
Raw = Annotated[list[str] | None, _override("Raw text, a document a line.", "PATH")]
Lists = Annotated[list[str] | None, _override("Name lists, a name a line.", "PATH")]
Language = Annotated[str | None, _override("An ISO 639 code.", "CODE")]
Recipe = Annotated[str | None, _override("The systems to train.", "NAME")]
Storage = Annotated[str | None, _override("The folder for checkpoints and models.", "FOLDER")]
Settings = Annotated[list[str] | None, _override("Any setting, as train.folds=10.", "KEY=VALUE", "--set")]
Tracking = Annotated[bool, typer.Option(help="Record the run in Prefect. It starts faster without.")]


def run(
    context: typer.Context,
    config: ConfigFile = None,
    train: Train = None,
    dev: Dev = None,
    test: Test = None,
    unannotated: Raw = None,
    gazetteers: Lists = None,
    format: Format = None,
    encoding: Encoding = None,
    labels: Labels = None,
    language: Language = None,
    recipe: Recipe = None,
    storage: Storage = None,
    set: Settings = None,
    only: Annotated[str | None, typer.Option(metavar="STAGE", help="Rebuild this stage, then stop.")] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="STAGE", help="Rebuild this stage and all that follows.")
    ] = None,
    tracking: Tracking = True,
    as_json: AsJson = False,
) -> None:
    """Train, evaluate and publish a recogniser, redoing only what has changed."""
    from flows.server import Server

    if only and start:
        raise InputError("--only stops after its stage and --from goes on, so give just one of them.")
    settings = _load(context.params)
    # The server starts in the background while the stages are imported and the data is read.
    with Server(settings.storage, wanted=tracking) as server:
        from flows.training_job import TrainingJob
        from nerloom_cli import progress, summary

        job = TrainingJob(settings, rerun=only or start, following=bool(start))
        progress.execute(job, server, _resume_command(context.params))
    if as_json:
        typer.echo(json.dumps(summary.outcome(job), indent=2))
    else:
        summary.print_outcome(job)


def status(
    context: typer.Context,
    config: ConfigFile = None,
    train: Train = None,
    dev: Dev = None,
    test: Test = None,
    unannotated: Raw = None,
    gazetteers: Lists = None,
    format: Format = None,
    encoding: Encoding = None,
    labels: Labels = None,
    language: Language = None,
    recipe: Recipe = None,
    storage: Storage = None,
    set: Settings = None,
) -> None:
    """Show what is cached, what would run, and which input or setting changed."""
    from flows.training_job import dry_run
    from nerloom_cli.summary import print_stages

    print_stages(list(dry_run(_load(context.params))))


def config_path(path: Path | None) -> Path:
    if path is None and not DEFAULT_CONFIG.exists():
        raise InputError(
            f"There is no {DEFAULT_CONFIG} here. Name a config, or start one with `nerloom init DIR`."
        )
    return Path(path or DEFAULT_CONFIG)


def _load(options: dict[str, Any]) -> "Config":
    from nerloom.config import load_config, parse_override

    overrides = {key: options[name] for name, key in _OVERRIDES.items() if options[name]}
    if options["labels"]:
        overrides["data.labels"] = [tag.strip() for tag in options["labels"].split(",")]
    overrides |= dict(map(parse_override, options["set"] or ()))
    needs_file = options["config"] or "data.train" not in overrides
    return load_config(config_path(options["config"]) if needs_file else None, overrides)


def _resume_command(options: dict[str, Any]) -> str:
    """The same command without --only and --from, which would redo finished work."""
    words = ["nerloom", "run", *([str(options["config"])] if options["config"] else [])]
    for name in (*_OVERRIDES, "set"):
        for value in [options[name]] if isinstance(options[name], str) else options[name] or ():
            words += [f"--{name}", value]
    return shlex.join(words + ["--no-tracking"] * (not options["tracking"]))
