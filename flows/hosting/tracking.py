"""Running a chain of stages as a Prefect flow, or without one."""

import logging
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from prefect import flow, get_client, get_run_logger
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.events.worker import EventsWorker
from prefect.exceptions import FailedRun
from prefect.logging.handlers import APILogWorker
from prefect.states import Failed, State

from flows.hosting.artifacts import HELD_BACK, PrefectObserver
from flows.hosting.server import Server
from nerloom.base.errors import InputError
from nerloom.base.privacy import public_account
from nerloom.base.processes import end_with_parent
from tasks.running.run import Run
from tasks.running.watching import Observer

_SETTLE_SECONDS = 10.0


def launch[Job](
    chain: Callable[[Run, Job], State], run: Run, job: Job, *, flow_name: str, server: Server
) -> None:
    """For a run that was set up outside any flow. A stage's error is raised here."""
    if not server.wanted:
        with closing(run.claim):
            chain(run, job)
        return
    with server.connect():
        try:
            state = flow(name=flow_name, persist_result=False)(lambda: _tracked(chain, run, job))(
                return_state=True
            )
        finally:
            EventsWorker.drain_all(timeout=_SETTLE_SECONDS)
            APILogWorker.drain_all(timeout=_SETTLE_SECONDS)
        _await_record(state, run.stage.name)
        if run.error:
            raise run.error
        state.result(raise_on_failure=state.name != HELD_BACK)


def deployed[Job](chain: Callable[[Run, Job], State], prepare: Callable[[], tuple[Run, Job]]) -> State:
    """The body of a deployed flow. The whole text of an error goes only to this machine's standard error."""
    end_with_parent()
    # Prefect would follow a failed state, whose message says it all, with a traceback of its own engine.
    for name in ("prefect.flow_runs", "prefect.engine"):
        logging.getLogger(name).addFilter(lambda it: not (it.exc_info and it.exc_info[0] is FailedRun))
    try:
        run, job = prepare()
    except InputError as error:
        get_run_logger().error("%s", error)
        return Failed(message=str(error))
    state = _tracked(chain, run, job)
    if isinstance(run.error, InputError):
        print(run.error, file=sys.stderr)
    elif run.error:
        traceback.print_exception(run.error)
    return state


def _tracked[Job](chain: Callable[[Run, Job], State], run: Run, job: Job) -> State:
    locally = run.watch

    @contextmanager
    def watch(stage: str) -> Iterator[Observer]:
        with locally(stage) as local, PrefectObserver(stage, local) as observer:
            yield observer

    run.tracked, run.watch = True, watch
    try:
        with closing(run.claim):
            return chain(run, job)
    except Exception as error:
        return Failed(message=run.failure(error, public_account(error)))


def _await_record(state: State, last_stage: str) -> None:
    """Task runs reach the database a little after they end, and a server that stops would lose them."""
    of_flow = FlowRunFilter.model_validate({"id": {"any_": [state.state_details.flow_run_id]}})
    last = TaskRunFilter.model_validate(
        {"name": {"any_": [last_stage]}, "state": {"type": {"any_": ["COMPLETED", "FAILED"]}}}
    )
    deadline = time.monotonic() + _SETTLE_SECONDS
    with get_client(sync_client=True) as client:
        while not client.read_task_runs(flow_run_filter=of_flow, task_run_filter=last):
            if time.monotonic() > deadline:
                return
            time.sleep(0.05)
