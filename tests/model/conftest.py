import json

import pytest

from benchmarks.common import train as run_chain
from nerloom.config import load_config
from nerloom.sample import FOLDER


def sample_settings(language):
    sample = FOLDER / language
    files = {f"data.{split}": sample / f"{split}.jsonl" for split in ("train", "dev", "test")}
    return files | {"data.unannotated": sample / "raw.txt", "data.gazetteers": sample / "lists"}


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """Trains on a sample, or else on `records` alone."""

    def train(language="en", records=None, storage=None, **settings):
        folder = tmp_path_factory.mktemp("run")
        data = sample_settings(language)
        if records is not None:
            data = {"data.train": folder / "train.jsonl", "language": language}
            data["data.train"].write_text("\n".join(map(json.dumps, records)))
        return run_chain(load_config(None, data | {"storage": storage or folder / "store"} | settings))

    return train


@pytest.fixture(scope="session")
def fast(train):
    return train()


@pytest.fixture
def records():
    return lambda split: list(
        map(json.loads, (FOLDER / "en" / f"{split}.jsonl").read_text("utf-8").splitlines())
    )
