"""Stored `accurate` models, whose encoder is a tiny random BERT. Never remake these archives.

`expected.jsonl` is what the release that trained each one tagged, under tokenizers 0.23. Only the model of
format 1 needs torch, and `make test` runs the rest where there is none, under tokenizers 1.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

import nerloom
from storage.files import file_digests

pytest.importorskip("onnxruntime")

from nerloom.features.encoder.network import Network

SURE_TEXT = "It rained all day."


def unpacked(name, folder):
    shutil.unpack_archive(Path(__file__).with_name("stored") / f"{name}.zip", folder)
    return folder / ".nerloom", list(
        map(json.loads, (folder / "expected.jsonl").read_text("utf-8").splitlines())
    )


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpacked("int8-accurate", tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="module")
def tagger(stored):
    return nerloom.load(stored[0])


@pytest.fixture(scope="module")
def texts(stored):
    return [record["text"] for record in stored[1]]


@pytest.fixture
def read(monkeypatch):
    """The passages that the encoder is given."""
    passages, encode = [], Network.encode
    monkeypatch.setattr(Network, "encode", lambda self, words: passages.append(words) or encode(self, words))
    return passages


def check(found, records, tolerance):
    assert sum(len(record["entities"]) for record in records) > 20
    for entities, record in zip(found, records, strict=True):
        assert [list(entity[:5]) for entity in entities] == [
            [
                *(each[key] for key in ("start", "end", "label", "text")),
                pytest.approx(each["confidence"], abs=tolerance),
            ]
            for each in record["entities"]
        ]


def test_it_tags_without_torch_or_telemetry_and_loads_no_runtime_before_it_must(stored, texts):
    script = """
import json, os, sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "onnx", "onnx_ir", "onnxscript"]))
import nerloom, nerloom.tagger
assert not {"onnxruntime", "tokenizers"} & set(sys.modules)
print(json.dumps([each.entities for each in nerloom.load(sys.argv[1]).tag_many(sys.argv[2:])]))
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    output = subprocess.check_output([sys.executable, "-c", script, stored[0], *texts], env=environment)
    check(json.loads(output), stored[1], 0.01)


def test_it_says_how_to_install_what_it_needs(stored, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(nerloom.InputError, match=r"This model .* pip install onnxruntime"):
        nerloom.load(stored[0])


def test_a_tagger_outlives_its_folder(tmp_path, tagger, texts):
    orphan = nerloom.load(unpacked("int8-accurate", tmp_path)[0])
    shutil.rmtree(tmp_path / ".nerloom")
    assert [orphan.tag(text).entities for text in texts] == [tagger.tag(text).entities for text in texts]
    assert orphan.suggest(texts, 2) == tagger.suggest(texts, 2)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_a_documents_tags_depend_on_neither_its_batch_nor_the_threads(tagger, texts, threads, monkeypatch):
    alone = [tagger.tag(text).entities for text in (*texts, " ")]
    monkeypatch.setenv("NERLOOM_THREADS", threads)
    assert [each.entities for each in tagger.tag_many([" ", *texts[::-1]])] == alone[::-1]


@pytest.mark.parametrize("callers", [1, 2])
def test_passages_are_encoded_side_by_side(tagger, texts, callers, monkeypatch):
    both, encode = Barrier(2, timeout=20), Network.encode
    monkeypatch.setattr(Network, "encode", lambda self, words: (both.wait(), encode(self, words))[1])
    monkeypatch.setenv("NERLOOM_THREADS", "2")
    batches = [texts[:2]] if callers == 1 else [texts[:1], texts[1:2]]
    with ThreadPoolExecutor(callers) as pool:
        assert all(pool.map(lambda batch: list(tagger.tag_many(batch)), batches))


def test_the_encoder_is_spared_what_the_cheap_system_is_sure_of(tagger, texts, read):
    tagger.tag(SURE_TEXT)
    assert not read
    tagger.tag(f"{SURE_TEXT} " * 12 + texts[0])
    [words] = read
    assert "rained" not in "".join(words) and len(words) >= 40


def test_explain_names_the_system_that_decided_and_encodes_nothing_more(tagger, texts, read):
    text = f"{texts[0]} {SURE_TEXT}"
    entities = tagger.tag(text).entities
    *found, missed = tagger.explain(text, expected=["rained"])
    assert [each.entity for each in found] == entities and read[0] == read[1] and len(read) == 2
    assert missed.system == "quick" and "quick" in str(missed)
    deep = [each for each in found if each.system == "stacking"]
    assert deep and all(any("encoder" in it.text for it in each.evidence) for each in deep)
    assert not any("encoder" in each.text for each in missed.evidence)


def test_a_model_of_format_1_tags_as_it_did_and_is_left_as_it_was(tmp_path):
    pytest.importorskip("torch")
    storage, records = unpacked("format-1-accurate", tmp_path)
    before, tagger = file_digests(storage), nerloom.load(storage)
    check([tagger.tag(record["text"]).entities for record in records], records, 0.002)
    assert file_digests(storage) == before


def test_a_model_of_format_1_says_that_it_needs_torch(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(nerloom.InputError, match=r"from an earlier nerloom.* needs torch"):
        nerloom.load(unpacked("format-1-accurate", tmp_path)[0])


def test_the_cheap_system_is_never_sure_where_case_is_odd(tagger, read):
    tagger.tag("it rained all day.")
    assert read
