"""Likely mistakes in the training data: where a model that never saw a document is sure that it is wrong."""

from collections import Counter

from nerloom.base.arrays import Floats, Ints
from nerloom.corpus.overlaps import flatten
from nerloom.corpus.passages import Passages, joined_entities
from nerloom.corpus.schemes import TagScheme
from nerloom.evaluation.disagreements import Disagreement, disagreements
from nerloom.evaluation.scores import judged


def likely_mistakes(
    training: Passages, gold_spans: Ints, guesses: Ints, confidence: Floats, scheme: TagScheme
) -> list[tuple[Disagreement, float]]:
    """Likeliest first, each with the model's confidence, which is that of its least sure token there.

    `guesses` and `confidence` are out-of-fold, a value a token. The model's odds are weighed by how often
    the rest of the data labels the same strings as either side does. The guesses are flat, so of nested
    entities only the outermost can be missed, and a guess that is any of them casts no doubt.
    """
    tokens = training.tokens
    guessed = training.entities_at(scheme.decode(guesses, tokens.sentence_starts), scheme.labels)
    layer = training.entities_at(gold_spans, scheme.labels)
    gold = {entity[:3]: entity for entity in (*layer, *joined_entities(training.documents))}
    found = [
        at
        for at in disagreements(flatten(layer)[0], guessed)
        if not any(entity[:3] in gold for entity in at.predicted) and _is_judged(at, training)
    ]
    sureness = [
        float(confidence[slice(*tokens.starts.searchsorted([at.start, at.end]))].min()) for at in found
    ]
    mentions = Counter((each.text, each.label) for each in gold.values())

    def chance_of_gold(suspect: tuple[Disagreement, float]) -> float:
        at, sure = suspect
        like_gold = min((mentions[each.text, each.label] - 1 for each in at.gold), default=0)
        like_guess = min((mentions[each.text, each.label] for each in at.predicted), default=0)
        for_gold, for_guess = (1 - sure) * (1 + like_gold), sure * (1 + like_guess)
        return for_gold / (for_gold + for_guess)

    return sorted(zip(found, sureness, strict=True), key=chance_of_gold)


def _is_judged(at: Disagreement, training: Passages) -> bool:
    """An unmarked name was not overlooked if its document does not claim to mark all names of that label."""
    if at.gold or not training.documents:
        return True
    starts, [guess] = training.tokens.text_starts, at.predicted
    number = int(starts.searchsorted(guess.start, "right")) - 1
    origin = int(starts[number])
    return bool(
        judged(
            training.documents[number], [guess._replace(start=guess.start - origin, end=guess.end - origin)]
        )
    )
