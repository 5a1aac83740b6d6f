"""The training flow: the chain of flows/chain.py, behind the form that the UI shows."""

import shlex
from pathlib import Path
from typing import Annotated

from prefect import flow, get_run_logger
from prefect.context import FlowRunContext
from prefect.states import Failed, State
from pydantic import Field

from flows.chain import STAGES
from flows.tracking import Tracker
from flows.training_job import TrainingJob
from nerloom.base.errors import InputError
from nerloom.config import load_config

NO_STAGE = "none"
_DESCRIPTION = "Train, evaluate and publish a recogniser, redoing only what has changed."

StageMenu = Annotated[str, Field(json_schema_extra={"enum": [NO_STAGE, *STAGES]})]


@flow(name=TrainingJob.flow_name, description=_DESCRIPTION, persist_result=False)
def training(
    config: str,
    rerun_this_stage: StageMenu = NO_STAGE,
    and_all_that_follows: bool = False,
) -> State:
    """The form shows what is said here of each argument.

    Args:
        config: Read afresh by each run, as is the data that it names.
        rerun_this_stage: Rebuild this stage even if it is cached, and stop there.
        and_all_that_follows: Go on, and rebuild the later stages too.
    """
    context = FlowRunContext.get()
    # Retry keeps the start time, so what a forced run has already rebuilt is not rebuilt again.
    start = context.flow_run.start_time if context and context.flow_run else None
    try:
        job = TrainingJob(
            load_config(Path(config)),
            rerun=None if rerun_this_stage == NO_STAGE else rerun_this_stage,
            following=and_all_that_follows,
            started=start.timestamp() if start else None,
        )
    except InputError as error:
        get_run_logger().error("%s", error)
        return Failed(message=str(error))
    return Tracker(job, resume=shlex.join(["nerloom", "run", config])).run_in_flow()
