"""Two simulations of annotating: do `suggest`'s documents teach more, and are planted mistakes found?

python -m benchmarks.annotation DATA [--corpus NAME] [--split dev]
"""

import random
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import nerloom
from benchmarks.common import corpus_config, print_table, run_until, token_count, write_conll
from flows.outcome import Outcome
from nerloom.corpus.document import Document
from nerloom.corpus.passages import joined_entities
from nerloom.corpus.reading import read_corpus
from tasks.steps.report import SplitFiles, suspected_mistakes

SEEDS = (0, 1, 2)
FIRST_BUDGET, BUDGETS = 5_000, (10_000, 20_000, 40_000)
"""Annotated tokens. Both annotators start from the same random documents."""
PLANTED, TOP = 0.02, 100


class Simulation:
    def __init__(self, data: Path, corpus: str, split: str, folder: Path) -> None:
        self._data, self._corpus, self._split, self._folder = data, corpus, split, folder
        self._pool = read_corpus([data / corpus / "train.conll"]).documents

    def learning_curves(self, seed: int) -> Iterator[tuple[int, float, int, float]]:
        """At each budget, the tokens and F1 of random documents, then those of suggested ones."""
        shuffled = random.Random(seed).sample(self._pool, len(self._pool))
        by_id = {document.id: document for document in self._pool}
        chosen = _up_to(FIRST_BUDGET, shuffled)
        made = self._run(chosen, seed, "evaluate")
        for budget in BUDGETS:
            suggested = nerloom.load(made.model).suggest(self._pool, len(self._pool))
            chosen = _up_to(budget, [*chosen, *(by_id[document.id] for document in suggested)])
            made, drawn = self._run(chosen, seed, "evaluate"), _up_to(budget, shuffled)
            yield (
                token_count(drawn),
                self._f1(self._run(drawn, seed, "evaluate")),
                token_count(chosen),
                self._f1(made),
            )

    def planted_mistakes(self, seed: int) -> tuple[int, int]:
        """How many entities were given a wrong type, and how many of the top suspects are among them."""
        noisy = _with_wrong_types(self._pool, random.Random(seed))
        made = self._run(noisy, seed, "train")
        tokens, out_of_fold = made.checkpoint("segment/train"), made.stage("train").result.out_of_fold["crf"]
        training = SplitFiles(made.stage("ingest").result.splits["train"], tokens, {}).passages()
        entities = zip(joined_entities(training.documents), joined_entities(self._pool), strict=True)
        planted = {given for given, right in entities if given.label != right.label}
        suspects = suspected_mistakes(training, tokens, out_of_fold)[:TOP]
        return len(planted), sum(not planted.isdisjoint(suspect.gold) for suspect, _ in suspects)

    def _run(self, documents: Sequence[Document], seed: int, last: str) -> Outcome:
        """The `fast` recipe without resources, up to the stage `last`."""
        train = write_conll(documents, self._folder / "train.conll")
        settings = {"data.train": train, "seed": seed} | ({} if self._split == "test" else {"data.test": []})
        config = corpus_config(self._data, self._corpus, "fast", self._folder / "storage", **settings)
        return run_until(config, last)

    def _f1(self, made: Outcome) -> float:
        selected = next(system for system in made.systems if system["name"] == made.selected)
        return 100 * selected[self._split]["f1"]


def _up_to(budget: int, documents: Iterable[Document]) -> list[Document]:
    taken = []
    for document in documents:
        if (budget := budget - token_count([document])) < 0:
            break
        taken.append(document)
    return taken


def _with_wrong_types(documents: Sequence[Document], chance: random.Random) -> list[Document]:
    copies = [replace(document, entities=list(document.entities)) for document in documents]
    places = [(copy.entities, number) for copy in copies for number in range(len(copy.entities))]
    labels = {entities[number].label for entities, number in places}
    for entities, number in chance.sample(places, round(PLANTED * len(places))):
        entities[number] = entities[number]._replace(
            label=chance.choice(sorted(labels - {entities[number].label}))
        )
    return copies


def _curve_rows(simulation: Simulation) -> Iterator[list[str]]:
    for by_seed in zip(*(list(simulation.learning_curves(seed)) for seed in SEEDS), strict=True):
        drawn, drawn_f1, chosen, chosen_f1 = map(mean, zip(*by_seed, strict=True))
        gains = ", ".join(f"{row[3] - row[1]:+.1f}" for row in by_seed)
        yield [f"{drawn:,.0f}", f"{drawn_f1:.1f}", f"{chosen:,.0f}", f"{chosen_f1:.1f}", gains]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds CORPUS/{train,dev,test}.conll")
    parser.add_argument("--corpus", default="conll03-en")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="on which to score")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        simulation = Simulation(arguments.data, arguments.corpus, arguments.split, Path(folder))
        headings = ["Random tokens", "F1", "Suggested tokens", "F1", "Gain by seed"]
        print_table(headings, _curve_rows(simulation))
        rows = ((seed, *simulation.planted_mistakes(seed)) for seed in SEEDS)
        print_table(["Seed", "Planted mistakes", f"Planted among the top {TOP} suspects"], rows)


if __name__ == "__main__":
    main()
