"""What the benchmarks share: the corpora's layout, runs of the chain, and Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flows.training_job import TrainingJob
from nerloom.config import Config, load_config
from nerloom.corpus.parquet import load_documents
from nerloom.learners.base import Examples
from nerloom.system import InstanceMaker, Labelled
from nerloom.text.segment import token_spans
from tasks.plan import Plan
from tasks.run import Observer, Run
from tasks.tables import DOCUMENTS

LANGUAGES = {"conll03-de": "de", "conll02-es": "es", "msra": "zh", "resume-zh": "zh"}


def corpus_config(
    data: Path, corpus: str, recipe: str, storage: Path, *, resources: bool = False, **settings: Any
) -> Config:
    """`data` holds CORPUS/{train,dev,test}.conll, raw/LANGUAGE/ and gazetteers/LANGUAGE/."""
    language = LANGUAGES.get(corpus, "en")
    values: dict[str, Any] = {"language": language, "recipe": recipe, "storage": storage}
    values |= {f"data.{path.name.partition('.')[0]}": path for path in (data / corpus).glob("*.conll*")}
    if resources:
        values |= {
            "data.unannotated": data / "raw" / language,
            "data.gazetteers": data / "gazetteers" / language,
        }
    return load_config(None, values | settings)


@contextmanager
def run_until(config: Config, last: str) -> Iterator[TrainingJob]:
    """The chain without Prefect, up to and including the stage `last`."""
    with TrainingJob(config) as job:
        for stage in job.stages:
            job.run(stage, Observer())
            if stage == last:
                break
        yield job


def recipe_examples(data_folder: Path, corpus: str, recipe: str, system: str) -> dict[str, Examples]:
    """Each split's instances, as a first-stage system would get them at its widest window."""
    with TemporaryDirectory() as storage:
        config = corpus_config(data_folder, corpus, recipe, Path(storage))
        with run_until(config, "featurize") as job:
            plan = Plan(Run(config=config, store=job.store), job.outputs)
            spec = plan.untuned_spec(system)
            maker, examples = InstanceMaker(spec), {}
            for split in plan.splits:
                table = plan.table(split, spec).open()
                documents = load_documents(job.outputs[f"ingest/{split}"].path / DOCUMENTS)
                spans = token_spans(documents, table.tokens, plan.labels)
                examples[split] = maker.examples(Labelled(table, spans), learn=split == "train")
            return examples


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row as soon as it is measured."""
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
