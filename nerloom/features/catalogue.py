"""The registry of columns. Each module declares its own families, and the rest of nerloom asks here."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Literal

import numpy as np

from nerloom.base.arrays import Ints, Keys
from nerloom.corpus.splits import Folds
from nerloom.features import (
    casing,
    context,
    embedding,
    gazetteer,
    guesses,
    mentions,
    parts_of_speech,
    seed_words,
    usual_tags,
    words,
)
from nerloom.features.encoder import settings as encoder
from nerloom.features.family import SAME, Family, Resource, Stage
from nerloom.features.table import ColumnMaker, Part, TokenTable, out_of_fold
from nerloom.features.templates import Template, family
from nerloom.features.wording import Reading, Sentence
from nerloom.text.language import base_language

_MODULES = (
    words,
    context,
    casing,
    parts_of_speech,
    gazetteer,
    seed_words,
    usual_tags,
    embedding,
    encoder,
    guesses,
    mentions,
)
FAMILIES: dict[str, Family] = {each.name: each for module in _MODULES for each in module.FAMILIES}


@cache
def built_in_makers(language: str) -> tuple[ColumnMaker, ...]:
    """Those that need no training."""
    return (*words.MAKERS, *context.MAKERS, *parts_of_speech.makers(base_language(language)))


def family_of(column: str) -> Family:
    return FAMILIES[family(column)]


def made_in(*stages: Stage) -> set[str]:
    return {name for name, each in FAMILIES.items() if each.stage in stages}


def needing(resource: Resource) -> set[str]:
    return {name for name, each in FAMILIES.items() if each.needs == resource}


def learnt_from_training(
    wanted: Collection[str], labels: Sequence[str], listed: Collection[str]
) -> dict[str, dict[str, int]]:
    """The wanted families that have labels to learn, each with their numbers. `listed` labels have a list."""
    numbers = {label: number for number, label in enumerate(labels)}
    unlisted = {label: number for label, number in numbers.items() if label not in listed}
    learnt = (each for name, each in FAMILIES.items() if each.learn and name in wanted)
    return {each.name: own for each in learnt if (own := unlisted if each.unlisted_labels_only else numbers)}


def learn_part(name: str, table: TokenTable, spans: Ints, labels: Mapping[str, int]) -> Part:
    """A family that is learnt from the training set, from all of it: what a model holds."""
    learn = FAMILIES[name].learn
    assert learn
    return learn(table, spans, labels, np.ones(len(table), np.bool_))


def training_columns(
    name: str, table: TokenTable, spans: Ints, labels: Mapping[str, int], folds: Folds
) -> dict[str, Keys]:
    """The same family's columns for the training set itself."""
    learn = FAMILIES[name].learn
    assert learn
    return out_of_fold(partial(learn, table, spans, labels), table, folds)


def kind_of(template: Template) -> Literal["word", "document", "other"]:
    kinds = {family_of(column).kind for column, _ in template}
    return "document" if "document" in kinds else "word" if "word" in kinds else "other"


def without_case(template: Template) -> Template | None:
    """The same feature for text whose case says nothing, if there is one."""
    columns = [(column, family_of(column), offset) for column, offset in template]
    if any(own.uncased is None or own.needs == "encoder" for _, own, _ in columns):
        return None
    return tuple(
        (column if own.uncased == SAME else str(own.uncased), offset) for column, own, offset in columns
    )


def reads_no_system(template: Template) -> bool:
    return all(family_of(column).needs != "system" for column, _ in template)


def describe(template: Template, sentence: Sentence, focus: int) -> str:
    """Such as: the word before "Siemens" is "joined". A clause leaves out a subject that the last one had."""
    readings = [Reading(sentence, column, focus, offset) for column, offset in template]
    clauses = [(each.it, each.in_words(family_of(each.column).wording)) for each in readings]
    later = (
        clause.removeprefix(f"{subject} ") if last.startswith(subject) else clause
        for (subject, last), (_, clause) in pairwise(clauses)
    )
    return " and ".join([clauses[0][1], *later])
