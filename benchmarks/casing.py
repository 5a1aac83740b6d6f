"""`fast` on test text whose case has been taken away, scored from the bare text.

Run as: python -m benchmarks.casing DATA
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.common import ENGLISH, bare_f1, corpus_config, print_table, read_split, run_tables, train
from nerloom.corpus.document import Document


def _each_letter(change: Callable[[str], str]) -> Callable[[str], str]:
    """Letters such as ß, whose other case is longer, stay as they are, and so the offsets do."""
    return lambda text: "".join(new if len(new := change(old)) == 1 else old for old in text)


lower, upper = _each_letter(str.lower), _each_letter(str.upper)
CASINGS: dict[str, Callable[[str], str]] = {
    "As given": str,
    "lower case": lower,
    "CAPITALS": upper,
    "Every Word Capitalised": lambda text: re.sub(r"(?<!\S)\w", lambda it: upper(it[0]), lower(text)),
    "Only the first word": lambda text: re.sub(r"(?m)^\w", lambda it: upper(it[0]), lower(text)),
    "every other sentence": lambda text: "\n".join(
        line if number % 2 else lower(line) for number, line in enumerate(text.split("\n"))
    ),
}


def recased(documents: list[Document], change: Callable[[str], str]) -> list[Document]:
    return [Document(change(each.text), entities=each.entities) for each in documents]


def casing(data: Path, storage: Path, split: str = "test") -> None:
    def rows() -> Iterator[list[object]]:
        for corpus in (ENGLISH, "conll02-es"):
            gold = read_split(data, corpus, split)
            for name, settings in (("with", {}), ("without", {"systems.uncased": None})):
                model = train(corpus_config(data, corpus, "fast", storage / corpus, **settings)).model
                yield [corpus, name, *(bare_f1(model, recased(gold, each)) for each in CASINGS.values())]

    print_table(["Corpus", "The route", *CASINGS], rows())


if __name__ == "__main__":
    run_tables(__doc__, {"casing": casing})
