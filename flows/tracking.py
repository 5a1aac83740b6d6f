"""Shows a piece of work in Prefect: its state, logs and progress, and never a word of the corpus."""

import errno
import re
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from threading import Lock
from typing import Any
from uuid import UUID

from prefect import Task, get_client, get_run_logger
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.states import Completed, Failed, State

from nerloom.errors import InputError
from tasks.run import InputChanged, Observer

RETRY_DELAYS = [2.0, 30.0]
_PROGRESS_SECONDS = 3.0
_SETTLE_SECONDS = 10.0


class PrefectObserver(Observer):
    """Writes to the current task run, and passes everything on to `local`."""

    def __init__(self, name: str, local: Observer) -> None:
        self._name, self._local, self._logger = name, local, get_run_logger()
        self._context, self._lock = copy_context(), Lock()
        self._bar: UUID | None = None
        self._due = time.monotonic() + _PROGRESS_SECONDS

    def log(self, message: str) -> None:
        self._logger.info("%s", message)
        self._local.log(message)

    def detail(self, message: str) -> None:
        self._logger.info("%s", message)
        self._local.detail(message)

    def progress(self, fraction: float) -> None:
        self._local.progress(fraction)
        with self._lock:
            # A short stage gets no bar, and a long one is not slowed by it.
            if time.monotonic() >= self._due or (self._bar and fraction == 1):
                self._due = time.monotonic() + _PROGRESS_SECONDS
                # A server that is restarting is no reason to fail the step that reports.
                with suppress(Exception):
                    self._context.copy().run(self._draw, 100 * fraction)

    def _draw(self, percent: float) -> None:
        if self._bar:
            update_progress_artifact(self._bar, percent)
        else:
            self._bar = create_progress_artifact(percent, description=self._name)  # type: ignore[assignment]


class Tracker:
    """Runs the tasks of one flow run. The store decides what is cached, so Prefect's cache is off."""

    def __init__(self, resume: str) -> None:
        self.states: list[State] = []
        self.error: Exception | None = None
        """In full, for this machine alone."""
        self._resume = resume

    def run(self, name: str, work: Callable[[], str], *, after: list[State]) -> State:
        """`work` returns its status: built, cached or skipped."""

        def attempt(after: object) -> State:
            self.error = None
            try:
                status = work()
            except Exception as error:
                self.error = error
                message = (
                    f"{name} failed: {public_account(error)}\nTo resume, press Retry or run: {self._resume}"
                )
                get_run_logger().error("%s", message)
                return Failed(message=message)
            return Completed(name="Completed" if status == "built" else status.title())

        task = Task(
            attempt,
            name=name,
            task_run_name=name,
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=len(RETRY_DELAYS),
            retry_delay_seconds=RETRY_DELAYS,
            retry_condition_fn=lambda *_, **__: is_transient(self.error),
        )
        self.states.append(task(after, return_state=True))
        return self.states[-1]

    @contextmanager
    def recorded(self) -> Iterator[None]:
        """Task runs reach the database some time after they end, and a server that stops would lose them."""
        try:
            yield
        finally:
            EventsWorker.drain_all(timeout=_SETTLE_SECONDS)
            APILogWorker.drain_all(timeout=_SETTLE_SECONDS)
            deadline = time.monotonic() + _SETTLE_SECONDS
            while self.states and not self._is_recorded() and time.monotonic() < deadline:
                time.sleep(0.05)

    def _is_recorded(self) -> bool:
        details = self.states[-1].state_details
        this_run = FlowRunFilter(id=FlowRunFilterId(any_=[details.flow_run_id]))
        with get_client(sync_client=True) as client:
            runs = client.read_task_runs(flow_run_filter=this_run)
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
