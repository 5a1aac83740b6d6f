import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from storage import files
from storage.checkpoints import Store, key_of

INGREDIENTS = {"setting": {"k": "5"}}
KEY = key_of(INGREDIENTS)


def fill(folder):
    (folder / "inner").mkdir()
    (folder / "inner" / "weights.bin").write_bytes(b"0123456789")
    (folder / "labels.txt").write_text("PER")
    return ["2 files"]


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def test_looking_creates_nothing(store):
    assert store.find("train/crf", KEY) is None
    assert not store.root.exists()


def test_a_built_checkpoint_is_found_with_its_messages(store):
    built = store.build("train/crf", INGREDIENTS, fill)
    found = store.find("train/crf", KEY)
    assert found.checkpoint == built.checkpoint
    assert found.manifest.messages == ["2 files"]
    assert list(files.files_in(found.checkpoint.path)) == ["inner/weights.bin", "labels.txt"]


def test_a_part_keeps_its_digest_when_another_file_changes(store):
    first = store.build("a", INGREDIENTS, fill).checkpoint
    second = store.build("b", INGREDIENTS, lambda folder: (folder / "labels.txt").write_text("PER") and None)
    assert first.digest != second.checkpoint.digest
    assert first.file("labels.txt").digest == second.checkpoint.file("labels.txt").digest
    assert first.file("labels.txt").path.read_text() == "PER"


def alter_keeping_size_and_time(entry):
    path = entry.checkpoint.path / "labels.txt"
    before = path.stat()
    time.sleep(0.02)  # File times move in ticks of a few milliseconds.
    path.write_text("LOC")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "truncated": lambda entry: os.truncate(entry.checkpoint.path / "inner/weights.bin", 4),
    "altered": alter_keeping_size_and_time,
    "deleted": lambda entry: (entry.checkpoint.path / "labels.txt").unlink(),
    "added to": lambda entry: (entry.checkpoint.path / "stray").touch(),
    "folder deleted": lambda entry: shutil.rmtree(entry.checkpoint.path),
    "manifest truncated": lambda entry: os.truncate(entry.home / f"{KEY}.json", 30),
    "manifest replaced": lambda entry: (entry.home / f"{KEY}.json").write_text("[]"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_checkpoint_is_a_miss_and_is_mended(store, damage):
    entry = store.build("step", INGREDIENTS, fill)
    digests = files.file_digests(entry.checkpoint.path)
    DAMAGE[damage](entry)
    assert store.find("step", KEY) is None
    assert files.file_digests(store.build("step", INGREDIENTS, fill).checkpoint.path) == digests


def test_a_copied_store_is_read_once_and_then_trusted(store, tmp_path, monkeypatch):
    store.build("step", INGREDIENTS, fill)
    time.sleep(0.02)
    copy = Store(shutil.copytree(store.root, tmp_path / "copy"))
    read, digest = [], files.file_digest
    monkeypatch.setattr(files, "file_digest", lambda path: read.append(path) or digest(path))
    assert copy.find("step", KEY) and copy.find("step", KEY) and store.find("step", KEY)
    assert len(read) == 2


def test_a_failed_build_leaves_no_files(store):
    def fail(folder):
        fill(folder)
        raise OSError("No space left on device")

    with pytest.raises(OSError):
        store.build("step", INGREDIENTS, fail)
    assert not files.files_in(store.root / "checkpoints")


def test_an_array_that_numpy_wrote_only_in_part_is_not_stored(store):
    def stump(folder):
        np.save(path := folder / "weights.npy", np.ones(100))
        os.truncate(path, path.stat().st_size - 1)

    with pytest.raises(OSError, match="only in part"):
        store.build("step", INGREDIENTS, stump)
    assert store.build("step", INGREDIENTS, lambda folder: np.save(folder / "empty.npy", np.ones((0, 3))))


def test_a_killed_build_leaves_neither_a_checkpoint_nor_a_lock(store):
    script = f"""
import os, pathlib
from storage.checkpoints import Store
def die(folder):
    (folder / "half").write_text("x")
    os.kill(os.getpid(), 9)
Store(pathlib.Path({str(store.root)!r})).build("step", {INGREDIENTS!r}, die)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert store.find("step", KEY) is None
    assert "half" not in store.build("step", INGREDIENTS, fill).checkpoint.digests


def test_rivals_for_one_step_build_it_once(store):
    builds = []

    def slowly(folder):
        builds.append(folder)
        time.sleep(0.1)
        fill(folder)

    with ThreadPoolExecutor(4) as pool:
        entries = list(pool.map(lambda _: store.build("step", INGREDIENTS, slowly), range(4)))
    assert len(builds) == 1
    assert len({entry.checkpoint for entry in entries}) == 1


def test_a_forced_rebuild_leaves_the_files_that_others_are_reading(store):
    first = store.build("step", INGREDIENTS, fill)
    inode = (first.checkpoint.path / "labels.txt").stat().st_ino
    second = store.build("step", INGREDIENTS, fill, since=time.time())
    assert second.manifest.built_at > first.manifest.built_at
    assert (second.checkpoint.path / "labels.txt").stat().st_ino == inode
