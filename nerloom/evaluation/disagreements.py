"""Where two annotations of one text differ, and in what way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from nerloom.corpus.document import Entity

Kind = Literal["missed", "spurious", "wrong boundary", "wrong type"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass
class Disagreement:
    """A stretch of text, and the entities that each side has in it."""

    start: int
    end: int
    gold: list[Entity] = field(default_factory=list)
    predicted: list[Entity] = field(default_factory=list)

    @property
    def kind(self) -> Kind:
        if not self.gold or not self.predicted:
            return "missed" if self.gold else "spurious"
        return "wrong type" if self.gold[0][:2] == self.predicted[0][:2] else "wrong boundary"


def disagreements(gold: Sequence[Entity], predicted: Sequence[Entity]) -> list[Disagreement]:
    """In order. Unmatched entities that overlap, directly or through others, make one disagreement."""
    agreed = {entity[:3] for entity in gold} & {entity[:3] for entity in predicted}
    sides = [
        (entity, side is gold) for side in (gold, predicted) for entity in side if entity[:3] not in agreed
    ]
    found: list[Disagreement] = []
    for entity, is_gold in sorted(sides, key=lambda pair: pair[0].start):
        if not found or entity.start >= found[-1].end:
            found.append(Disagreement(entity.start, entity.end))
        found[-1].end = max(found[-1].end, entity.end)
        (found[-1].gold if is_gold else found[-1].predicted).append(entity)
    return found


@dataclass(frozen=True)
class Confusion:
    """What became of each gold entity, and the predictions that touch none."""

    same_span: Counter[tuple[str, str]]
    """By gold label and predicted label."""
    other: Counter[tuple[str, Kind]]
    """By label and kind; the label of a spurious entity is the predicted one."""

    @classmethod
    def of(cls, gold: Sequence[Entity], predicted: Sequence[Entity]) -> Confusion:
        label_at = {entity[:2]: entity.label for entity in predicted}
        same_span = Counter((each.label, label_at[each[:2]]) for each in gold if each[:2] in label_at)
        other = Counter[tuple[str, Kind]](
            (entity.label, each.kind)
            for each in disagreements(gold, predicted)
            if each.kind != "wrong type"
            for entity in each.gold or each.predicted
        )
        return cls(same_span, other)
