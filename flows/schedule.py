"""The deployment that runs the training flow on a schedule."""

import asyncio
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import Any, cast
from uuid import UUID
from zoneinfo import available_timezones

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.runner import Runner
from prefect.settings import get_current_settings
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from flows.training import training
from nerloom.base.errors import InputError, did_you_mean
from nerloom.base.processes import adopt_children
from storage.files import json_digest

_POLL_SECONDS = 2


def checked_schedule(cron: str | None, timezone: str) -> CronSchedule | None:
    if timezone not in (zones := available_timezones()):
        advice = did_you_mean(timezone, zones)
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


def deploy(config: Path, schedule: CronSchedule | None) -> tuple[Runner, DeploymentResponse]:
    """Register the deployment, and return the runner that will serve it and what the server made of it."""
    runner = Runner(name=deployment_name(config), query_seconds=_POLL_SECONDS, prefetch_seconds=0, limit=None)
    deployment_id = cast(UUID, runner.add_deployment(deployment(config, schedule)))
    under_way = FlowRunFilter.model_validate(
        {"deployment_id": {"any_": [deployment_id]}, "state": {"type": {"any_": ["PENDING", "RUNNING"]}}}
    )
    with get_client(sync_client=True) as client:
        # After a power cut, a run would look alive for ever, and for some minutes keep others from starting.
        for run in client.read_flow_runs(flow_run_filter=under_way):
            client.set_flow_run_state(run.id, Crashed(message="`nerloom serve` died during this run."))
        # This route, unlike the client's method of its name, drops the runs that have fallen due since.
        client.request("POST", "/deployments/{id}/pause_deployment", path_params={"id": deployment_id})
        client.resume_deployment(deployment_id)
        return runner, client.read_deployment(deployment_id)


def serve(runner: Runner) -> None:
    """Until Ctrl-C or SIGTERM, which also stops the run under way and pauses the schedule."""
    # Prefect imports each run's flow from the working folder first, where a user may have a tasks.py.
    (home := get_current_settings().home).mkdir(parents=True, exist_ok=True)
    os.chdir(home)
    adopt_children()

    def poll() -> None:
        # The runs inherit this mask. So Ctrl-C reaches only the runner, which stops them in good order.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        asyncio.run(runner.start())

    def stop(*_: Any) -> None:
        if not runner.stopping:
            runner.handle_sigterm()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, stop)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(copy_context().run, poll).result()
