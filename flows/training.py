"""The training flow."""

import shlex
import time
from pathlib import Path
from typing import Annotated, Any

from prefect import flow
from prefect.context import FlowRunContext
from prefect.states import State
from pydantic import Field

from flows.hosting.artifacts import conclude
from flows.hosting.cluster import dask_cluster
from flows.hosting.tracking import deployed
from nerloom.base.errors import InputError, did_you_mean
from nerloom.config import Config, load_config
from storage.checkpoints import Store
from storage.layout import check_store
from tasks.embed import embed
from tasks.evaluate import evaluate
from tasks.featurize import featurize
from tasks.gazetteer import gazetteer
from tasks.harvest import harvest
from tasks.ingest import ingest
from tasks.publish import publish
from tasks.retrain import retrain
from tasks.running.run import Run
from tasks.segment import segment
from tasks.stack import stack
from tasks.train import train
from tasks.tune import tune

_TASKS = ingest, segment, gazetteer, embed, featurize, tune, train, stack, harvest, retrain, evaluate, publish
STAGES = [each.__name__ for each in _TASKS]
NO_STAGE = "none"
_DESCRIPTION = "Train, evaluate and publish a recogniser, redoing only what has changed."
StageMenu = Annotated[str, Field(json_schema_extra={"enum": [NO_STAGE, *STAGES]})]


def chain(run: Run, config: Config) -> State:
    """The one wiring: for a deployed flow, for `nerloom run` with or without tracking, and for `status`."""
    corpus = ingest(run, config)
    tokens = segment(run, corpus)
    names = gazetteer(run, tokens)
    vectors = embed(run, tokens)
    features = featurize(run, tokens, names, vectors)
    tuned = tune(run, features)
    first_stage = train(run, tuned)
    second_stage = stack(run, first_stage)
    harvested = harvest(run, second_stage)
    systems = retrain(run, harvested)
    evaluated = evaluate(run, systems, harvested)
    verdict = publish(run, evaluated)
    return conclude(run, evaluated, verdict)


def training_run(config: Config, *, dry: bool = False, **how: Any) -> Run:
    """A dry run writes nothing, and follows each stage only as far as the first step that it lacks."""
    if (stage := how.get("rebuild")) and stage not in STAGES:
        raise InputError(f'There is no stage "{stage}". {did_you_mean(stage, STAGES)}')
    check_store(config.storage)
    cluster = None if dry else dask_cluster(config.dask.address, config.storage)
    return Run(Store(config.storage, read_only=dry), cluster=cluster, **how)


@flow(name="nerloom-train", description=_DESCRIPTION, persist_result=False)
def training(
    config: str, rerun_this_stage: StageMenu = NO_STAGE, and_all_that_follows: bool = False
) -> State:
    """The form shows what is said here of each argument.

    Args:
        config: Read afresh by each run, as is the data that it names.
        rerun_this_stage: Rebuild this stage even if it is cached, and stop there.
        and_all_that_follows: Go on, and rebuild the later stages too.
    """

    # Retry keeps the start time, so what a forced run has already rebuilt is not rebuilt again.
    start = (context := FlowRunContext.get()) and context.flow_run and context.flow_run.start_time

    def prepare() -> tuple[Run, Config]:
        return training_run(
            settings := load_config(Path(config)),
            rebuild=None if rerun_this_stage == NO_STAGE else rerun_this_stage,
            following=and_all_that_follows,
            started=start.timestamp() if start else time.time(),
            resume=shlex.join(["nerloom", "run", config]),
        ), settings

    return deployed(chain, prepare)
