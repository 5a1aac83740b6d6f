"""A trained system, as a part of a model."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from nerloom.base.arrays import Bools, Ints
from nerloom.features.table import Columns, Part, TokenTable
from nerloom.learners import learner_class
from nerloom.learners.base import Learner, Prediction
from nerloom.system.instances import InstanceMaker, Labelled, gold_then_harvest
from nerloom.system.spec import SystemSpec


class System(Part):
    kind = "system"

    def __init__(self, spec: SystemSpec, maker: InstanceMaker, learner: Learner) -> None:
        self.spec = spec
        self.maker = maker
        self.learner = learner
        self._mentions = spec.mentions
        self.columns = spec.columns
        self.needs = spec.needs

    @classmethod
    def fit(cls, spec: SystemSpec, gold: Labelled, harvest: Iterable[Labelled] = ()) -> Self:
        maker = InstanceMaker(spec)
        examples = gold_then_harvest([maker.examples(gold), *map(maker.examples, harvest)])
        learner = learner_class(spec.learner)
        return cls(spec, maker, learner.fit(examples, learner.Settings(**spec.settings), seed=spec.seed))

    def predict(self, table: TokenTable, sentences: Bools | None = None) -> Prediction:
        return self.learner.predict(self.maker.instances(table, sentences))

    def best_tags(self, table: TokenTable) -> Ints:
        return self.learner.best_tags(self.maker.instances(table))

    def compute(self, table: TokenTable, column: str) -> Columns:
        if column in self._mentions.columns:
            return self._mentions.compute(table, column)
        prediction = self.predict(table)
        return self.spec.guess_columns(prediction.tags, prediction.confidence)

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / "learner").mkdir()
        self.learner.save(folder / "learner")
        return {"spec": asdict(self.spec), "vocabulary": self.maker.vocabulary.save(folder)}

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        spec = SystemSpec.from_json(details["spec"])
        learner = learner_class(spec.learner).load(folder / "learner", spec.scheme)
        maker = InstanceMaker(spec)
        maker.vocabulary.load(folder, details["vocabulary"])
        return cls(spec, maker, learner)
