"""Each command and recipe on a tiny input and on a large one, and two cores against one.

Run as: python -m benchmarks.scaling DATA [--only commands|recipes|growth|cores|msra]
"""

import gzip
import json
import os
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import nerloom
from benchmarks.commands import Cost, cost
from benchmarks.common import (
    CHINESE,
    ENGLISH,
    cores_limited_to,
    print_table,
    read_split,
    run_tables,
    run_until,
    timed,
    token_count,
    write_conll,
)
from nerloom.config import load_config
from nerloom.corpus.document import Document
from nerloom.evaluation.scores import score
from nerloom.model.parts import load_part
from nerloom.sample import FOLDER
from nerloom.tagger import Deployment, Tagger

_SHIPPED = Path(__file__).parents[1] / "pipeline_config.yaml"
_SENTENCE = "Ada Okafor joined Siemens in Berlin."
_NEWS = Path("raw/en/allsides-news.txt.gz")
"""Text that no setting was chosen on."""
_WORDS = 100_000_000


def _news(data: Path, words: int, path: Path) -> Path:
    """About so many words, a document a line, starting again when the file runs out."""
    with path.open("wb") as file:
        while words > 0:
            with gzip.open(data / _NEWS) as lines:
                for line in lines:
                    if words > 0:
                        file.write(line)
                        words -= line.count(b" ") + 1
    return path


def _figures(measured: Cost) -> list[str]:
    return [f"{measured.seconds:.2f}", f"{measured.megabytes:,.0f}"]


def _gold(data: Path) -> list[object]:
    return ["--train", data / ENGLISH / "train.conll", "--dev", data / ENGLISH / "dev.conll", "--no-tracking"]


def commands(data: Path, storage: Path) -> None:
    environment = os.environ | {"PREFECT_HOME": str(storage / "prefect")}
    cold = environment | {"NUMBA_CACHE_DIR": str(storage / "kernels")}
    gold, model = FOLDER / "en" / "test.jsonl", storage / "conll"
    cost("run", *_gold(data), "--storage", model)
    once = {
        "The shipped config, first ever: kernels compile, Prefect makes its database": (
            ["run", _SHIPPED, "--storage", storage / "first"],
            cold,
        ),
        "The shipped config, in a new store": (
            ["run", _SHIPPED, "--storage", storage / "second"],
            environment,
        ),
        "The same again, all cached": (["run", _SHIPPED, "--storage", storage / "second"], environment),
        "In a new store, `--no-tracking`": (
            ["run", _SHIPPED, "--storage", storage / "third", "--no-tracking"],
            None,
        ),
        "The same again, `--no-tracking`": (
            ["run", _SHIPPED, "--storage", storage / "third", "--no-tracking"],
            None,
        ),
        "`bulk` on the sample, under Prefect": (["bulk", model, gold, "-o", storage / "bulk"], environment),
    }
    repeated = [
        ["--help"],
        ["status", _SHIPPED, "--storage", storage / "third"],
        ["tag", model],
        ["explain", model, _SENTENCE],
        ["suggest", model, FOLDER / "en" / "raw.txt"],
        ["eval", model, gold],
        ["score", gold, gold],
        ["check", gold],
        ["convert", gold, "--to", "conll"],
        ["models", "--storage", model],
    ]

    def rows() -> Iterator[list[str]]:
        for name, (words, env) in once.items():
            yield [name, *_figures(cost(*words, env=env))]
        for words in repeated:
            yield [f"`{words[0]}`", *_figures(sorted(cost(*words, input=_SENTENCE) for _ in range(3))[1])]

    print_table(["On a tiny input", "Seconds", "Peak MB"], rows())


def recipes(data: Path, storage: Path) -> None:
    test = read_split(data, ENGLISH, "test")
    words = _WORDS // 200
    texts = _news(data, words, storage / "news.txt").read_text("utf-8").splitlines()

    def rows() -> Iterator[list[object]]:
        for recipe in ("fast", "boosting", "ensemble", "memory"):
            untuned = ["--set", "tune.enabled=false"] * (recipe == "memory")
            training = cost("run", *_gold(data), "--recipe", recipe, "--storage", storage / recipe, *untuned)
            tagger = nerloom.load(storage / recipe)
            latency = median(timed(partial(tagger.tag, _SENTENCE))[1] for _ in range(9))
            _, seconds = timed(partial(list, tagger.tag_many(texts)))  # Once, or HanTa would know the words.
            f1 = 100 * score(test, list(tagger.tag_many(test))).f1
            yield [
                f"`{recipe}`",
                f"{f1:.2f}",
                *_figures(training),
                f"{words / seconds:,.0f}",
                f"{1000 * latency:.1f}",
            ]

    print_table(["Recipe", "Test F1", "Training, s", "Peak MB", "Words a second", "One sentence, ms"], rows())


