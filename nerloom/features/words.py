"""Columns that depend on a word's letters alone. Each is a declaration and a polars expression."""

from dataclasses import replace
from functools import partial

import polars as pl

from nerloom.corpus.source import quoted
from nerloom.features.codings import ACRONYM_LETTER, Coding
from nerloom.features.family import Family
from nerloom.features.table import Derived
from nerloom.features.word_attributes import CLASSES, FORM, MARK_LETTER, PLAIN, WordAttributes, values_of
from nerloom.features.wording import Reading, either

CASELESS, LOWER_CASE, CAPITALISED, ALL_CAPITALS = 1, 2, 3, 4
_AFFIX_SIZES = range(1, 6)
_LONG = 8  # all lengths from here on are alike
_BETWEEN_WORDS = "BC"  # letters that no class has, and two, so that they never form a run

_has_capital = CLASSES.str.contains("X")
_has_lower = CLASSES.str.contains("x")
_has_digit = CLASSES.str.contains("0")
_leading_capital = CLASSES.str.starts_with("X")
# One capital, as in "A" or "J.", is told apart from an acronym.
_is_acronym = CLASSES.str.contains("^[^x]*X[^x]*X[^x]*$")


def _shape() -> pl.Expr:
    """So that "Rolls-Royce" is Xx-Xx, and "IBM" is A."""
    acronym = CLASSES.str.replace_all("X", ACRONYM_LETTER, literal=True)
    return _runs(pl.when(_is_acronym).then(acronym).otherwise(CLASSES))


def _runs(classes: pl.Expr) -> pl.Expr:
    """One letter for each run of a class."""
    # All words as one column of characters: a list for each word would be several times slower.
    characters = classes.str.join(_BETWEEN_WORDS).str.replace_all(MARK_LETTER, "", literal=True).str.split("")
    runs = characters.explode().rle().struct.field("value")
    return runs.str.join("").str.split(_BETWEEN_WORDS).explode()


def _case() -> pl.Expr:
    return (
        pl.when(_leading_capital)
        .then(_is_acronym + pl.lit(CAPITALISED, pl.UInt32))
        .otherwise(_has_lower + pl.lit(CASELESS, pl.UInt32))
    )


def _identity_in_words(reading: Reading) -> str:
    subject = reading.it if reading.offset else f"the {reading.sentence.unit}"
    return f"{subject} is {quoted(reading.form)}"


def _shape_in_words(reading: Reading) -> str:
    it, form = reading.it, reading.form
    if form.isdigit():
        return f"{it} is a number"
    if form.isalpha() and len(form) > 1 and (form.istitle() or form.isupper() or form.islower()):
        case = "capitalised" if form.istitle() else "in capitals" if form.isupper() else "in lower case"
        return f"{it} is {case}"
    return f"{it} is shaped like {quoted(form)}" if reading.offset else f"the shape of {it}"


def _plain_shape_in_words(reading: Reading) -> str:
    kind = "a number" if reading.form.isdigit() else "a word" if reading.form.isalpha() else None
    return f"{reading.it} is {kind or 'shaped like ' + quoted(reading.form)}"


def _prefix(size: int) -> tuple[Family, pl.Expr]:
    def in_words(reading: Reading) -> str:
        return f"{reading.it} begins with {quoted(reading.form[:size])}"

    return Family(f"prefix{size}", in_words, coding=Coding.TEXT), PLAIN.str.head(size)


def _suffix(size: int) -> tuple[Family, pl.Expr]:
    def in_words(reading: Reading) -> str:
        return f"{reading.it} ends in {quoted(reading.form[-size:])}"

    return Family(f"suffix{size}", in_words, coding=Coding.ENDING), PLAIN.str.tail(size)


def _last_letter(back: int) -> tuple[Family, pl.Expr]:
    family = Family(
        f"last_letter{back}", f"letter {back} from the end of {{it}}", coding=Coding.TEXT, uncased=None
    )
    letter = FORM.str.tail(back).str.head(1)
    return family, pl.when(FORM.str.len_chars() >= back).then(letter).otherwise(pl.lit(""))


def _flag(name: str, yes: str, no: str) -> Family:
    return Family(name, either(yes, no), coding=Coding.FLAG, uncased=None)


# A group's columns are made together, from one spelling. The paper's two are apart, as `fast` reads neither.
_LETTERS = WordAttributes(
    [
        (Family("lower", _identity_in_words, kind="word", coding=Coding.TEXT), PLAIN),
        *map(_prefix, _AFFIX_SIZES),
        *map(_suffix, _AFFIX_SIZES),
    ]
)
_SHAPES = WordAttributes(
    [
        (Family("shape", _shape_in_words, coding=Coding.SHAPE, uncased="plain_shape"), _shape()),
        (Family("case", _shape_in_words, uncased=None), _case()),
        (Family("length", "the length of {it}"), CLASSES.str.head(_LONG).str.len_chars()),
    ]
)
_PLAIN_SHAPE = WordAttributes(
    [
        (
            Family("plain_shape", _plain_shape_in_words, coding=Coding.SHAPE),
            _runs(CLASSES.str.replace_all("X", "x", literal=True)),
        )
    ]
)
_PAPER_LETTERS = WordAttributes(
    [
        (
            Family("first_letter", "the first letter of {it}", coding=Coding.TEXT, uncased=None),
            FORM.str.head(1),
        ),
        *map(_last_letter, (1, 2, 3)),
    ]
)
_PAPER_BITS = WordAttributes(
    [
        (_flag("capitalised", "starts with a capital", "does not start with a capital"), _leading_capital),
        (_flag("all_capitals", "is in capitals", "is not in capitals"), _has_capital & ~_has_lower),
        (
            _flag("inner_capital", "has a capital inside", "has no capital inside"),
            CLASSES.str.slice(1).str.contains("X"),
        ),
        (_flag("has_digit", "has a digit", "has no digit"), _has_digit),
        (
            _flag("digit_and_letter", "mixes digits and letters", "does not mix digits and letters"),
            _has_digit & CLASSES.str.contains("[XxLH]"),
        ),
        (_flag("is_initial", "is an initial", "is no initial"), CLASSES == "X."),
        (_flag("lower_case", "is in lower case", "is not in lower case"), _has_lower & ~_has_capital),
    ]
)
_GROUPS = (_LETTERS, _SHAPES, _PLAIN_SHAPE, _PAPER_LETTERS, _PAPER_BITS)

LOWER = _LETTERS.families[0]
FAMILIES = (
    # Its key is the hash by which a table tells words apart.
    replace(LOWER, name="form", uncased="lower", strings=partial(values_of, FORM)),
    # `lower` under a name that says it is no word, so that word dropout spares it.
    replace(LOWER, name="character", kind="other"),
    *(family for group in _GROUPS for family in group.families),
)
MAKERS = (
    Derived(["form"], lambda table: {"form": table.word_hashes}),
    Derived(["character"], lambda table: {"character": table["lower"]}),
    *_GROUPS,
)
