"""The deployment that runs the training flow on a schedule."""

import asyncio
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.schedules import CronSchedule
from prefect.runner import Runner
from prefect.types.entrypoint import EntrypointType

from flows.training import training
from nerloom.errors import InputError, suggestion
from storage.files import json_digest

_POLL_SECONDS = 2


def checked_schedule(cron: str | None, timezone: str) -> CronSchedule | None:
    if timezone not in (zones := available_timezones()):
        advice = suggestion(timezone, zones)
        advice = "Name one such as Europe/Berlin." if advice.startswith("Choose") else advice
        raise InputError(f'"{timezone}" is not a time zone. {advice}')
    try:
        return CronSchedule(cron=cron, timezone=timezone) if cron else None
    except ValueError:
        raise InputError(
            f'"{cron}" is not a cron expression. For three each night, write "0 3 * * *".'
        ) from None


def deployment_name(config: Path) -> str:
    """Its folder's name, made distinct from that of any other project on the same server."""
    return re.sub(r"[^\w.-]+", "-", config.parent.name) + "-" + json_digest(str(config))[:6]


def deployment(config: Path, schedule: CronSchedule | None) -> Any:
    return training.to_deployment(
        name=deployment_name(config),
        schedules=[schedule] if schedule else [],
        parameters={"config": str(config)},
        paused=False,
        # A run that falls due during another is dropped, not queued: the next will see the same data.
        concurrency_limit=ConcurrencyLimitConfig(
            limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
        ),
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def deploy(config: Path, schedule: CronSchedule | None) -> tuple[Runner, str]:
    """Register the deployment, and return the runner that will serve it and the deployment's id."""
    # Each run is a fresh `python -m`, which would find a user's own tasks.py or storage/ before ours.
    os.environ["PYTHONSAFEPATH"] = "1"
    runner = Runner(name=deployment_name(config), query_seconds=_POLL_SECONDS, prefetch_seconds=0, limit=None)
    return runner, str(runner.add_deployment(deployment(config, schedule)))


def serve(runner: Runner) -> None:
    """Until Ctrl-C or SIGTERM, which also stops the run under way and pauses the schedule."""
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(runner.start())
