"""The bulk-tagging flow, for deploying to a work pool or calling from another flow."""

import shlex
from pathlib import Path
from typing import Any, Literal

from prefect import flow
from prefect.states import Completed, State

from flows.hosting.cluster import dask_cluster
from flows.hosting.tracking import deployed
from storage.checkpoints import Store
from tasks.bulk import STORE, BulkJob, gather, split, tag
from tasks.running.run import Run


def chain(run: Run, job: BulkJob) -> State:
    shards = split(run, job)
    tagged = tag(run, shards)
    gather(run, tagged)
    return Completed()


def bulk_run(job: BulkJob, dask: str | None, **how: Any) -> Run:
    return Run(Store(job.output / STORE), cluster=dask_cluster(dask, job.output / STORE), **how)


@flow(name="nerloom-bulk", persist_result=False)
def bulk_tagging(
    model: str,
    files: list[str],
    output: str,
    to: Literal["parquet", "jsonl"] = "parquet",
    dask: str = "",
    replace: bool = False,
) -> State:
    """Tag many files into a folder of shards. Running it again redoes only what is missing.

    Args:
        model: A model folder, or a storage folder for its live model.
        files: Files, folders or globs.
        output: The folder for the shards.
        to: Their format.
        dask: The address of a Dask scheduler, or nothing to tag here.
        replace: Delete shards that the folder holds of other input.
    """
    job = BulkJob(Path(model), list(map(Path, files)), Path(output).resolve(), to, replace=replace)
    resume = ["nerloom", "bulk", model, *files, "-o", output, "--to", to, *(["--dask", dask] if dask else [])]
    return deployed(chain, lambda: (bulk_run(job, dask, resume=shlex.join(resume)), job))
