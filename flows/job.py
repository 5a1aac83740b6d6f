"""One run of the chain, apart from Prefect: what to rebuild, and what came of each stage."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

from flows.chain import CHAIN, Stage, stage_named, upstream_of
from flows.cluster import dask_cluster
from nerloom.config import Config
from nerloom.errors import InputError
from storage.checkpoints import Store, TrialStore
from storage.claims import Claim
from storage.registry import Registry, version_of
from tasks.ingest import ingest
from tasks.run import Missing, Observer, Outputs, Run


@dataclass(frozen=True)
class StageResult:
    name: str
    status: Literal["built", "cached", "skipped", "would run", "waiting"]
    seconds: float = 0.0
    reasons: list[str] = field(default_factory=list)
    """Why it was built or would run, or for what it is waiting."""
    messages: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    """What the registry made of a run's model."""

    version: str
    is_live: bool
    text: str


class Job:
    """With `rerun`, that stage is rebuilt; then the job stops, or with `following` rebuilds all after it."""

    def __init__(
        self,
        config: Config,
        *,
        rerun: str | None = None,
        following: bool = False,
        started: float | None = None,
    ) -> None:
        self.config, self.store = config, Store(config.storage)
        self.stages = list(CHAIN)
        self.results: dict[Stage, StageResult] = {}
        self.outputs: Outputs = {}
        self.current: Stage | None = None
        self._made: dict[Stage, Outputs] = {}
        self._claim = Claim(self.store)
        self._started = started or time.time()
        self._forced: list[Stage] = []
        if config.storage.exists() and not config.storage.is_dir():
            raise InputError(f"{config.storage} is a file, but storage must be a folder. Name another.")
        if rerun and following:
            first = stage_named(rerun)
            self._forced = [stage for stage in CHAIN if stage is first or first in upstream_of(stage)]
        elif rerun:
            self._forced = [only := stage_named(rerun)]
            self.stages = [*upstream_of(only), only]
            _require_cached(config, upstream_of(only), rerun)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._claim.release()

    def run(self, stage: Stage, observer: Observer, *, tracked: bool = False) -> StageResult:
        self.current, start = stage, time.perf_counter()
        since = self._started if stage in self._forced else 0.0
        run = Run(config=self.config, store=self.store, observer=observer, claim=self._claim, since=since)
        with ExitStack() as resources:
            if address := self.config.dask.address:
                run.cluster = resources.enter_context(dask_cluster(address, tracked=tracked))
            outputs = _ingest(run) if stage is ingest else stage(run, _inputs(stage, self._made))
        status, seconds = _status(run, outputs), time.perf_counter() - start
        self.results[stage] = StageResult(stage.__name__, status, seconds, run.reasons, run.messages)
        self._made[stage] = outputs
        self.outputs |= outputs
        if len(self.results) == len(CHAIN):
            self._claim.complete()
        self.current = None
        return self.results[stage]

    def verdict(self) -> Verdict | None:
        if "publish/model" not in self.outputs:
            return None
        registry, version = Registry(self.config.storage), version_of(self.outputs["publish/model"].digest)
        record = registry.read().versions[version]
        if record.standing == "passed":
            return Verdict(version, True, f"Version {version} is live. {record.reason}")
        stays = f"Version {registry.live()} stays live."
        return Verdict(version, False, f"Version {version} was {record.standing}. {record.reason} {stays}")


def dry_run(config: Config, stages: list[Stage] | None = None) -> Iterator[StageResult]:
    """What a run would do. A stage that would run is known only as far as its first missing steps."""
    made: dict[Stage, Outputs] = {}
    for stage in CHAIN if stages is None else stages:
        if awaited := [parent.__name__ for parent in CHAIN[stage] if parent not in made]:
            yield StageResult(stage.__name__, "waiting", reasons=[f"for {' and '.join(awaited)}"])
            continue
        run = Run(config=config, store=Store(config.storage, read_only=True))
        try:
            made[stage] = stage(run, _inputs(stage, made))
        except Missing as missing:
            yield StageResult(stage.__name__, "would run", reasons=missing.reasons)
        else:
            yield StageResult(stage.__name__, _status(run, made[stage]))


def _require_cached(config: Config, stages: list[Stage], wanted: str) -> None:
    for result in dry_run(config, stages):
        if result.status == "would run":
            raise InputError(
                f"{wanted} cannot run alone, since {result.name} is not up to date ({result.reasons[0]}). "
                f"Run the whole chain, or use --from {wanted}."
            )


def _inputs(stage: Stage, made: dict[Stage, Outputs]) -> Outputs:
    return {name: output for earlier in upstream_of(stage) for name, output in made[earlier].items()}


def _status(run: Run, outputs: Outputs) -> Literal["built", "cached", "skipped"]:
    return "skipped" if not outputs else "built" if run.reasons else "cached"


def _ingest(run: Run) -> Outputs:
    """All or nothing, so that a bad file leaves the store as it was."""
    root = run.store.root
    with TemporaryDirectory(prefix="nerloom-ingest-", dir=root if root.is_dir() else None) as folder:
        trial = replace(run, store=TrialStore(Path(folder), base=run.store), claim=None, cluster=None)
        ingest(trial, {})
        for entry in trial.store.entries():
            run.store.adopt(entry)
    # Now every step is a hit, and all has been said.
    return ingest(replace(run, observer=Observer(), messages=[]), {})
