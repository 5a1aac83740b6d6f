"""The polars word attributes, against the loops over characters that format 1 was defined by."""

import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import groupby

import numpy as np
import polars as pl
import pytest

from nerloom.base.arrays import code_points, offsets_of
from nerloom.base.hashing import EMPTY_KEY, mix
from nerloom.corpus.document import Document
from nerloom.features import context, word_attributes, words
from nerloom.features.codings import Coding
from nerloom.features.family import Family
from nerloom.features.table import TokenTable
from nerloom.features.table_files import COLUMNS, StoredColumns, save_columns
from nerloom.features.word_attributes import PLAIN, WordAttributes
from nerloom.model.parts import makers_for
from nerloom.text.characters import DIGIT, HAN, LETTER, LOWER, MARK, UPPER, character_classes, folded
from nerloom.text.segment import segment
from nerloom.text.tokens import Tokens

ALPHABET = "AABCMXxxab019..--'’ \n\0İßΣςǅⒶⅧ²Ａ１中字ا\u0301\u0301\u200d\ud800\udfff😀🏽$\\"


def key(values):
    return reduce(lambda key, value: np.uint64(mix(key, value)), values, EMPTY_KEY)


def reference(word):
    chars = list(map(ord, word))
    kinds = [int(character_classes()[char]) for char in chars]
    plain = [
        ord("0") if kind == DIGIT else int(folded()[char]) for char, kind in zip(chars, kinds, strict=True)
    ]
    uppers, lowers, digits, leading = (
        kinds.count(UPPER),
        kinds.count(LOWER),
        DIGIT in kinds,
        kinds[0] == UPPER,
    )
    acronym = uppers > 1 and lowers == 0
    symbols = [
        0x200000 + kind if kind in (UPPER, LOWER, LETTER, HAN, DIGIT) else char
        for char, kind in zip(plain, kinds, strict=True)
        if kind != MARK
    ]
    flags = {
        "capitalised": leading,
        "all_capitals": uppers > 0 and lowers == 0,
        "inner_capital": uppers > leading,
        "has_digit": digits,
        "digit_and_letter": digits and bool({UPPER, LOWER, LETTER, HAN} & set(kinds)),
        "is_initial": leading and word[1:] == ".",
        "lower_case": lowers > 0 and uppers == 0,
    }
    return {
        "form": key(chars),
        "lower": key(plain),
        "character": key(plain),
        "shape": key([*(symbol for symbol, _ in groupby(symbols)), int(acronym)]),
        "case": (4 if acronym else 3) if leading else 2 if lowers else 1,
        "length": min(len(word), 8),
        "first_letter": key(chars[:1]),
        **{f"prefix{size}": key(plain[:size]) for size in range(1, 6)},
        **{f"suffix{size}": key(plain[::-1][:size]) for size in range(1, 6)},
        **{f"last_letter{back}": key(chars[::-1][back - 1 : back]) for back in range(1, 4)},
        **{name: 1 + flag for name, flag in flags.items()},
    }


def table_of(forms):
    """Each form is a token, whatever the tokeniser would make of it."""
    text, edges = "".join(forms), offsets_of(list(map(len, forms)))
    one = np.array([0, 1])
    tokens = Tokens(text, code_points(text), one * len(text), edges[:-1], edges[1:], one * len(forms), one)
    return TokenTable(tokens, makers_for("xx"))


def random_words(seed, count):
    chance = random.Random(seed)

    def letter():
        return chance.choice(ALPHABET) if chance.random() < 0.9 else chr(chance.randrange(0x30000))

    return ["".join(letter() for _ in range(chance.choice([1, 2, 2, 3, 5, 12]))) for _ in range(count)]


@pytest.mark.parametrize(
    "forms", [random_words(0, 1500), ["\u0301"], ["\u0301", "🏽", "a", "\u0301"], []], ids=len
)
def test_every_attribute_has_the_key_of_format_1_when_new_remembered_or_stored(forms, tmp_path):
    expected = list(map(reference, forms))
    save_columns(table_of(forms), reference("a"), tmp_path)
    for column in reference("a"):
        stored = StoredColumns(tmp_path).compute(None, column)[column]
        for keys in (table_of(forms)[column], table_of(forms)[column], stored):
            assert keys.tolist() == [int(each[column]) for each in expected], column


def test_the_stored_table_is_readable_and_gives_the_same_keys(tmp_path):
    documents = [Document("IBM hired Rolls-Royce staff. They like IBM"), Document("In 1996.")]
    table = TokenTable(segment(documents, "en"), makers_for("en"))
    columns = [family.name for family in (*words.FAMILIES, *context.FAMILIES)]
    save_columns(table, columns, tmp_path)
    for column in columns:
        assert StoredColumns(tmp_path).compute(table, column)[column].tolist() == table[column].tolist()
    rows = pl.read_parquet(tmp_path / COLUMNS).select(
        "form", "lower", "shape", "suffix2", "length", "first_word", "first_before", "first_after"
    )
    assert [rows.row(at) for at in (0, 2, -2)] == [
        ("IBM", "ibm", "A", "bm", 3, True, "like", ""),
        ("Rolls-Royce", "rolls-royce", "Xx-Xx", "ce", 8, False, "hired", "staff"),
        ("1996", "0000", "0", "00", 4, False, None, None),
    ]


@pytest.fixture
def group():
    return WordAttributes([(Family("suffix2", "", coding=Coding.ENDING), PLAIN.str.tail(2))])


def test_only_new_spellings_reach_polars(group, monkeypatch):
    asked, keys = [], group._keys
    monkeypatch.setattr(group, "_keys", lambda frame: asked.append(frame["plain"].to_list()) or keys(frame))
    for forms in (["Oslo", "1996", "oslo"], ["OSLO", "2041"], ["Oslo", "Rome"]):
        group.compute(table_of(forms), "suffix2")
    assert asked == [["oslo", "0000"], ["rome"]]


def test_threads_that_crowd_each_other_out_of_a_small_memory_get_the_right_keys(group, monkeypatch):
    monkeypatch.setattr(word_attributes, "REMEMBERED_WORDS", 16)
    tables = [table_of(random_words(seed % 5, 40)) for seed in range(200)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda table: group.compute(table, "suffix2")["suffix2"].tolist(), tables))
    assert found == [table["suffix2"].tolist() for table in tables]
    assert {len(each) for each in group._memory} == {16}


FORK = """
import os, signal, polars as pl
from nerloom.corpus.document import Document
from nerloom.features import words
from nerloom.features.table import TokenTable, by_column
from nerloom.text.segment import segment

def make(text):
    table = TokenTable(segment([Document(text)], "en"), by_column(words.MAKERS))
    return [table[family.name] for family in words.FAMILIES]

pl.DataFrame({"a": range(10**5)}).group_by("a").len()
make("Before it")
if not (child := os.fork()):
    signal.alarm(10)
    make("McNew-2")
    make(" ".join("-".join(f"{n:o}").translate(str.maketrans("01234567", "aBcDeFg1")) for n in range(30_000)))
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_can_spell_new_words_on_a_machine_of_many_cores():
    subprocess.run([sys.executable, "-c", FORK], env=os.environ | {"POLARS_MAX_THREADS": "24"}, check=True)
