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
from nerloom.config import load_config
from nerloom.errors import InputError

NO_STAGE = "none"

StageMenu = Annotated[str, Field(title="Rerun this stage", json_schema_extra={"enum": [NO_STAGE, *STAGES]})]


@flow(name=TrainingJob.flow_name, persist_result=False)
def training(
    config: Annotated[str, Field(title="Config file")],
    rerun: StageMenu = NO_STAGE,
    following: Annotated[bool, Field(title="And all that follows it")] = False,
) -> State:
    """Train, evaluate and publish a recogniser, redoing only what has changed.

    Args:
        config: Read afresh by each run, as is the data that it names.
        rerun: Rebuild this stage even if it is cached, and stop there.
        following: Go on, and rebuild the later stages too.
    """
    context = FlowRunContext.get()
    # Retry keeps the start time, so what a forced run has already rebuilt is not rebuilt again.
    start = context.flow_run.start_time if context and context.flow_run else None
    try:
        job = TrainingJob(
            load_config(Path(config)),
            rerun=None if rerun == NO_STAGE else rerun,
            following=following,
            started=start.timestamp() if start else None,
        )
    except InputError as error:
        get_run_logger().error("%s", error)
        return Failed(message=str(error))
    return Tracker(job, resume=shlex.join(["nerloom", "run", config])).run_in_flow()
