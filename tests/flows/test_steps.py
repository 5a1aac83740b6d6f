import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pytest
from pydantic import BaseModel

from storage.checkpoints import InputFile, Store, key_of
from tasks.run import Builder, InputChanged, Missing, Observer, Step, report_progress
from tasks.sources import fingerprint


@dataclass
class Spec:
    k: int
    extra: object = None


class Settings(BaseModel):
    rate: float


def write(folder, **arguments):
    report_progress(1, 2)
    (folder / "out").write_text("done")


def fail_on_flag(folder, number, flag):
    if number == 2 and Path(flag).exists():
        raise RuntimeError("broken")
    (folder / "out").write_text(str(number))


def append_to_input(folder, file):
    file.path.write_text(file.path.read_text() + "more")


def key(value):
    return key_of(Step("step", write, value=value).ingredients())


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def test_different_values_have_different_keys():
    values = [None, 1, "1", True, 1.5, [], {}, [1], [[1]], [1, 2], [2, 1], {"a": 1}, {"a": {}}, {"b": 1}]
    values += [{"a": 1, "b": 2}, {"b": 2, "a": 1}, Spec(1), Spec(2), Spec(1, Settings(rate=0.1))]
    values += [Spec(1, Settings(rate=0.2)), [Spec(1)], [Spec(1), Spec(1)]]
    assert len(set(map(key, values))) == len(values)


def test_a_file_is_keyed_by_its_name_and_bytes_alone(tmp_path):
    def key_of_file(name, text):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
        return key({"files": [InputFile(path)]})

    assert key_of_file("a/PER.txt", "Ada") == key_of_file("b/PER.txt", "Ada")
    assert key_of_file("a/PER.txt", "Ada") != key_of_file("a/LOC.txt", "Ada")
    assert key_of_file("a/PER.txt", "Ada") != key_of_file("a/PER.txt", "Adam")


def test_a_bare_path_is_refused_since_its_bytes_would_go_unwatched():
    with pytest.raises(TypeError, match=r"value\.extra .* InputFile"):
        key(Spec(1, Path("train.conll")))


def test_the_source_closure_follows_every_import_that_can_run(tmp_path, monkeypatch):
    modules = {
        "__init__": "",
        "stage": "from . import near\nif TYPE_CHECKING:\n import toy.hints\n"
        "def build():\n from toy.plugins import load\n import yaml",
        "near": "TEMPLATE = 'page.html'",
        "hints": "",
        "unused": "import polars",
        "plugins/__init__": "from importlib import import_module as load",
        "plugins/crf": "import sklearn.base",
    }
    for name, source in {f"{name}.py": text for name, text in modules.items()}.items() | {
        ("page.html", "<p>")
    }:
        (tmp_path / "toy" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "toy" / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    found = fingerprint("toy.stage")
    assert set(found["source"]) == {
        "toy.stage",
        "toy.near",
        "toy.near:page.html",
        "toy.plugins",
        "toy.plugins.crf",
    }
    assert set(found["library"]) == {"Python", "yaml", "sklearn"}
    assert found["library"]["yaml"] == import_module("yaml").__version__
    assert "toy.stage" not in sys.modules


def test_training_depends_on_the_learners_and_not_on_the_machinery():
    sources = fingerprint("tasks.train")["source"]
    assert "nerloom.learners.memory.learner" in sources
    assert not {"tasks.run", "tasks.publish", "storage.checkpoints"} & set(sources)


def test_a_rebuild_says_what_changed(store, tmp_path):
    def reasons(text, k):
        (tmp_path / "train.conll").write_text(text)
        builder = Builder(store=store)
        builder.step(Step("train", write, file=InputFile(tmp_path / "train.conll"), spec=Spec(k)))
        return builder.reasons

    assert reasons("a", 5) == ["train: not built yet"]
    assert reasons("a", 5) == []
    assert reasons("ab", 9) == ["train: train.conll changed; spec.k went from 5 to 9"]


def test_a_failed_batch_resumes_at_the_step_that_failed(store, tmp_path):
    (flag := tmp_path / "flag").touch()
    steps = [Step(f"fold-{number}", fail_on_flag, number=number, flag=str(flag)) for number in range(3)]
    with pytest.raises(RuntimeError, match="broken"):
        Builder(store=store).steps(steps)
    flag.unlink()
    builder = Builder(store=store)
    assert [(made.path / "out").read_text() for made in builder.steps(steps)] == ["0", "1", "2"]
    assert builder.reasons == ["fold-2: not built yet"]


def test_nothing_is_stored_if_an_input_changes_while_it_is_read(store, tmp_path):
    (path := tmp_path / "train.conll").write_text("a")
    with pytest.raises(InputChanged, match=r"train\.conll changed"):
        Builder(store=store).step(Step("ingest", append_to_input, file=InputFile(path)))
    assert not list(store.entries())


def test_a_dry_run_stops_at_what_is_missing(store):
    with pytest.raises(Missing) as stopped:
        Builder(store=Store(store.root, read_only=True)).steps([Step(name, write) for name in "abc"])
    assert stopped.value.reasons == ["a and 2 more: not built yet"]
    assert not store.root.exists()


def test_progress_within_a_step_reaches_the_observer(store):
    observer, seen = Observer(), []
    observer.progress = seen.append
    Builder(store=store, observer=observer).step(Step("a", write))
    report_progress(1, 4)
    assert seen == [0.0, 0.5, 1.0]
