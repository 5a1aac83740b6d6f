"""Holding a new model to an earlier one."""

from collections.abc import Mapping
from dataclasses import dataclass

from nerloom.corpus.pieces import Pieces
from nerloom.evaluation.selection import FEWEST_DEV_ENTITIES
from nerloom.gate.changes import Change
from nerloom.gate.comparison import Comparison
from nerloom.gate.record import Record
from nerloom.model.model import Model

_CLEAR = 2.0
"""Standard errors. Chance makes a model look this much worse about one time in forty."""
_LABEL_LOSS, _LABEL_CLEAR = 20.0, 3.0
"""A label's own score may not collapse, however rare it is. There are many, so chance needs a higher bar."""


@dataclass(frozen=True)
class Earlier:
    name: str
    """As a verdict calls it."""
    model: Model | None
    """None if its files are damaged."""
    record: Record | None
    """None if an earlier release made it."""


@dataclass(frozen=True)
class Judgement:
    reason: str
    is_worse: bool = False
    is_unproven: bool = False
    """There was no fair comparison, and nothing in the data to go by instead."""
    is_matched: bool = False
    """The earlier model no longer sets a bar."""
    sets_own_bar: bool = False
    """The earlier model cannot stand for the new one in later comparisons."""
    has_same_data: bool = False


def judge(new: Model, today: Record, old: Earlier, tolerance: float) -> Judgement:
    if old.record:
        change = Change.between(old.record, today)
    elif old.model:
        change = Change.since(old.model, today)
    else:
        return Judgement(
            f"The files of {old.name}, are damaged, so nothing can be compared.", is_unproven=True
        )
    if gone := _labels_gone(new, old):
        return Judgement(gone, is_worse=True)
    causes = " ".join(filter(None, (change.upheaval, change.cut)))
    # New annotations speak for a model too. Without them, any loss that can be measured counts.
    has_grown = change.only_adds and not change.is_same
    comparisons = _comparisons(new, today, old, change)
    for dev, readings in comparisons.items():
        losses = [
            _loss(each, dev, old, tolerance, strict=each.is_fair and not has_grown) for each in readings
        ]
        if all(losses):
            return Judgement(f"{causes} {losses[0]}".lstrip(), is_worse=True, has_same_data=change.is_same)
    best = {dev: min(readings, key=lambda each: each.loss) for dev, readings in comparisons.items()}
    # After an upheaval, today's dev data may have been spoilt along with the training data.
    fair = {dev: each for dev, each in best.items() if each.is_fair and (dev != "dev" or not change.upheaval)}
    if fair:
        dev, comparison = next(iter(fair.items()))
        chance = ", which chance can explain" if comparison.loss > tolerance else ""
        return Judgement(
            f"{_scores(comparison, dev, old)}{chance}.",
            is_matched=all(each.loss <= 0 for each in fair.values()),
            sets_own_bar=set(new.labels) != set(_labels(old)),
            has_same_data=change.is_same,
        )
    lack = f"Fewer than {FEWEST_DEV_ENTITIES} dev entities can compare it with {old.name}."
    if not old.model:
        lack = f"The files of {old.name}, are damaged."
    if causes := causes or _new_leak(today, old):
        return Judgement(f"{causes} {lack}", is_unproven=True, sets_own_bar=True)
    was_measured = not old.record or sum(len(each.entities) for each in old.record.dev) >= FEWEST_DEV_ENTITIES
    return Judgement(
        f"{lack} Its training data has lost nothing, and it is not clearly worse.",
        is_matched=not was_measured,
        sets_own_bar=True,
        has_same_data=change.is_same,
    )


def decide(
    version: str, judgements: Mapping[str, Judgement], live: str | None, best: list[str]
) -> tuple[bool, str, list[str]]:
    """Whether a version may go live, why, and which versions later ones are then held to besides."""
    for name, judgement in judgements.items():
        if judgement.is_worse or (judgement.is_unproven and name == (live or name)):
            return False, judgement.reason, best
    unmatched = [
        name for name in best if name != version and not (name in judgements and judgements[name].is_matched)
    ]
    sets_a_bar = version in best or all(
        judgements[name].sets_own_bar for name in unmatched if name in judgements
    )
    reason = judgements[live].reason if live else "No model was live."
    return True, reason, unmatched + [version] * sets_a_bar


def _labels(old: Earlier) -> list[str]:
    if old.model:
        return list(old.model.labels)
    return (
        sorted({entity.label for each in old.record.train for entity in each.entities}) if old.record else []
    )


def _labels_gone(new: Model, old: Earlier) -> str:
    gone, added = set(_labels(old)) - set(new.labels), set(new.labels) - set(_labels(old))

    def subject(labels: set[str]) -> str:
        return f"{', '.join(sorted(labels))} {'is' if len(labels) == 1 else 'are'}"

    instead = f", and {subject(added)} new" if added else ""
    return f"{subject(gone)} gone{instead}. Users of {old.name}, would miss that." if gone else ""


def _comparisons(new: Model, today: Record, old: Earlier, change: Change) -> dict[str, list[Comparison]]:
    """On today's dev data and on the old model's, each in every reading that may clear the new model."""
    if not old.model:
        return {}
    on_today = Comparison.on(today.dev, new, old.model)
    if not old.record:
        return {"dev": [on_today]}
    on_earlier = on_today if old.record.dev == today.dev else Comparison.on(old.record.dev, new, old.model)
    corrected = [] if change.upheaval else [on_earlier.undisputed_by(on_today)]
    return {"dev": [on_today], "earlier dev": [on_earlier, *corrected]}


def _loss(comparison: Comparison, dev: str, old: Earlier, tolerance: float, *, strict: bool) -> str:
    """In words, if it is one that holds the new model back."""
    if comparison.loss > tolerance and (strict or comparison.certainty >= _CLEAR):
        return f"{_scores(comparison, dev, old)}, a loss of more than {tolerance:g}."
    for label in _labels(old):
        own = comparison.of_label(label)
        if own.loss > max(_LABEL_LOSS, tolerance) and own.certainty >= _LABEL_CLEAR:
            return f"{_scores(own, f'{dev} {label}', old)}."
    return ""


def _scores(comparison: Comparison, dev: str, old: Earlier) -> str:
    return (
        f"On {comparison.entities:,} {dev} entities new to both, it scores {comparison.new.f1:.2f} F1 "
        f"against {comparison.old.f1:.2f} for {old.name}"
    )


def _new_leak(today: Record, old: Earlier) -> str:
    """In words, if the training data has swallowed the dev data, which would blind every later comparison."""

    def leaks(record: Record) -> bool:
        dev = Pieces(record.dev)
        return not record.held_out and dev.share(dev.known_from(Pieces(record.train).fingerprint())) > 0.5

    if not leaks(today) or (old.record and leaks(old.record)):
        return ""
    return f"Most of {today.dev[0].source} is also in the training data. Keep the two apart."
