"""What needs no torch: passages, windows, and the checks of a config."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerloom.base.errors import InputError
from nerloom.config import load_config
from nerloom.config.systems import require_extras
from nerloom.corpus.document import Document
from nerloom.features.encoder.passages import PASSAGE_TOKENS, EncoderInput, with_context
from nerloom.features.encoder.windows import windows_of
from nerloom.features.table import TokenTable
from nerloom.model.parts import makers_for
from nerloom.text.segment import segment
from storage.keys import fingerprint


def passages(*texts, language="en"):
    table = TokenTable(segment([Document(text) for text in texts], language), makers_for(language))
    found = EncoderInput.of(table, language)
    return [found.words[key] for key in found.keys]


def test_a_long_document_is_divided_evenly_between_sentences():
    found = passages("Ada sold it to us all for ten euros. " * 45, "", "Bo left.")
    assert [len(words) for words in found] == [150, 150, 150, 3]
    assert all(words[-1] == " ." for words in found)


def test_a_long_sentence_stays_whole():
    assert [len(words) for words in passages("on " * 5 * PASSAGE_TOKENS)] == [5 * PASSAGE_TOKENS]


def test_a_headline_is_cased_as_its_own_document_cases_the_words():
    own, other = passages("NATO TALKS IN OSLO.\n\nThe talks with NATO began.", "They met in town.")
    assert "".join(own) == " NATO talks In Oslo . The talks with NATO began ."
    assert "".join(other) == " They met in town ."


def test_characters_keep_their_own_spacing():
    assert "".join(*passages("我在New York工作", language="zh")) == " 我在New York工作"


@pytest.mark.parametrize(
    ("wanted", "read"),
    [
        ([], []),
        ([5], [[3, 4, 5, 6]]),
        ([0, 2, 4, 6, 8], [[0, 2, 4, 6, 8]]),
        ([14, 15], [[11, 12, 13, 14], [15, 16, 17, 18]]),
    ],
)
def test_wanted_sentences_get_context_from_their_own_passage(wanted, read):
    text = "".join(f"Ada sold it to us all for {number} euros. " for number in range(30))
    table = TokenTable(segment([Document(text)], "en"), makers_for("en"))
    found = EncoderInput.of(table, "en", with_context(table, np.isin(np.arange(30), wanted)))
    assert [list(map(int, found.words[key][7::10])) for key in found.keys] == read


@given(st.integers(1, 400), st.integers(3, 70))
def test_windows_fit_and_keep_each_piece_once(count, longest):
    pieces = list(range(count))
    windows = windows_of([-1], pieces, [-2], longest)
    assert [piece for window in windows for piece in window.ids[window.kept]] == pieces
    assert all(len(each.ids) <= longest and each.ids[0] == -1 and each.ids[-1] == -2 for each in windows)


def test_windows_see_context_on_both_sides_of_a_cut():
    first, second = windows_of([-1], list(range(100)), [-2], 82)
    assert first.ids[1:-1] == list(range(60))
    assert second.ids[1:-1] == list(range(40, 100))


def test_states_are_keyed_on_little_source():
    assert set(fingerprint("tasks.steps.encoding")["source"]) == {
        "tasks.steps.encoding",
        "tasks.steps.encoder_states",
        "nerloom.features.encoder.network",
        "nerloom.features.encoder.windows",
        "nerloom.features.encoder.pieces",
        "nerloom.features.encoder.runtime",
    }


@pytest.mark.parametrize("recipe", ["accurate", "distilled"])
def test_without_the_extra_a_recipe_stops_before_reading_anything(recipe, monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r'needs torch.*pip install "\.\[encoder\]"'):
        require_extras(load_config(None, {"recipe": recipe, "data.train": "absent.conll"}))


def test_on_python_3_15_the_remedy_is_another_python(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr("nerloom.features.encoder.settings.sys", SimpleNamespace(version_info=(3, 15, 0)))
    with pytest.raises(InputError, match=r"needs onnxruntime.* on Python 3\.14"):
        require_extras(load_config(None, {"recipe": "accurate", "data.train": "absent.conll"}))


def test_a_student_may_not_read_the_encoder():
    student = {"like": "crf", "features": ["encoder"], "harvest_from": "crf"}
    with pytest.raises(InputError, match=r"systems\.student\.features: .* Give that to its teacher"):
        load_config(None, {"data.train": "absent.conll", "systems.student": student})
