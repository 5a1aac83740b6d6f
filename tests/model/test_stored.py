"""What users stored with a release must open, whole, in every later one. Never remake these archives.

Each holds a project of the release that introduced its format: the config, a registry with the live
model, and `expected.jsonl`, which is what that release's `nerloom tag` wrote for a few lines.
"""

import json
import shutil
from pathlib import Path

import pytest

import nerloom
from nerloom.config import load_config
from nerloom.model.folder import FORMAT, MANIFEST, find_model
from storage.registry import Registry

STORED = Path(__file__).with_name("stored")
NAMES = [
    f"format-{number}-{kind}" for number in range(1, FORMAT + 1) for kind in ("crf", "memory", "boosting")
]


@pytest.fixture
def unpack(tmp_path):
    def unpack(name):
        shutil.unpack_archive(STORED / f"{name}.zip", tmp_path)
        return load_config(tmp_path / "pipeline_config.yaml").storage

    return unpack


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_model_tags_as_it_did(name, unpack, tmp_path):
    storage = unpack(name)
    registry, tagger = Registry(storage), nerloom.load(storage)
    assert registry.model(registry.live()) and list(registry.read().versions) == [registry.live()]
    assert name.endswith(tagger.system.spec.learner)
    records = list(map(json.loads, (tmp_path / "expected.jsonl").read_text("utf-8").splitlines()))
    assert sum(len(record["entities"]) for record in records) > 20
    for record in records:
        expected = [
            each | {"id": None, "confidence": pytest.approx(each["confidence"], abs=1e-3)}
            for each in record["entities"]
        ]
        assert [entity._asdict() for entity in tagger.tag(record["text"]).entities] == expected


def test_a_newer_format_is_refused(unpack):
    manifest = find_model(unpack(NAMES[0])) / MANIFEST
    manifest.write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(nerloom.InputError, match="Upgrade nerloom"):
        nerloom.load(manifest.parent)


@pytest.mark.parametrize("name", NAMES[:3])
@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(path.read_bytes()[:-2] + b"\xa5\x5a"),
    ],
    ids=["deleted", "truncated", "altered"],
)
def test_damage_to_any_file_is_refused(name, damage, unpack):
    model = find_model(unpack(name))
    for path in [path for path in model.rglob("*") if path.is_file() and path.name != "README.md"]:
        whole = path.read_bytes()
        damage(path)
        with pytest.raises(nerloom.InputError, match=r"damaged|no model here"):
            nerloom.load(model)
        path.write_bytes(whole)
