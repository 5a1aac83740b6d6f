"""The one place that decides between the spans that a model's systems and rules propose."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, repeat
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, Floats, Offsets
from nerloom.corpus.document import Document, Entity
from nerloom.text.tokens import Tokens

Strings = NDArray[np.object_]

TENTATIVE = 0.0
"""The confidence of a rule's match that stands only where a system finds a name too."""


@dataclass(slots=True)
class Spans:
    """Labelled stretches of a batch's text, by character offsets in `Tokens.text`."""

    starts: Offsets
    ends: Offsets
    labels: Strings
    confidence: Floats
    ids: Strings | None = None
    rules: Strings | None = None
    """For each span, what its rule says of it, as in "is listed as LOC". A system's spans have None."""

    @classmethod
    def joined(cls, groups: Sequence[Self]) -> Self:
        def column(name: str) -> Any:
            own = [getattr(group, name) for group in groups]
            filled = (
                np.full(len(group), None) if values is None else values
                for group, values in zip(groups, own, strict=True)
            )
            return None if all(values is None for values in own) else np.concatenate(list(filled))

        return cls(*map(column, cls.__match_args__))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Bools | Offsets) -> Self:
        columns = (getattr(self, name) for name in self.__match_args__)
        return type(self)(*(None if column is None else column[rows] for column in columns))  # type: ignore[arg-type]

    def onto(self, documents: Sequence[Document], tokens: Tokens, threshold: float = 0.0) -> list[Document]:
        """The batch's documents with these settled spans as entities, less those under `threshold`."""
        confidence = self.confidence.astype(np.float64).round(4)
        if threshold:
            return self[confidence >= threshold].onto(documents, tokens)
        starts, ends, text_starts = self.starts, self.ends, tokens.text_starts
        origins = text_starts[text_starts.searchsorted(starts, "right") - 1]
        fields = zip(
            (starts - origins).tolist(),
            (ends - origins).tolist(),
            self.labels.tolist(),
            map(tokens.text.__getitem__, map(slice, starts.tolist(), ends.tolist(), strict=True)),
            confidence.tolist(),
            repeat(None) if self.ids is None else self.ids.tolist(),
            strict=False,
        )
        # As `Entity._make` would, but without a call into Python for each.
        entities = list(map(partial(tuple.__new__, Entity), fields))
        bounds = pairwise(starts.searchsorted(text_starts).tolist())
        return [
            each.with_entities(entities[first:end])
            for each, (first, end) in zip(documents, bounds, strict=True)
        ]


def settle(
    layers: Sequence[Spans],
    matches: Sequence[Spans] = (),
    *,
    nested: bool = False,
    crossing: bool = False,
    repeating: bool = False,
) -> Spans:
    """The spans that stand, by start and longest first. There must be a layer or a group of matches.

    `layers` come from systems, the most trusted first. Each is in that order, and only the last may hold
    overlaps. `matches` come from rules, in any order, and outrank them all. A span gives way to a more
    trusted one that it overlaps or, if the model is `nested`, only to one that it crosses or repeats.
    `crossing` lets the spans of systems cross, and `repeating` lets them give one stretch several labels.
    """
    if len(layers) == 1 and not any(matches):
        return layers[0]
    kept = [_among_rules(Spans.joined(matches), layers)] if matches else []

    def gives_way(spans: Spans, trusted: Spans) -> Bools:
        if not nested:
            return _overlaps(spans, trusted)
        is_learnt = trusted.rules is None
        rows, repeats = _same_edges(spans, trusted)
        if repeating and is_learnt:
            repeats &= trusted.labels[rows] == spans.labels
        return repeats if crossing and is_learnt else repeats | _crosses(spans, trusted)

    for layer in layers:
        for trusted in filter(None, kept):
            layer = layer[~gives_way(layer, trusted)]
        kept.append(layer)
    spans = Spans.joined(kept)
    return spans[np.lexsort((-spans.ends, spans.starts))]


def _among_rules(matches: Spans, layers: Sequence[Spans]) -> Spans:
    """From the left, the longest. Of equal ones, that with a system's label, and otherwise the first."""
    is_sure, agrees = matches.confidence > TENTATIVE, np.zeros(len(matches), np.bool_)
    for layer in filter(None, layers):
        rows, same = _same_edges(matches, layer)
        agrees |= same & (layer.labels[rows] == matches.labels)
        matches.confidence[same] = np.maximum(matches.confidence[same], layer.confidence[rows[same]])
    order = np.lexsort((~is_sure, ~agrees, -matches.ends, matches.starts))
    order = order[matches.confidence[order] > TENTATIVE]
    chosen, reached = [], 0
    for row, start, end in np.column_stack([order, matches.starts[order], matches.ends[order]]).tolist():
        if start >= reached:
            chosen.append(row)
            reached = end
    return matches[np.array(chosen, np.int64)]


def _same_edges(spans: Spans, ordered: Spans) -> tuple[Offsets, Bools]:
    """For each span, a row of `ordered`, and whether that has the same start and end."""
    wanted, keys = ((each.starts << 32) - each.ends for each in (spans, ordered))
    rows = keys.searchsorted(wanted).clip(max=len(keys) - 1)
    return rows, keys[rows] == wanted


def _overlaps(spans: Spans, flat: Spans) -> Bools:
    return flat.ends.searchsorted(spans.starts, "right") < flat.starts.searchsorted(spans.ends)


def _crosses(spans: Spans, flat: Spans) -> Bools:
    first = flat.ends.searchsorted(spans.starts, "right").clip(max=len(flat) - 1)
    last = (flat.starts.searchsorted(spans.ends) - 1).clip(min=0)
    from_left = (flat.starts[first] < spans.starts) & (flat.ends[first] < spans.ends)
    to_right = (flat.starts[last] > spans.starts) & (flat.ends[last] > spans.ends)
    return _overlaps(spans, flat) & (from_left | to_right)