def growth(data: Path, storage: Path) -> None:
    model = storage / "small"
    small, large = (_news(data, words, storage / f"{words}.txt") for words in (_WORDS // 100, _WORDS // 10))
    gold_size = token_count(read_split(data, ENGLISH, "train"))

    def training(times: int) -> Cost:
        """On news that a model has labelled, so that ten times the data is not ten copies."""
        lines = _news(data, times * gold_size * 5 // 6, storage / "raw.txt").read_text("utf-8").splitlines()
        labelled = write_conll(nerloom.load(model).tag_many(map(Document, lines)), storage / "labelled.conll")
        return cost("run", "--train", labelled, "--storage", storage / f"train-{times}", "--no-tracking")

    def harvest(text: Path) -> Cost:
        config = _harvest_config(data, text, storage / f"harvest-{text.stem}")
        run_until(load_config(config), "stack")
        return cost("run", config, "--only", "harvest", "--no-tracking")

    def rows() -> Iterator[list[str]]:
        cost("run", *_gold(data), "--storage", model)
        pairs = {
            "`tag`, 1M and 10M words": lambda: [cost("tag", model, text) for text in (small, large)],
            "`bulk`, the same": lambda: [
                cost("bulk", model, text, "-o", text.with_suffix(""), "--no-tracking")
                for text in (small, large)
            ],
            "`suggest`, the same": lambda: [cost("suggest", model, text) for text in (small, large)],
            "`harvest`, the same": lambda: [harvest(text) for text in (small, large)],
            "The `fast` chain, at CoNLL's size and ten times it": lambda: [training(1), training(10)],
        }
        for name, measure in pairs.items():
            once, tenfold = measure()
            yield [name, *_figures(once), *_figures(tenfold), f"{tenfold.seconds / once.seconds:.1f}×"]
        huge = cost("tag", model, _news(data, _WORDS, storage / "huge.txt"))
        yield ["`tag`, 100M words", "", "", *_figures(huge), ""]

    print_table(["Work", "Seconds", "Peak MB", "Tenfold: seconds", "Peak MB", "Growth"], rows())


def _harvest_config(data: Path, text: Path, folder: Path) -> Path:
    """`fast` harvesting all of `text`, and learning no vectors from it."""
    settings = {
        "data": {"train": str(data / ENGLISH / "train.conll"), "unannotated": str(text)},
        "featurize": {"sets": {"word_vectors": []}},
        "systems": {"student": {"like": "crf", "harvest_from": "stacking"}},
        "harvest": {"max_words": _WORDS},
    }
    folder.mkdir()
    (folder / "config.yaml").write_text(json.dumps(settings))
    return folder / "config.yaml"


def cores(data: Path, storage: Path) -> None:
    """Medians of runs that take turns, since other work on the machine comes and goes."""
    text = _news(data, _WORDS // 25, storage / "news.txt")
    lines = text.read_text("utf-8").splitlines()

    def seconds(threads: int, turn: int) -> tuple[float, float, float]:
        path = _harvest_config(data, text, storage / f"{threads}-{turn}")
        config = load_config(path, {"systems.lone_sentences": None})
        with cores_limited_to(threads):
            job = run_until(config, "harvest")
        parts = job.stage("stack").result.parts_of("stacking")
        tagger = Tagger([load_part(part.path) for part in parts], Deployment("en", False, None))
        _, tagging = timed(lambda: deque(tagger.tag_many(lines), 0), threads)
        return job.stage("train").seconds, job.stage("harvest").seconds, tagging

    one, two = np.median([[seconds(threads, turn) for threads in (1, 2)] for turn in range(3)], axis=0)
    work = ("Five folds and the full fit", "Harvesting 4M words", "Tagging 4M words")
    print_table(
        ["Work", "A core, s", "Two cores, s", "Gain"],
        ([name, f"{a:.2f}", f"{b:.2f}", f"{a / b:.2f}×"] for name, a, b in zip(work, one, two, strict=True)),
    )


def msra(data: Path, storage: Path) -> None:
    def rows() -> Iterator[list[str]]:
        for recipe in ("fast", "boosting"):
            words = [
                "--train",
                *(data / CHINESE).glob("train.*"),
                "--recipe",
                recipe,
                "--storage",
                storage / recipe,
            ]
            yield [f"`{recipe}`", *_figures(cost("run", *words, "--no-tracking"))]

    print_table(["The chain on MSRA", "Seconds", "Peak MB"], rows())


if __name__ == "__main__":
    run_tables(__doc__, {each.__name__: each for each in (commands, recipes, growth, cores, msra)})
