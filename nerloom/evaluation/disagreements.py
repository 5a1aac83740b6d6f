"""Where two annotations of one text differ, and in what way. On either side, entities may overlap."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from nerloom.corpus.document import Entity

Kind = Literal["missed", "spurious", "wrong boundary", "wrong type"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(eq=False)
class Disagreement:
    """The entities that each side has in a stretch of text. Those of one side do not overlap."""

    gold: list[Entity]
    predicted: list[Entity]

    @property
    def start(self) -> int:
        return min(entity.start for entity in self.gold + self.predicted)

    @property
    def end(self) -> int:
        return max(entity.end for entity in self.gold + self.predicted)

    @property
    def kind(self) -> Kind:
        if not self.gold or not self.predicted:
            return "missed" if self.gold else "spurious"
        return "wrong type" if self.gold[0][:2] == self.predicted[0][:2] else "wrong boundary"


def disagreements(gold: Sequence[Entity], predicted: Sequence[Entity]) -> list[Disagreement]:
    """In order. Each unmatched entity is in one, with the other side's unmatched one that is most like it.

    A name that was split or merged makes one disagreement. A missed name inside another makes its own.
    """
    missing, extra = _unmatched(gold, predicted), _unmatched(predicted, gold)
    homes: dict[Entity, Disagreement] = {}
    for wanted, found in sorted(_overlapping(missing, extra), key=_likeness, reverse=True):
        if wanted not in homes and found not in homes:
            homes[wanted] = homes[found] = Disagreement([wanted], [found])
        elif wanted not in homes and _joins(wanted, homes[found].gold):
            homes[wanted] = homes[found]
        elif found not in homes and _joins(found, homes[wanted].predicted):
            homes[found] = homes[wanted]
    every = [
        *dict.fromkeys(homes.values()),
        *(Disagreement([entity], []) for entity in missing if entity not in homes),
        *(Disagreement([], [entity]) for entity in extra if entity not in homes),
    ]
    return sorted(every, key=lambda each: (each.start, -each.end))


def _unmatched(entities: Sequence[Entity], others: Sequence[Entity]) -> list[Entity]:
    places = {entity[:3] for entity in others}
    return [entity for entity in entities if entity[:3] not in places]


def _overlapping(gold: list[Entity], predicted: list[Entity]) -> Iterator[tuple[Entity, Entity]]:
    """Each gold entity with each prediction that it overlaps, in one sweep."""
    reaching: dict[bool, list[Entity]] = {True: [], False: []}
    both = [*((entity, True) for entity in gold), *((entity, False) for entity in predicted)]
    for entity, is_gold in sorted(both, key=lambda pair: pair[0].start):
        others = reaching[not is_gold] = [each for each in reaching[not is_gold] if each.end > entity.start]
        yield from ((entity, other) if is_gold else (other, entity) for other in others)
        reaching[is_gold].append(entity)


def _likeness(pair: tuple[Entity, Entity]) -> tuple[float, bool]:
    """The share of their text that they have in common, and whether their labels agree."""
    first, second, third, last = sorted((*pair[0][:2], *pair[1][:2]))
    return (third - second) / (last - first), pair[0].label == pair[1].label


def _joins(entity: Entity, side: list[Entity]) -> bool:
    """Adds it in its place, unless it overlaps one that is there."""
    if any(each.start < entity.end and entity.start < each.end for each in side):
        return False
    side.insert(sum(each.start < entity.start for each in side), entity)
    return True


@dataclass(frozen=True)
class Confusion:
    """What became of each gold entity, and the predictions that stand for none."""

    same_span: Counter[tuple[str, str]]
    """By gold label and predicted label."""
    other: Counter[tuple[str, Kind]]
    """By label and kind; the label of a spurious entity is the predicted one."""

    @classmethod
    def of(cls, gold: Sequence[Entity], predicted: Sequence[Entity]) -> Confusion:
        agreed = {entity[:3] for entity in gold} & {entity[:3] for entity in predicted}
        table = cls(Counter((label, label) for *_, label in agreed), Counter())
        for each in disagreements(gold, predicted):
            if (kind := each.kind) == "wrong type":
                table.same_span[each.gold[0].label, each.predicted[0].label] += 1
            else:
                table.other.update((entity.label, kind) for entity in each.gold or each.predicted)
        return table
