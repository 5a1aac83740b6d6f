"""What a training run came to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from storage.checkpoints import Checkpoint
from storage.registry import Registry
from tasks.publish import Verdict
from tasks.running.run import Run
from tasks.running.watching import StageRecord


@dataclass(frozen=True)
class Outcome:
    """Of a run that stopped before `evaluate`, only `live` and `stages` say anything."""

    storage: Path
    model: Path | None
    live: Path | None
    report: Path | None
    selected: str | None
    stages: list[StageRecord]
    systems: list[dict[str, Any]]
    notes: list[str]
    verdict: Verdict | None

    @classmethod
    def of(cls, run: Run) -> Self:
        registry, evaluated, verdict = Registry(run.store.root), *map(run.result_of, ("evaluate", "publish"))
        live = registry.folder(name) if (name := registry.live()) else None
        stages = list(run.stages.values())
        if not evaluated:
            return cls(registry.root, None, live, None, None, stages, [], [], None)
        model = registry.folder(verdict.version) if verdict else evaluated.model.path
        report = verdict.report if verdict else evaluated.report.path
        found = evaluated.selected, stages, evaluated.systems, evaluated.notes
        return cls(registry.root, model, live, report, *found, verdict or None)

    def stage(self, name: str) -> StageRecord:
        return next(stage for stage in self.stages if stage.name == name)

    def checkpoint(self, step: str) -> Checkpoint:
        """What a step built, such as `train/crf`."""
        return {each.step: each for stage in self.stages for each in stage.checkpoints}[step]

    def to_json(self) -> dict[str, Any]:
        paths = {name: (path := getattr(self, name)) and str(path) for name in ("model", "live", "report")}
        stages = [
            {"name": it.name, "status": it.status, "seconds": round(it.seconds, 3)} for it in self.stages
        ]
        return paths | {"selected": self.selected, "stages": stages, "systems": self.systems}
