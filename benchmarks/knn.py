"""The k-NN search and iterative deepening beside TiMBL, on CoNLL-2003 English.

Run as: python -m benchmarks.knn DATA
"""

import argparse
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import corpus_config, print_table, recipe_examples, timed
from nerloom.base.arrays import Bools, Ints, select_groups
from nerloom.learners.base import UNSEEN, Examples
from nerloom.learners.deepening import deepen, expand_grid
from nerloom.learners.memory.learner import MemoryLearner
from nerloom.learners.memory.settings import Settings

CORPUS, RECIPE, SYSTEM = "conll03-en", "memory", "initial"
# Not the paper's inverse linear vote, which TiMBL stops weighting after its first tie.
SETTINGS = Settings("mvdm", "gain_ratio", 21, "inverse_distance")
TIMBL_OPTIONS = ["-mM", "-w1", "-k21", "-dID"]


def run_timbl(train: Examples, features: Ints) -> tuple[Ints, float]:
    """TiMBL's tags for the rows, and the rows a second by its own clock, which starts after loading."""
    never_matched = np.where(features == UNSEEN, UNSEEN - 1, features)
    with TemporaryDirectory() as name:
        folder = Path(name)
        np.savetxt(folder / "train", np.column_stack([train.instances.features, train.tags]), "%d")
        np.savetxt(folder / "test", np.column_stack([never_matched, np.zeros(len(features))]), "%d")
        command = ["timbl", "-f", "train", "-t", "test", "-o", "out", *TIMBL_OPTIONS]
        log = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
        tags = np.loadtxt(folder / "out", np.int32, usecols=-1, ndmin=1)
    return tags, len(features) / float(re.findall(r"Seconds taken: ([\d.]+)", log)[0])


def sentences(examples: Examples, chosen: Bools) -> Examples:
    rows, _ = select_groups(examples.instances.sentence_starts, chosen)
    return Examples(examples.instances.sentences(chosen), examples.tags[rows], examples.scheme)


def compare_search(train: Examples, dev: Examples, sample_size: int) -> float:
    """Print the table, and return TiMBL's rows a second."""
    train, queries = replace(train, instances=train.instances.within(1)), dev.instances.within(1)
    sample = np.sort(np.random.default_rng(0).permutation(len(queries))[:sample_size])
    timbl_tags, timbl_rate = run_timbl(train, queries.features[sample])
    learner = MemoryLearner.fit(train, SETTINGS)
    learner.predict(queries)  # Compiles or loads the kernels.
    rows = [["`timbl`, a core", f"{len(sample):,}", f"{timbl_rate:,.0f}", "1×", ""]]
    for threads, name in ((1, "nerloom, a core"), (2, "nerloom, two cores")):
        tags, seconds = timed(lambda: learner.predict(queries).tags, threads)
        rate, agreed = len(queries) / seconds, np.sum(tags[sample] == timbl_tags)
        same = f"{agreed:,} of {len(sample):,}"
        rows.append([name, f"{len(queries):,}", f"{rate:,.0f}", f"{rate / timbl_rate:,.0f}×", same])
    size = f"{len(train.tags):,} instances of {len(queries.columns)} columns"
    print(f"MVDM, gain ratio, k = 21, window 1: {size}.\n")
    print_table(["k-NN", "Dev rows", "Rows a second", "Speed", "Same tag as `timbl`"], rows)
    return timbl_rate


def compare_deepening(data: Path, train: Examples, timbl_seconds: float, *, scaled: bool) -> None:
    with TemporaryDirectory() as storage:
        candidates = expand_grid(corpus_config(data, CORPUS, RECIPE, Path(storage)).tune.grids[SYSTEM])
    count = len(train.instances.sentence_starts) - 1
    last_tenth = np.arange(count) >= 0.9 * count
    examples, held_out = sentences(train, ~last_tenth), sentences(train, last_tenth)
    _, seconds = timed(lambda: deepen(MemoryLearner, examples, held_out, candidates, {}))
    how = ", scaled from the sample" if scaled else ""
    rows = [
        [f"`timbl` classifying the dev set once{how}", f"{timbl_seconds:,.0f}", "1×"],
        [
            f"Deepening over {len(candidates):,} settings, two cores",
            f"{seconds:,.1f}",
            f"{timbl_seconds / seconds:.0f}×",
        ],
    ]
    print_table(["Work", "Seconds", "Speed"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {CORPUS}/")
    parser.add_argument("--sample", type=int, default=2000, help="how many random dev rows timbl classifies")
    parser.add_argument(
        "--whole-dev", action="store_true", help="give timbl every dev row: a quarter of an hour"
    )
    arguments = parser.parse_args()
    if not shutil.which("timbl"):
        parser.error("timbl is not installed. On Debian: apt-get install timbl")
    examples = recipe_examples(arguments.data, CORPUS, RECIPE, SYSTEM)
    train, dev = examples["train"], examples["dev"]
    sample_size = len(dev.tags) if arguments.whole_dev else arguments.sample
    timbl_seconds = len(dev.tags) / compare_search(train, dev, sample_size)
    compare_deepening(arguments.data, train, timbl_seconds, scaled=sample_size < len(dev.tags))


if __name__ == "__main__":
    main()
