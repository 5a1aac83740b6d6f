"""Which system to publish."""

from collections.abc import Mapping

FEWEST_DEV_ENTITIES = 30
"""A comparison on fewer says nothing."""
_AS_GOOD = 0.001


def select_system(dev_f1: Mapping[str, float], dev_entities: int) -> str:
    """The first, and so cheapest, within 0.1 points of the best; or the last if dev is too small."""
    if dev_entities < FEWEST_DEV_ENTITIES:
        return list(dev_f1)[-1]
    return next(name for name, f1 in dev_f1.items() if f1 >= max(dev_f1.values()) - _AS_GOOD)
