"""Likely mistakes in the training data: where a model that never saw a document is sure that it is wrong."""

from nerloom.arrays import Floats, Ints
from nerloom.corpus.passages import Passages
from nerloom.corpus.schemes import TagScheme
from nerloom.evaluation.disagreements import Disagreement, disagreements


def likely_mistakes(
    training: Passages, gold_spans: Ints, guesses: Ints, confidence: Floats, scheme: TagScheme
) -> list[tuple[Disagreement, float]]:
    """Surest first. `guesses` and `confidence` are out-of-fold, a value a token.

    The model is as sure of a disagreement as of its least sure token there.
    """
    tokens = training.tokens
    guessed_spans = scheme.decode(guesses, tokens.sentence_starts)
    # Nearly all agree, and are left out before they become objects.
    sides = _without(gold_spans, guessed_spans), _without(guessed_spans, gold_spans)
    found = disagreements(*(training.entities_at(spans, scheme.labels) for spans in sides))
    sureness = [
        float(confidence[slice(*tokens.starts.searchsorted([at.start, at.end]))].min()) for at in found
    ]
    return sorted(zip(found, sureness, strict=True), key=lambda pair: -pair[1])


def _without(spans: Ints, others: Ints) -> Ints:
    if not len(others):
        return spans
    nearest = others.take(others[:, 0].searchsorted(spans[:, 0]), axis=0, mode="clip")
    return spans[(spans != nearest).any(axis=1)]
