"""The rule that makes entities flat, for tags and outputs that cannot hold overlapping ones."""

from typing import Any


def flatten[Named: tuple[Any, ...]](entities: list[Named]) -> tuple[list[Named], list[Named]]:
    """Those that stay, in order, and those that give way: the longest wins, then the leftmost and first."""
    reached = 0
    for entity in entities:
        if entity[0] < reached:
            break
        reached = entity[1]
    else:
        return entities, []
    taken = bytearray(max(entity[1] for entity in entities))
    kept: list[Named] = []
    lost: list[Named] = []
    for entity in sorted(entities, key=lambda entity: (entity[0] - entity[1], entity[0])):
        start, end = entity[:2]
        # What is taken is no shorter, so it cannot lie strictly inside.
        if taken[start] or taken[end - 1]:
            lost.append(entity)
        else:
            taken[start:end] = b"\1" * (end - start)
            kept.append(entity)
    return sorted(kept, key=lambda entity: entity[0]), lost
