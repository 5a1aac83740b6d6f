"""The bulk-tagging flow, for deploying to a work pool or calling from another flow."""

import shlex
from pathlib import Path
from typing import Literal

from prefect import flow
from prefect.states import Failed, State

from flows.bulk_job import BulkJob
from flows.tracking import Tracker
from nerloom.base.errors import InputError


@flow(name=BulkJob.flow_name, persist_result=False)
def bulk_tagging(
    model: str, files: list[str], output: str, to: Literal["parquet", "jsonl"] = "parquet", dask: str = ""
) -> State:
    """Tag many files into a folder of shards. Running it again redoes only what is missing.

    Args:
        model: A model folder, or a storage folder for its live model.
        files: Files, folders or globs.
        output: The folder for the shards.
        to: Their format.
        dask: The address of a Dask scheduler, or nothing to tag here.
    """
    try:
        job = BulkJob(Path(model), files, Path(output), to=to, dask_address=dask)
    except InputError as error:
        return Failed(message=str(error))
    resume = ["nerloom", "bulk", model, *files, "-o", output, "--to", to, *(["--dask", dask] if dask else [])]
    return Tracker(job, shlex.join(resume)).run_in_flow()
