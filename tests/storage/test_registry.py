import json
from datetime import UTC, datetime

import numpy as np
import pytest

from nerloom.base.errors import InputError
from nerloom.model.folder import write_model
from storage.registry import Ledger, Registry, Version, version_of


def model(folder, weights, card="F1 90"):
    folder.mkdir()
    (folder / "weights").write_text(weights)
    write_model(folder, {}, np.zeros(0, np.uint64), card, language="en")
    return folder


@pytest.fixture
def registry(tmp_path):
    """Four versions, of which the last is live."""
    registry, ledger = Registry(tmp_path / "store"), Ledger()
    for weights in "abcd":
        registry.add(added := model(tmp_path / weights, weights))
        ledger.latest = version_of(added)
        ledger.versions[ledger.latest] = Version(added=datetime.now(UTC), system="crf", dev_f1=0.9)
    registry.write(ledger)
    registry.make_live(ledger.latest)
    return registry


def test_a_version_is_named_by_its_weights_and_not_by_its_card(tmp_path):
    first, reworded = model(tmp_path / "1", "a"), model(tmp_path / "2", "a", card="F1 88")
    assert version_of(first) == version_of(reworded) != version_of(model(tmp_path / "3", "b"))


def test_promoting_an_earlier_version_rolls_back_the_live_one(registry):
    names = list(registry.read().versions)
    assert registry.promote(names[1][:6]) == registry.live() == names[1]
    assert (registry.root / "live").read_text().strip() == f"models/{names[1]}"
    assert [record.standing for record in registry.read().versions.values()] == ["passed"] * 3 + [
        "rolled back"
    ]
    registry.promote(names[3])
    assert {record.standing for record in registry.read().versions.values()} == {"passed"}


@pytest.mark.parametrize("name", ["", "zzz", "../models"])
def test_an_unknown_version_is_refused(registry, name):
    with pytest.raises(InputError, match="No version"):
        registry.promote(name)


def test_a_damaged_version_cannot_go_live(registry):
    first, *_, last = registry.read().versions
    (registry.folder(first) / "weights").write_text("")
    with pytest.raises(InputError, match="damaged"):
        registry.promote(first)
    assert registry.live() == last


@pytest.mark.parametrize(("keep", "left"), [(0, [0, 3]), (2, [0, 2, 3])])
def test_prune_keeps_the_live_the_latest_and_the_recent(registry, keep, left):
    names = list(registry.read().versions)
    registry.promote(names[0])
    assert registry.prune(keep) > 0
    assert [index for index, name in enumerate(names) if registry.model(name)] == left
    assert list(registry.read().versions) == names


def test_a_ledger_of_a_newer_format_is_refused_and_nothing_is_pruned(registry):
    path, names = registry.folder("ledger.json"), list(registry.read().versions)
    assert json.loads(path.read_text())["format"] == 2
    path.write_text('{"format": 3, "versions": []}')
    with pytest.raises(InputError, match=r"ledger has format 3.*Upgrade"):
        registry.prune(keep=0)
    assert all(map(registry.model, names))
