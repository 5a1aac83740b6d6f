"""One run of bulk tagging. Its checkpoints lie in the output folder, so the same command resumes it."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import nerloom
from flows.job import Job
from nerloom.base.errors import InputError, did_you_mean
from nerloom.corpus.files import find_files
from nerloom.corpus.options import ReadOptions
from nerloom.model.folder import find_model
from storage.checkpoints import Checkpoint, InputFile, Store
from storage.claims import prune
from tasks.bulk import copy_model, split, tag_shard
from tasks.run import Builder, Outputs, Step

SHARD_FORMATS = ("parquet", "jsonl")
SHARD_CHARACTERS = 1_000_000
_STORE = ".nerloom-bulk"


class BulkJob(Job):
    flow_name = "nerloom-bulk"

    def __init__(
        self,
        model: Path,
        inputs: Sequence[str | Path],
        output: Path,
        *,
        to: str = "parquet",
        options: ReadOptions | None = None,
        shard_characters: int = SHARD_CHARACTERS,
        dask_address: str | None = None,
    ) -> None:
        self.output = output.resolve()
        if to not in SHARD_FORMATS:
            raise InputError(f'"{to}" is not a format for shards. {did_you_mean(to, SHARD_FORMATS)}')
        if output.exists() and not (output / _STORE).is_dir() and (output.is_file() or any(output.iterdir())):
            raise InputError(f"{output} already holds other data. Name a new or empty folder for the shards.")
        stages = {"split": [], "tag": ["split"], "gather": ["tag"]}
        super().__init__(Store(self.output / _STORE), stages, dask_address)
        self._model, self._files = _model_at(model), self._input_files(inputs)
        self._to, self._options, self._characters = to, options or ReadOptions(), shard_characters
        self.shards: list[Checkpoint] = []

    def _run_stage(self, name: str, builder: Builder) -> Outputs:
        return {"split": self._split, "tag": self._tag, "gather": self._gather}[name](builder)

    def _split(self, builder: Builder) -> Outputs:
        text = Step("split", split, files=self._files, options=self._options, characters=self._characters)
        model = Step("model", copy_model, model=self._model)
        return {step.name: builder.step(step) for step in (model, text)}

    def _tag(self, builder: Builder) -> Outputs:
        text, model = self.outputs["split"], self.outputs["model"]
        steps = [
            Step(f"tag/{Path(name).stem}", tag_shard, model=model, shard=text.part(name), to=self._to)
            for name in text.parts
        ]
        self.shards = [tagged.part(*tagged.parts) for tagged in builder.steps(steps, spread=True)]
        return {shard.path.name: shard for shard in self.shards}

    def _gather(self, builder: Builder) -> Outputs:
        """Leave in the output folder this run's shards, and none of an earlier one."""
        wanted = {self.output / shard.path.name: shard for shard in self.shards}
        with self.store.lock(self.output / "gather"):
            present = {path for to in SHARD_FORMATS for path in self.output.glob(f"part-{'[0-9]' * 6}.{to}")}
            right = {path for path in present & wanted.keys() if path.samefile(wanted[path].path)}
            if present != right or right != wanted.keys():
                builder.will_change([f"{len(wanted) - len(right)} of {len(wanted)} shards are not in place"])
            for path in present - right:
                path.unlink()
            for path in wanted.keys() - right:
                _place(wanted[path].path, path)
            self.claim.complete()
            prune(self.store)
        return {path.name: shard for path, shard in wanted.items()}

    def _input_files(self, inputs: Sequence[str | Path]) -> list[InputFile]:
        # The output folder may lie inside a folder of input.
        paths = [path for path in find_files(inputs) if not path.resolve().is_relative_to(self.output)]
        if not paths:
            raise InputError(f"All the input lies in {self.output}. Name another folder for the shards.")
        return [InputFile(path.absolute()) for path in paths]


def _model_at(path: Path) -> Checkpoint:
    """Loaded once here, so that a damaged model is reported before any work is done."""
    nerloom.load(folder := find_model(path))
    return Checkpoint.of_folder(folder.absolute())


def _place(shard: Path, target: Path) -> None:
    """A hard link takes no space, but not every file system has them."""
    try:
        os.link(shard, target)
    except OSError:
        shutil.copyfile(shard, draft := target.with_name(f".{target.name}"))
        draft.replace(target)
