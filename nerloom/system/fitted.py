"""A trained system, as a part of a model."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from nerloom.base.arrays import Bools, Ints, Keys
from nerloom.base.errors import InputError
from nerloom.features.table import Columns, Part, TokenTable
from nerloom.learners import learner_class
from nerloom.learners.base import Learner, Prediction
from nerloom.learners.layers import Layers, layer_folder
from nerloom.system.instances import InstanceMaker, gold_then_harvest
from nerloom.system.labelled import Labelled
from nerloom.system.spec import SystemSpec


class System(Part):
    kind = "system"

    def __init__(self, spec: SystemSpec, maker: InstanceMaker, learners: Sequence[Learner]) -> None:
        """A learner for each layer."""
        self.spec = spec
        self.maker = maker
        self.learner = Layers(learners) if learners[1:] else learners[0]
        self._mentions = spec.mentions
        self.columns = spec.columns
        self.needs = spec.needs

    @classmethod
    def fit(cls, spec: SystemSpec, gold: Labelled, harvest: Iterable[Labelled] = ()) -> Self:
        maker, kind = InstanceMaker(spec), learner_class(spec.learner)
        layers = gold_then_harvest([maker.layers(gold), *map(maker.layers, harvest)])
        if not kind.learns_unknown_tags:
            layers = [examples.known() for examples in layers]
            if gold.open_labels is not None and layers[0].tags.all():
                raise InputError(
                    f"The {spec.learner} learner needs some text in which every label is completely marked, "
                    "and there is none. Add some, or use the recipe `fast`."
                )
        settings = kind.Settings(**spec.settings)
        learners = [
            kind.fit(examples, kind.wary(settings) if layer else settings, seed=spec.seed + layer)
            for layer, examples in enumerate(layers)
        ]
        return cls(spec, maker, learners)

    def predict(self, table: TokenTable, sentences: Bools | None = None) -> Prediction:
        return self.learner.predict(self.maker.instances(table, sentences))

    def best_tags(self, table: TokenTable) -> Ints:
        return self.learner.best_tags(self.maker.instances(table))

    def compute(self, table: TokenTable, column: str) -> Columns:
        if column in self._mentions.columns:
            return self._mentions.compute(table, column)
        return self.guesses(table)

    def guesses(self, table: TokenTable, sentences: Bools | None = None) -> dict[str, Keys]:
        prediction = self.predict(table, sentences)
        return self.spec.guess_columns(
            prediction.tags, prediction.confidence, *(each.tags for each in prediction.inner[:1])
        )

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / "learner").mkdir()
        self.learner.save(folder / "learner")
        return {"spec": asdict(self.spec), "vocabulary": self.maker.vocabulary.save(folder)}

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        spec = SystemSpec.from_json(details["spec"])
        folders = (layer_folder(folder / "learner", layer) for layer in range(spec.nesting.layers))
        learners = [learner_class(spec.learner).load(each, spec.scheme) for each in folders]
        maker = InstanceMaker(spec)
        maker.vocabulary.load(folder, details["vocabulary"])
        return cls(spec, maker, learners)
