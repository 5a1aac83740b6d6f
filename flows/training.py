"""The training flow: the chain, with a Prefect task for each stage."""

import shlex
import sys
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from prefect import flow, get_run_logger
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.context import FlowRunContext
from prefect.states import Completed, Failed, State
from pydantic import Field

from flows.chain import CHAIN, STAGES, Stage
from flows.job import Job
from flows.tracking import PrefectObserver, Tracker
from nerloom.config import load_config
from nerloom.errors import InputError
from tasks.publish import read_summary
from tasks.run import Observer

FLOW_NAME = "nerloom-train"
NO_STAGE = "none"

Watch = Callable[[str], AbstractContextManager[Observer]]
"""Follows the named stage on this machine."""


def run_chain(job: Job, tracker: Tracker, watch: Watch) -> State:
    states: dict[Stage, State] = {}
    for stage in job.stages:
        after = [states[parent] for parent in CHAIN[stage]]
        states[stage] = tracker.run(stage.__name__, lambda: _run_stage(job, stage, watch), after=after)  # noqa: B023
        if states[stage].is_failed():
            return Failed(message=states[stage].message)
    return _conclude(job)


@flow(name=FLOW_NAME, persist_result=False)
def training(
    config: Annotated[str, Field(title="Config file")],
    rerun: Annotated[
        str, Field(title="Rerun this stage", json_schema_extra={"enum": [NO_STAGE, *STAGES]})
    ] = NO_STAGE,
    following: Annotated[bool, Field(title="And all that follows it")] = False,
) -> State:
    """Train, evaluate and publish a recogniser, redoing only what has changed.

    Args:
        config: Read afresh by each run, as is the data that it names.
        rerun: Rebuild this stage even if it is cached, and stop there.
        following: Rebuild the later stages too, in place of stopping.
    """
    context = FlowRunContext.get()
    # Retry keeps the start time, so what a forced run has already rebuilt is not rebuilt again.
    start = context and context.flow_run and context.flow_run.start_time
    try:
        job = Job(
            load_config(Path(config), {}),
            rerun=None if rerun == NO_STAGE else rerun,
            following=following,
            started=start.timestamp() if start else None,
        )
    except InputError as error:
        return Failed(message=str(error))
    tracker = Tracker(resume=f"nerloom run {shlex.quote(config)}")
    with job:
        state = run_chain(job, tracker, lambda _: nullcontext(Observer()))
    if isinstance(tracker.error, InputError):
        print(tracker.error, file=sys.stderr)
    elif tracker.error:
        traceback.print_exception(tracker.error)
    return state


def run_tracked(job: Job, watch: Watch, resume: str) -> None:
    """The same flow for a job that was set up in this process. A stage's error is raised here."""
    tracker = Tracker(resume)
    with tracker.recorded():
        state = flow(lambda: run_chain(job, tracker, watch), name=FLOW_NAME, persist_result=False)(
            return_state=True
        )
    if tracker.error:
        raise tracker.error
    state.result()


def _run_stage(job: Job, stage: Stage, watch: Watch) -> str:
    if result := job.results.get(stage):
        # The command ingests while the server starts, so that a bad file is reported at once.
        for line in (*result.reasons, *result.messages):
            get_run_logger().info("%s", line)
        return result.status
    with watch(stage.__name__) as local:
        return job.run(stage, PrefectObserver(stage.__name__, local), tracked=True).status


def _conclude(job: Job) -> State:
    if "evaluate/summary" in job.outputs:
        summary = read_summary(job.outputs)
        rows = [_row(system, summary["selected"]) for system in summary["systems"]]
        create_table_artifact(
            rows, key="nerloom-scores", description="Entity scores of each system, in percent"
        )
    if not (verdict := job.verdict()):
        return Completed()
    create_markdown_artifact(verdict.text, key="nerloom-verdict", description="What became of the model")
    if verdict.is_live:
        get_run_logger().info("%s", verdict.text)
        return Completed(message=verdict.text)
    get_run_logger().warning("%s", verdict.text)
    return Completed(name="HeldBack", message=verdict.text)


def _row(system: dict[str, Any], selected: str) -> dict[str, Any]:
    scores = {
        f"{split} {measure}": round(100 * system[split][measure], 2)
        for split in ("dev", "test")
        for measure in ("precision", "recall", "f1")
        if system[split]
    }
    return {"system": system["name"], **scores, "selected": "yes" if system["name"] == selected else ""}
