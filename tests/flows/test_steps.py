import json
import shutil
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pytest
from pydantic import BaseModel

from storage.checkpoints import InputFile, Store
from storage.keys import fingerprint
from storage.steps import InputChanged, Step, report_progress
from tasks.running.run import Run
from tasks.running.watching import Observer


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
    return Step("step", write, value=value).key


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
        "plugins/__init__": "def load():\n from toy.plugins import crf",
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


def test_a_key_survives_an_unrelated_edit_and_the_arrival_of_torch(tmp_path):
    for package in ("nerloom", "tasks", "storage"):
        ignored = shutil.ignore_patterns("__pycache__", "*.jsonl")
        shutil.copytree(Path(__file__).parents[2] / package, tmp_path / package, ignore=ignored)
    steps = ["ingest", "segment", "train", "report", "encoding", "encoder_weights"]
    script = (
        "import json; from storage.keys import fingerprint; "
        f"print(json.dumps({{name: fingerprint('tasks.steps.' + name) for name in {steps}}}))"
    )

    def fingerprints():
        return json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))

    history = [fingerprints()]

    def changed_by(file):
        with (tmp_path / file).open("a") as edited:
            edited.write("\n")
        history.append(fingerprints())
        return [name for name, now in history[-1].items() if now != history[-2][name]]

    assert [name for name, now in history[0].items() if "torch" in now["library"]] == ["encoder_weights"]
    assert changed_by("tasks/train.py") == changed_by("nerloom/config/schema.py") == []
    assert changed_by("nerloom/evaluation/report.css") == ["report"]
    assert {"train"} <= set(changed_by("nerloom/learners/crf/gradient.py")) <= {"segment", "train", "report"}


def test_a_kernel_is_compiled_again_when_one_that_it_calls_is_edited(tmp_path):
    (package := tmp_path / "sums").mkdir()
    (package / "__init__.py").touch()
    kernel = "from nerloom.base.kernels import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
    (package / "outer.py").write_text(kernel.format("from sums.inner import inner", "outer", "inner()"))

    def result_and_hits(value):
        (package / "inner.py").write_text(kernel.format("", "inner", value))
        script = "from sums.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).split()

    assert [result_and_hits(value) for value in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_a_rebuild_says_what_changed(store, tmp_path):
    def reasons(text, k):
        (tmp_path / "train.conll").write_text(text)
        builder = Run(store)
        builder.step(Step("train", write, file=InputFile(tmp_path / "train.conll"), spec=Spec(k)))
        return builder.stage.reasons

    assert reasons("a", 5) == ["train: not built yet"]
    assert reasons("a", 5) == []
    assert reasons("ab", 9) == ["train: train.conll changed; spec.k went from 5 to 9"]


def test_a_failed_batch_resumes_at_the_step_that_failed(store, tmp_path):
    (flag := tmp_path / "flag").touch()
    steps = [Step(f"fold-{number}", fail_on_flag, number=number, flag=str(flag)) for number in range(3)]
    with pytest.raises(RuntimeError, match="broken"):
        Run(store).steps(steps)
    flag.unlink()
    builder = Run(store)
    assert [(made.path / "out").read_text() for made in builder.steps(steps)] == ["0", "1", "2"]
    assert builder.stage.reasons == ["fold-2: not built yet"]


def test_nothing_is_stored_if_an_input_changes_while_it_is_read(store, tmp_path):
    (path := tmp_path / "train.conll").write_text("a")
    with pytest.raises(InputChanged, match=r"train\.conll changed"):
        Run(store).step(Step("ingest", append_to_input, file=InputFile(path)))
    assert not list(store.entries())


def test_a_dry_run_stops_at_what_is_missing(store):
    dry = Run(Store(store.root, read_only=True))
    stage = dry.perform(lambda run: run.steps([Step(name, write) for name in "abc"]), [])
    assert (stage.status, stage.reasons) == ("would run", ["a and 2 more: not built yet"])
    assert not store.root.exists()


def test_progress_within_a_step_reaches_the_observer(store):
    observer, seen = Observer(), []
    observer.progress = seen.append
    Run(store, watch=lambda _: nullcontext(observer)).perform(lambda run: run.step(Step("a", write)), [])
    report_progress(1, 4)
    assert seen == [0.0, 0.5, 1.0]
