"""The commands that run until they are stopped: `api` and `serve`."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import nerloom
from nerloom_cli.config_options import ConfigFile, config_path
from nerloom_cli.options import Gazetteers, Model, Patterns
from nerloom_cli.output import say

_HOST_HELP = "Any other address needs a token in NERLOOM_API_TOKEN."


class _Said(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def api(
    model: Model,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 9090,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help=_HOST_HELP)] = "127.0.0.1",
    gazetteers: Gazetteers = None,
    patterns: Patterns = None,
) -> None:
    """Serve a model over HTTP, also to Label Studio and doccano. It follows a storage folder's live model."""
    from nerloom.integrations.service import server
    from nerloom.integrations.service.guard import TOKEN_VARIABLE
    from nerloom.integrations.service.live import LiveModel, Served
    from storage.registry import version_of

    def load(folder: Path) -> Served:
        return Served(version_of(folder), nerloom.load(folder, gazetteers=gazetteers, patterns=patterns))

    log = logging.getLogger("nerloom.integrations.service")
    log.addHandler(_Said())
    log.setLevel(logging.INFO)
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    with server.listen(host, port, token) as listener, suppress(KeyboardInterrupt):
        server.run(LiveModel(model, load), listener, token)


def serve(
    config: ConfigFile = None,
    cron: Annotated[str | None, typer.Option(metavar="EXPR", help="In place of schedule.cron.")] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="In place of schedule.timezone.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Of Prefect's server and UI.")] = 4200,
) -> None:
    """Start Prefect's UI, and train on the config's schedule until Ctrl-C."""
    from flows.hosting.server import Server
    from nerloom.config import load_config

    path = config_path(config).absolute()
    settings = load_config(path)
    with Server(settings.storage, port=port) as server:
        from flows import schedule

        when = schedule.checked_schedule(
            cron or settings.schedule.cron, timezone or settings.schedule.timezone
        )
        with server.connect() as ui, server.announce(settings.storage):
            runner, deployment = schedule.deploy(path, when)
            say(f"Prefect's UI: {ui}/deployments/deployment/{deployment.id}")
            if when and not any(each.active for each in deployment.schedules):
                say(f'The schedule "{when.cron}" is switched off. Switch it on in the UI. Ctrl-C stops.')
            elif when:
                say(f'Training at "{when.cron}", {when.timezone} time. Ctrl-C stops.')
            else:
                say("There is no schedule.cron or --cron, so runs start only from the UI. Ctrl-C stops.")
            schedule.serve(runner)
