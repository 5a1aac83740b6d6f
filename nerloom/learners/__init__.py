"""The learners. Each is imported on first use, so that tagging loads only what its model needs."""

from collections.abc import Callable
from typing import Any

from nerloom.learners.base import Learner


def _memory() -> type[Learner]:
    from nerloom.learners.memory.learner import MemoryLearner

    return MemoryLearner


def _boosting() -> type[Learner]:
    from nerloom.learners.boosting.learner import BoostingLearner

    return BoostingLearner


def _crf() -> type[Learner]:
    from nerloom.learners.crf.learner import CrfLearner

    return CrfLearner


LEARNERS: dict[str, Callable[[], type[Learner]]] = {"memory": _memory, "boosting": _boosting, "crf": _crf}


def learner_class(name: str) -> type[Learner]:
    return LEARNERS[name]()


def __getattr__(name: str) -> Any:
    """The scikit-learn classifiers."""
    if name == "MemoryClassifier":
        from nerloom.learners.memory.classifier import MemoryClassifier

        return MemoryClassifier
    if name == "BoostingClassifier":
        from nerloom.learners.boosting.classifier import BoostingClassifier

        return BoostingClassifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
