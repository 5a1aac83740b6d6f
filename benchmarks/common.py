"""What the benchmarks share: the corpora's layout, runs of the chain, and Markdown tables."""

import os
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import flows
import nerloom
from flows.outcome import Outcome
from nerloom.config import Config, load_config
from nerloom.corpus.document import Document
from nerloom.corpus.parquet import load_documents
from nerloom.corpus.reading import read_corpus
from nerloom.corpus.writing import write_documents
from nerloom.evaluation.scores import score
from nerloom.learners.base import Examples
from nerloom.system import InstanceMaker, Labelled
from nerloom.text.segment import token_spans

ENGLISH, GERMAN, CHINESE = "conll03-en", "conll03-de", "msra"
LANGUAGES = {GERMAN: "de", "germeval14": "de", "conll02-es": "es", CHINESE: "zh", "resume-zh": "zh"}


def corpus_config(
    data: Path, corpus: str, recipe: str, storage: Path, *, resources: bool = False, **settings: Any
) -> Config:
    """`data` holds CORPUS/{train,dev,test}.*, raw/LANGUAGE/ and gazetteers/LANGUAGE/."""
    language = LANGUAGES.get(corpus, "en")
    values: dict[str, Any] = {"language": language, "recipe": recipe, "storage": storage}
    values |= {f"data.{path.name.partition('.')[0]}": path for path in (data / corpus).glob("*.*")}
    if resources:
        values |= {
            "data.unannotated": data / "raw" / language,
            "data.gazetteers": data / "gazetteers" / language,
        }
    return load_config(None, values | settings)


def run_until(config: Config, last: str) -> Outcome:
    """The chain without Prefect's server, up to and including the stage `last`."""
    return flows.train(config, tracking=False, until=last)


@dataclass(frozen=True)
class Trained(Outcome):
    seconds: float
    cpu_seconds: float

    @property
    def names(self) -> list[str]:
        return [system["name"] for system in self.systems]

    def scores(self, split: str, system: str | None = None) -> dict[str, Any]:
        """By default, of the system that would be published."""
        return next(each[split] for each in self.systems if each["name"] == (system or self.selected))

    def f1(self, split: str, system: str | None = None) -> float:
        """As a percentage."""
        return round(100 * self.scores(split, system)["f1"], 2)


def train(config: Config) -> Trained:
    """Up to the model, leaving out the registry, whose gate has no say in a benchmark."""
    wall, cpu = time.perf_counter(), time.process_time()
    outcome = run_until(config, "evaluate")
    return Trained(**vars(outcome), seconds=time.perf_counter() - wall, cpu_seconds=time.process_time() - cpu)


def read_split(data: Path, corpus: str, split: str) -> list[Document]:
    return read_corpus(sorted((data / corpus).glob(f"{split}.*"))).documents


def bare_f1(model: Path, gold: Sequence[Document]) -> str:
    """On the texts alone, without the tokens and sentences that their file gave."""
    found = nerloom.load(model).tag_many(each.text for each in gold)
    return f"{100 * score(gold, found).f1:.2f}"


def token_count(documents: Iterable[Document]) -> int:
    return sum(len(document.tokens.starts) for document in documents if document.tokens)


def write_conll(documents: Iterable[Document], path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        write_documents(documents, file, "conll")
    return path


@contextmanager
def cores_limited_to(cores: int) -> Iterator[None]:
    """Pins every thread, since polars has a pool of its own. This needs Linux."""

    def pin(allowed: Iterable[int]) -> None:
        for thread in Path("/proc/self/task").iterdir():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), allowed)

    before = os.sched_getaffinity(0)
    pin(sorted(before)[:cores])
    try:
        yield
    finally:
        pin(before)


def timed[Result](work: Callable[[], Result], threads: int = 2) -> tuple[Result, float]:
    """The result, and the wall time in seconds."""
    with cores_limited_to(threads):
        started = time.perf_counter()
        return work(), time.perf_counter() - started


def run_tables(description: str | None, tables: Mapping[str, Callable[[Path, Path], None]]) -> None:
    """The command line of a benchmark whose tables each take the data folder and a scratch folder."""
    parser = ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--only", action="append", choices=list(tables), help="by default, every table")
    parser.add_argument("--storage", type=Path, help="keeps the work, so a second run's times mean nothing")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        for name in options.only or tables:
            (folder := (options.storage or Path(temporary)) / name).mkdir(parents=True, exist_ok=True)
            tables[name](options.data.absolute(), folder)


def recipe_examples(data_folder: Path, corpus: str, recipe: str, system: str) -> dict[str, Examples]:
    """Each split's instances, as a first-stage system would get them at its widest window."""
    with TemporaryDirectory() as storage:
        config = corpus_config(data_folder, corpus, recipe, Path(storage))
        features = run_until(config, "featurize").stage("featurize").result
        spec = features.plan.untuned_spec(system)
        maker, examples = InstanceMaker(spec), {}
        for split, files in features.tables.items():
            table, documents = files.open(), load_documents(features.tokens.corpus.documents(split).path)
            spans = token_spans(documents, table.tokens, spec.labels)
            examples[split] = maker.examples(Labelled(table, spans), learn=split == "train")
        return examples


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row as soon as it is measured."""
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
