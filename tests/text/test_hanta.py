import tomllib
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path

import pytest
from HanTa.HanoverTagger import HanoverTagger

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document
from nerloom.text.hanta import analyse
from nerloom.text.segment import segment

ENGLISH = """Bill Rose didn't bill the firm, and its shares rose 3.5 percent. Rose left. The left-leaning
papers that Velt owns can can the story. Zorbling flurbs were quibbed by Dr. Oyelaran's geese!"""
GERMAN = """Die Hafenarbeiterinnen essen am 3. Mai in Essen. Essen gab es genug, sagte Frau Ahlbrink, die
die Kräne verkauft hatte. Sieben Köche sieben das Mehl."""


@pytest.mark.parametrize(("language", "model", "text"), [("en", "en", ENGLISH), ("de-CH", "ger", GERMAN)])
def test_tags_and_lemmas_are_those_of_stock_hanta(language, model, text):
    tokens = segment([Document(text)], language)
    stock, forms = HanoverTagger(f"morphmodel_{model}.pgz"), tokens.forms()
    expected = [row for a, b in pairwise(tokens.sentence_starts) for row in stock.tag_sent(forms[a:b])]
    tags, lemmas = analyse(tokens, language)
    assert list(zip(forms, lemmas, tags, strict=True)) == expected


def test_hanta_is_pinned_to_the_release_whose_internals_are_tested_here():
    assert f"hanta=={version('HanTa')}" in map(str.lower, requires_of_project())


def requires_of_project():
    return tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"][
        "dependencies"
    ]


def test_threads_and_batches_agree():
    batch = [Document(line) for line in ENGLISH.split(". ")] * 4
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda document: analyse(segment([document], "en"), "en"), batch))
    tags, lemmas = analyse(segment(batch, "en"), "en")
    assert tags == [tag for part, _ in alone for tag in part]
    assert lemmas == [lemma for _, part in alone for lemma in part]


def test_typographic_apostrophes_read_as_plain_ones():
    plain, typographic = (analyse(segment([Document(t)], "en"), "en") for t in ("I don't", "I don’t"))
    assert plain == typographic


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize("text", ["", "x" * 100_000, "\ud800 😀 İ 中 \u0301 ``", "? " * 3000], ids=len)
def test_odd_tokens_get_a_tag_and_a_lemma(text, language):
    tokens = segment([Document(text)], language)
    tags, lemmas = analyse(tokens, language)
    assert len(tags) == len(lemmas) == len(tokens) and all(tags) and all(lemmas)


def test_a_language_without_a_model_is_refused():
    with pytest.raises(InputError, match='no model for "fi"'):
        analyse(segment([], "fi"), "fi")
