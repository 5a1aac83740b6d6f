"""The bulk-tagging flow, for deploying to a work pool or calling from another flow."""

import shlex
from pathlib import Path
from typing import Any, Literal

from prefect import flow
from prefect.states import Completed, State

from flows.hosting.cluster import dask_cluster
from flows.hosting.tracking import deployed
from nerloom.corpus.options import ReadOptions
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
    to: Literal["parquet", "csv", "jsonl"] = "parquet",
    dask: str = "",
    replace: bool = False,
    documents: Literal["line", "paragraph", "file"] | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    gazetteers: list[str] | None = None,
    patterns: list[str] | None = None,
) -> State:
    """Tag many files into a folder of shards. Running it again redoes only what is missing.

    Args:
        model: A model folder, or a storage folder for its live model.
        files: Files, folders or globs.
        output: The folder for the shards.
        to: Their format.
        dask: The address of a Dask scheduler, or nothing to tag here.
        replace: Delete shards that the folder holds of other input.
        documents: What a document is in plain text, Markdown and HTML. By default it is recognised.
        text_column: The column or key of a table's texts.
        id_column: That of their ids.
        gazetteers: Name lists to lay over the model.
        patterns: Files of patterns to lay over it.
    """
    options = ReadOptions(documents=documents, text_column=text_column, id_column=id_column)
    inputs, lists, rules = (list(map(Path, each or ())) for each in (files, gazetteers, patterns))
    job = BulkJob(
        Path(model),
        inputs,
        Path(output).resolve(),
        to,
        options,
        replace=replace,
        gazetteers=lists,
        patterns=rules,
    )
    given = {"dask": dask, "documents": documents, "text-column": text_column, "id-column": id_column}
    resume = ["nerloom", "bulk", model, *files, "-o", output, "--to", to]
    resume += [f"--{name}={value}" for name, value in given.items() if value]
    resume += [*(f"--gazetteers={path}" for path in lists), *(f"--patterns={path}" for path in rules)]
    return deployed(chain, lambda: (bulk_run(job, dask, resume=shlex.join(resume)), job))
