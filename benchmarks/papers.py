"""Both papers' tables beside ours.

Run as: python -m benchmarks.papers DATA [--only memory-en|memory-de|boosting]
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.common import (
    CHINESE,
    ENGLISH,
    GERMAN,
    corpus_config,
    print_table,
    read_split,
    run_tables,
    train,
    write_conll,
)

_PUBLISHED = {
    ENGLISH: [(85.83, 78.83), (86.14, 77.32), (86.80, 78.18), (86.97, 78.20)],
    GERMAN: [(57.56, 61.16), (57.11, 61.77), (59.42, 62.93), (59.58, 63.02)],
}
_CHARACTERS_ONLY = ["form[-3..3]", "form[-3..2] form[-2..3]"]
_ABLATIONS = {
    "greedy": {"settings": {"beam": 1}},
    "window_2": {"window": 2},
    "no_conjunctions": {"like": None, "learner": "boosting", "features": ["boosting_paper"]},
    "characters_only": {"like": None, "learner": "boosting", "features": ["characters_only"]},
}


def memory(corpus: str, data: Path, storage: Path) -> None:
    run = train(corpus_config(data, corpus, "memory", storage, resources=True))

    def rows() -> Iterator[list[object]]:
        for name, (dev, test) in zip(run.names, _PUBLISHED[corpus], strict=True):
            chosen = ", ".join(map(str, run.stage("tune").result.plan.tuned.get(name, {}).values()))
            yield [
                name + " (published)" * (name == run.selected),
                run.f1("dev", name),
                dev,
                run.f1("test", name),
                test,
                chosen,
            ]

    harvest = run.checkpoint("harvest/for-unannotated").json("harvest.json")
    print(
        f"{corpus}: {run.cpu_seconds:.0f} CPU s; "
        f"harvested {harvest['kept']:,} of {harvest['tokens']:,} tokens.\n"
    )
    print_table(["System", "Dev", "Paper", "Test", "Paper", "Chosen by deepening"], rows())


def boosting(data: Path, storage: Path) -> None:
    third = write_conll(read_split(data, CHINESE, "train")[::3], storage / "third.conll")
    settings: dict[str, Any] = {
        f"systems.{name}": {"like": "boosting"} | each for name, each in _ABLATIONS.items()
    }
    settings |= {
        "featurize.sets.characters_only": _CHARACTERS_ONLY,
        "data.gazetteers": data / "gazetteers" / "zh",
    }

    def rows() -> Iterator[list[object]]:
        for size, changes in (("a third", settings | {"data.train": third}), ("all", {})):
            run = train(corpus_config(data, CHINESE, "boosting", storage, **changes))
            yield from ([size, name, run.f1("dev", name), run.f1("test", name)] for name in run.names)

    print_table(["MSRA", "System", "Dev", "Test"], rows())


if __name__ == "__main__":
    run_tables(
        __doc__,
        {"memory-en": partial(memory, ENGLISH), "memory-de": partial(memory, GERMAN), "boosting": boosting},
    )
