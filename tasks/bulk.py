"""The stages of bulk tagging. Its checkpoints lie in the output folder, so the same command resumes it."""

import os
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

import nerloom
from nerloom.base.errors import InputError, did_you_mean
from nerloom.corpus.files import find_files
from nerloom.corpus.options import ReadOptions
from nerloom.model.folder import find_model
from storage.checkpoints import Checkpoint, InputFile, Store
from storage.claims import previous_manifest, prune
from storage.files import file_digest
from storage.registry import version_of
from storage.steps import Step
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.bulk import (
    COLUMNS,
    DOCUMENTS_SUFFIX,
    ROWS_SUFFIX,
    copy_model,
    cut_shards,
    read_rules,
    tag_shard,
)

SHARD_FORMATS = ("parquet", "csv", "jsonl")
STORE = ".nerloom-bulk"


@dataclass(frozen=True)
class BulkJob:
    model: Path
    inputs: list[Path]
    output: Path
    to: str = "parquet"
    options: ReadOptions = field(default_factory=ReadOptions)
    shard_characters: int = 1_000_000
    replace: bool = False
    """Whether the shards of other input may be deleted."""
    gazetteers: list[Path] = field(default_factory=list)
    patterns: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Split:
    job: BulkJob
    model: Checkpoint
    rules: Checkpoint | None
    text: Checkpoint


@dataclass(frozen=True)
class Tagged:
    shards: dict[Path, Checkpoint]
    """By where each belongs in the output folder."""


@task
def split(run: Run, job: BulkJob) -> Split:
    output = job.output
    if job.to not in SHARD_FORMATS:
        raise InputError(f'"{job.to}" is not a format for shards. {did_you_mean(job.to, SHARD_FORMATS)}')
    if output.exists() and not (output / STORE).is_dir() and (output.is_file() or any(output.iterdir())):
        raise InputError(f"{output} already holds other data. Name a new or empty folder for the shards.")
    # Loaded once here, so that a damaged model is reported before any work is done.
    nerloom.load(folder := find_model(job.model).absolute())
    # The output folder may lie inside a folder of input.
    found = find_files(job.inputs, readmes=True)
    paths = [path for path in found if not path.resolve().is_relative_to(output.resolve())]
    if not (files := [InputFile(path.absolute()) for path in paths]):
        raise InputError(f"All the input lies in {output}. Name another folder for the shards.")
    if not job.replace and any(output.glob("part-*")) and (lost := _lost_input(run.store, files)):
        raise InputError(
            f"{output} holds the shards of {lost}, which is not in this input as it was. "
            "Name another folder, or delete those shards with --replace."
        )
    lists, patterns = (
        [InputFile(path.absolute()) for path in find_files(each)] for each in (job.gazetteers, job.patterns)
    )
    run.keep_as_private_as([*files, *lists, *patterns])
    model = run.step(Step("model", copy_model, model=Checkpoint(folder, version_of(folder), "the model")))
    rules, options = None, replace(job.options, readmes=True)
    if lists or patterns:
        rules = run.step(
            Step(
                "rules",
                read_rules,
                model=model,
                gazetteers=lists,
                patterns=patterns,
                encoding=options.encoding,
            )
        )
    how = {"options": options, "characters": job.shard_characters, "as_table": job.to != "jsonl"}
    return Split(job, model, rules, run.step(Step("split", cut_shards, files=files, **how)))


@task
def tag(run: Run, cut: Split) -> Tagged:
    def step(name: str) -> Step:
        inputs = {"model": cut.model, "rules": cut.rules, "shard": cut.text.file(name + DOCUMENTS_SUFFIX)}
        if COLUMNS in cut.text.digests:
            inputs |= {"rows": cut.text.file(name + ROWS_SUFFIX), "columns": cut.text.file(COLUMNS)}
        return Step(f"tag/{name}", tag_shard, to=cut.job.to, **inputs)

    steps = (step(Path(name).stem) for name in cut.text.digests if name.endswith(DOCUMENTS_SUFFIX))
    shards = [tagged.file(*tagged.digests) for tagged in run.steps(steps, spread=True)]
    return Tagged({cut.job.output / shard.path.name: shard for shard in shards})


@task
def gather(run: Run, tagged: Tagged) -> list[Path]:
    """Leave in the output folder this run's shards, and none of an earlier one."""
    output, wanted = run.store.root.parent, tagged.shards
    with run.store.lock(output / "gather"):
        present = {path for to in SHARD_FORMATS for path in output.glob(f"part-{'[0-9]' * 6}.{to}")}
        right = {path for path in present & wanted.keys() if path.samefile(wanted[path].path)}
        if present != right or right != wanted.keys():
            run.will_change([f"{len(wanted) - len(right)} of {len(wanted)} shards are not in place"])
        for path in present - right:
            path.unlink()
        for path in wanted.keys() - right:
            _place(wanted[path].path, path)
        run.claim.complete()
        prune(run.store)
    run.stage.checkpoints += wanted.values()
    return list(wanted)


def _lost_input(store: Store, files: list[InputFile]) -> str | None:
    """A file of the last job that is neither among these nor the beginning of one."""
    earlier, digests = previous_manifest(store, "split"), {file.digest() for file in files}
    for name, digest, *size in earlier.ingredients["file"].values() if earlier else ():
        namesakes = (file.path for file in files if file.path.name == name)
        if digest not in digests and not any(file_digest(path, *size) == digest for path in namesakes):
            return name
    return None if earlier else "an earlier job"


def _place(shard: Path, target: Path) -> None:
    """A hard link takes no space, but not every file system has them."""
    try:
        os.link(shard, target)
    except OSError:
        shutil.copy(shard, draft := target.with_name(f".{target.name}"))
        draft.replace(target)
