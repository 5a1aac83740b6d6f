"""Shows a job in Prefect: a task a stage, with its state, logs and progress, and no word of the corpus."""

import errno
import re
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import Any

from prefect import Task, flow, get_client, get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.states import Completed, Failed, State

from flows.artifacts import PrefectObserver, conclude
from flows.job import Job, StageResult
from nerloom.base.errors import InputError
from tasks.run import InputChanged, Observer

RETRY_DELAYS = [2.0, 30.0]
_SETTLE_SECONDS = 10.0

Watch = Callable[[str], AbstractContextManager[Observer]]
"""Follows the named stage on this machine."""


class Tracker:
    """Runs a job's stages as tasks. The store decides what is cached, so Prefect's own cache is off."""

    def __init__(self, job: Job, resume: str, watch: Watch = lambda _: nullcontext(Observer())) -> None:
        self._job, self._resume, self._watch = job, resume, watch
        self._states: dict[str, State] = {}
        self._error: Exception | None = None

    def run_in_flow(self) -> State:
        """For a deployed flow. The whole text of an error goes only to this machine's standard error."""
        _tracker.set(self)
        with self._job:
            state = self._run_stages()
        if isinstance(self._error, InputError):
            print(self._error, file=sys.stderr)
        elif self._error:
            traceback.print_exception(self._error)
        return state

    def run_as_flow(self) -> None:
        """For a job that was set up outside any flow. A stage's error is raised here."""
        _tracker.set(self)
        run = flow(name=self._job.flow_name, persist_result=False)(_flow_body)
        try:
            state = run(return_state=True)
        finally:
            self._await_records()
        if self._error:
            raise self._error
        state.result()

    def _run_stages(self) -> State:
        for name, parents in self._job.stages.items():
            task = Task(
                _task_body,
                name=name,
                task_run_name=name,
                cache_policy=NO_CACHE,
                persist_result=False,
                retries=len(RETRY_DELAYS),
                retry_delay_seconds=RETRY_DELAYS,
                retry_condition_fn=_should_retry,
            )
            self._states[name] = task(name, [self._states[parent] for parent in parents], return_state=True)
            if not self._states[name].is_completed():
                return Failed(message=self._states[name].message)
        return conclude(self._job.report())

    def _attempt(self, stage: str) -> State:
        self._error = None
        try:
            status = self._run_stage(stage).status
        except Exception as error:
            self._error = error
            message = (
                f"{stage} failed: {public_account(error)}\nTo resume, press Retry or run: {self._resume}"
            )
            get_run_logger().error("%s", message)
            return Failed(message=message)
        return Completed(name="Completed" if status == "built" else status.title())

    def _run_stage(self, stage: str) -> StageResult:
        if result := self._job.results.get(stage):
            # A command runs its first stage while the server starts, to report a bad file at once.
            for line in (*result.reasons, *result.messages):
                get_run_logger().info("%s", line)
            return result
        with self._watch(stage) as local, PrefectObserver(stage, local) as observer:
            return self._job.run(stage, observer, tracked=True)

    def _await_records(self) -> None:
        """Task runs reach the database a little after they end, and a server that stops would lose them."""
        EventsWorker.drain_all(timeout=_SETTLE_SECONDS)
        APILogWorker.drain_all(timeout=_SETTLE_SECONDS)
        deadline = time.monotonic() + _SETTLE_SECONDS
        while self._states and not _is_recorded([*self._states.values()][-1]) and time.monotonic() < deadline:
            time.sleep(0.05)


# Prefect sends Dask's workers the function of the flow and of the task, so neither may hold the job.
_tracker: ContextVar[Tracker] = ContextVar("tracker")


def _flow_body() -> State:
    return _tracker.get()._run_stages()


def _task_body(stage: str, after: object) -> State:
    """`after` is there for the UI, which draws an arrow from each task whose result another takes."""
    return _tracker.get()._attempt(stage)


def _should_retry(*_: Any, **__: Any) -> bool:
    return is_transient(_tracker.get()._error)


def _is_recorded(state: State) -> bool:
    details = state.state_details
    assert details.flow_run_id
    with get_client(sync_client=True) as client:
        runs = client.read_task_runs(
            flow_run_filter=FlowRunFilter(id=FlowRunFilterId(any_=[details.flow_run_id]))
        )
    return any(run.id == details.task_run_id and run.state and run.state.is_final() for run in runs)


def is_transient(error: Any) -> bool:
    """A bad file, a full disk or a bug would only fail again."""
    if isinstance(error, InputChanged | ConnectionError | TimeoutError):
        return True
    return isinstance(error, OSError) and error.errno == errno.ESTALE


def public_account(error: Exception) -> str:
    """The error without corpus text, since the server may be someone else's."""
    if isinstance(error, InputError):
        return re.sub(r'".*"', '"…"', str(error), flags=re.DOTALL)
    if isinstance(error, OSError):
        return str(error)
    return f"{type(error).__name__}, at\n{''.join(traceback.format_tb(error.__traceback__)).rstrip()}"
