import json
import shutil
import subprocess
from pathlib import Path

import pytest

import flows
import nerloom
from benchmarks.commands import NERLOOM
from flows.training import chain, training_run
from nerloom.config import load_config
from storage.files import files_in
from storage.registry import Registry

CONFIG = """
recipe: memory
data: {train: train.jsonl, dev: dev.jsonl, unannotated: raw.txt, gazetteers: lists}
tune: {enabled: false}
train: {folds: 3}
"""


class Project:
    """A copy of the English sample, with a config that gives every stage but two some work."""

    def __init__(self, folder):
        self.folder = folder
        self.config, self.storage = folder / "pipeline_config.yaml", folder / ".nerloom"
        self.registry = Registry(self.storage)

    def copy(self, folder):
        return Project(shutil.copytree(self.folder, folder))

    def run(self, overrides=None, **how):
        """In this process, without Prefect's server."""
        return flows.train(load_config(self.config, overrides), tracking=False, **how)

    def built(self, overrides=None, **how):
        return [stage.name for stage in self.run(overrides, **how).stages if stage.status == "built"]

    def status(self, overrides=None):
        config = load_config(self.config, overrides)
        chain(dry := training_run(config, dry=True), config)
        return dry.stages

    def command(self, *words, **how):
        return subprocess.run(
            [NERLOOM, *map(str, words)], cwd=self.folder, capture_output=True, text=True, **how
        )

    def rewritten(self, name, change):
        """The path of a new annotated file, made by `change` from the records of the one named."""
        records = [json.loads(line) for line in (self.folder / name).read_text().splitlines()]
        path = self.folder / f"{len(list(self.folder.iterdir()))}-{name}"
        path.write_text("".join(json.dumps(record) + "\n" for record in change(records)))
        return str(path)

    def snapshot(self):
        """Every file of the store that holds anything, with the time of its last change."""
        statuses = {name: path.stat() for name, path in files_in(self.storage).items()}
        return {name: status.st_mtime_ns for name, status in statuses.items() if status.st_size}


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    source = Path(nerloom.__file__).parent / "sample" / "en"
    project = Project(shutil.copytree(source, tmp_path_factory.mktemp("sample") / "project"))
    project.config.write_text(CONFIG)
    # A user's own modules, named like our packages.
    for name in ("tasks.py", "flows.py", "storage/__init__.py"):
        (project.folder / name).parent.mkdir(exist_ok=True)
        (project.folder / name).write_text("raise SystemExit('a module of the user was imported')")
    return project


@pytest.fixture(scope="session")
def trained_sample(sample, tmp_path_factory):
    project = sample.copy(tmp_path_factory.mktemp("trained") / "project")
    project.run()
    return project


@pytest.fixture
def fresh(sample, tmp_path):
    return sample.copy(tmp_path / "project")


@pytest.fixture
def trained(trained_sample, tmp_path):
    """Moved to another folder since it was trained, which must cost nothing."""
    return trained_sample.copy(tmp_path / "project")
