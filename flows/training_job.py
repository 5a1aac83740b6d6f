"""One run of the training chain: what to rebuild, and what became of the model."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from flows.chain import CHAIN, STAGES, Stage, stage_named, upstream_of
from flows.job import Job, Report, StageResult, Verdict, status_of
from nerloom.base.errors import InputError
from nerloom.config import Config
from storage.checkpoints import Store, TrialStore
from storage.registry import Registry, version_of
from tasks.ingest import ingest
from tasks.publish import publish, read_summary
from tasks.run import Builder, Missing, Observer, Outputs, Run


class TrainingJob(Job):
    flow_name = "nerloom-train"

    def __init__(
        self,
        config: Config,
        *,
        rerun: str | None = None,
        following: bool = False,
        started: float | None = None,
    ) -> None:
        """`rerun` names a stage to rebuild. The job stops there or, with `following`, rebuilds the rest.

        What was built after `started` counts as rebuilt.
        """
        if config.storage.exists() and not config.storage.is_dir():
            raise InputError(f"{config.storage} is a file, but storage must be a folder. Name another.")
        stages, forced = list(CHAIN), []
        if rerun and following:
            first = stage_named(rerun)
            forced = [stage for stage in CHAIN if stage is first or first in upstream_of(stage)]
        elif rerun:
            forced = [only := stage_named(rerun)]
            stages = [*upstream_of(only), only]
            _require_upstream(config, only)
        wiring = {stage.__name__: [parent.__name__ for parent in CHAIN[stage]] for stage in stages}
        super().__init__(Store(config.storage), wiring, config.dask.address)
        self.config = config
        self._since = dict.fromkeys(forced, started or time.time())
        self._made: dict[Stage, Outputs] = {}

    def report(self) -> Report | None:
        return Report(read_summary(self.outputs), self._verdict()) if "evaluate" in self.results else None

    def _verdict(self) -> Verdict | None:
        if "publish/model" not in self.outputs:
            return None
        registry, version = Registry(self.config.storage), version_of(self.outputs["publish/model"])
        record = registry.read().versions[version]
        if record.standing == "passed":
            return Verdict(version, True, f"Version {version} is live. {record.reason}")
        stays = f"Version {registry.live()} stays live."
        return Verdict(version, False, f"Version {version} was {record.standing}. {record.reason} {stays}")

    def _run_stage(self, name: str, builder: Builder) -> Outputs:
        stage = STAGES[name]
        builder.since = self._since.get(stage, 0.0)
        run = Run(config=self.config, **vars(builder))
        self._made[stage] = _ingest(run) if stage is ingest else stage(run, _inputs(stage, self._made))
        if stage is publish:
            self.claim.complete()
        return self._made[stage]


def dry_run(config: Config, stages: Iterable[Stage] = CHAIN) -> Iterator[StageResult]:
    """What a run would do. A stage that would run is known only as far as its first missing steps."""
    made: dict[Stage, Outputs] = {}
    for stage in stages:
        if awaited := [parent.__name__ for parent in CHAIN[stage] if parent not in made]:
            yield StageResult(stage.__name__, "waiting", reasons=[f"for {' and '.join(awaited)}"])
            continue
        run = Run(config=config, store=Store(config.storage, read_only=True))
        try:
            made[stage] = stage(run, _inputs(stage, made))
        except Missing as missing:
            yield StageResult(stage.__name__, "would run", reasons=missing.reasons)
        else:
            yield StageResult(stage.__name__, status_of(run, made[stage]))


def _require_upstream(config: Config, stage: Stage) -> None:
    for result in dry_run(config, upstream_of(stage)):
        if result.status == "would run":
            raise InputError(
                f"{stage.__name__} cannot run alone, since {result.name} is not up to date "
                f"({result.reasons[0]}). Run the whole chain, or use --from {stage.__name__}."
            )


def _inputs(stage: Stage, made: dict[Stage, Outputs]) -> Outputs:
    return {name: output for earlier in upstream_of(stage) for name, output in made[earlier].items()}


def _ingest(run: Run) -> Outputs:
    """All or nothing, so that a bad file leaves the store as it was."""
    with TemporaryDirectory(prefix="nerloom-ingest-") as folder:
        trial = replace(run, store=TrialStore(Path(folder), base=run.store), claim=None, cluster=None)
        ingest(trial, {})
        for entry in trial.store.entries():
            run.store.adopt(entry)
    # Now every step is a hit, and all has been said.
    return ingest(replace(run, observer=Observer(), messages=[]), {})
