"""Prefect's `@task`, with what all our stages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, cast

from prefect import Task, get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed, Failed, State
from prefect.utilities.annotations import opaque

from nerloom.base.privacy import public_account
from tasks.running.failures import is_transient
from tasks.running.run import Run

RETRY_DELAYS = [2.0, 30.0]


def task[**Inputs, Result](
    function: Callable[Concatenate[Run, Inputs], Result],
) -> Callable[Concatenate[Run, Inputs], Result]:
    """Declare a stage. The store decides what is cached, so Prefect's own cache is off."""
    stage = Stage(
        _with_states(function),
        task_run_name=function.__name__,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_DELAYS),
        retry_delay_seconds=RETRY_DELAYS,
        retry_condition_fn=lambda task, task_run, state: state.data is True,
    )
    return cast(Any, stage)


class Stage(Task):
    """A task that also runs where there is no flow, so that one wiring serves every kind of run."""

    def __call__(self, run: Run, *inputs: Any) -> Any:  # type: ignore[override]
        if not run.reaches(self.name, inputs):
            return run.result_of(self.name)
        if not run.tracked:
            run.perform(cast(Any, self.fn).__wrapped__, inputs)
            return run.result_of(self.name)
        # A result holds earlier ones. Opaque, it draws one arrow in the UI and not one for each of those.
        state: Any = super().__call__(*map(opaque, (run, *inputs)), return_state=True)
        if not state.is_completed():
            raise run.error or RuntimeError(f"Prefect could not run {self.name}.")
        return run.result_of(self.name)


def _with_states(function: Callable[..., Any]) -> Callable[..., State]:
    """Ends as Completed, Cached or Skipped, or as Failed with whether another try may help."""

    @wraps(function)
    def attempt(run: Run, *inputs: Any, **named: Any) -> State:
        try:
            stage = run.perform(function, [*inputs, *named.values()])
        except Exception as error:
            get_run_logger().error("%s", message := run.failure(error, public_account(error)))
            return Failed(message=message, data=is_transient(error))
        return Completed(
            name="Completed" if stage.status == "built" else stage.status.title(), data=stage.result
        )

    return attempt
