"""The learners. Each is imported on first use, so that tagging loads only what its model needs."""

from importlib import import_module
from typing import Any

from nerloom.learners.base import Learner

LEARNERS = {"memory": "MemoryLearner", "boosting": "BoostingLearner", "crf": "CrfLearner"}
_CLASSIFIERS = {"MemoryClassifier": "memory", "BoostingClassifier": "boosting"}


def learner_class(name: str) -> type[Learner]:
    return getattr(import_module(f"nerloom.learners.{name}.learner"), LEARNERS[name])


def __getattr__(name: str) -> Any:
    if name not in _CLASSIFIERS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"nerloom.learners.{_CLASSIFIERS[name]}.classifier"), name)
