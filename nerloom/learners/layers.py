"""Nested entities, as a flat learner for each layer. They all read the same instances."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Ints
from nerloom.learners.base import Instances, Learner, Prediction
from nerloom.learners.evidence import Case, Claim, Narrator


def layer_folder(folder: Path, layer: int) -> Path:
    return folder / f"layer-{layer + 1}" if layer else folder


class Layers:
    """Does for several learners what a `Learner` does for itself. The first finds the outermost entities."""

    def __init__(self, learners: Sequence[Learner]) -> None:
        self._learners = learners

    def predict(self, instances: Instances) -> Prediction:
        outer, *inner = (learner.predict(instances) for learner in self._learners)
        return replace(outer, inner=tuple(inner))

    def best_tags(self, instances: Instances) -> Ints:
        return self._learners[0].best_tags(instances)

    def assess(self, instances: Instances) -> dict[str, NDArray[Any]]:
        """The first layer's measures, with the other layers' tags. A token is as sure as in any layer."""
        outer, *inner = (learner.assess(instances) for learner in self._learners)
        confidence = np.min([each["confidence"] for each in (outer, *inner)], axis=0)
        tags = {f"tag{number}": each["tag"] for number, each in enumerate(inner, 2)}
        return outer | tags | {"confidence": confidence}

    def cases(self, sentence: Instances, narrator: Narrator) -> Callable[[Claim], Case]:
        """From the first layer that finds the entity, or else the one that comes nearest to it."""
        cases = [learner.cases(sentence, narrator) for learner in self._learners]
        found = [set(map(Claim._make, each.predict(sentence).spans.tolist())) for each in self._learners]

        def case(claim: Claim) -> Case:
            finders = [layer for layer, own in enumerate(found) if claim in own]
            answers = {layer: cases[layer](claim) for layer in finders[:1] or range(len(cases))}
            layer = max(answers, key=lambda layer: answers[layer].score)
            among = "inner" if layer else "outermost"
            return answers[layer]._replace(reason=f"Read for its {among} names. {answers[layer].reason}")

        return case

    def save(self, folder: Path) -> None:
        for layer, learner in enumerate(self._learners):
            layer_folder(folder, layer).mkdir(exist_ok=True)
            learner.save(layer_folder(folder, layer))
