import json
from functools import cache

import pytest
from typer.testing import CliRunner

import flows
import nerloom
from nerloom.config import load_config
from nerloom.sample import FOLDER
from nerloom_cli.main import app

ATTACKS = [
    "</p><script>document.title='run'</script>",
    "<img src=x onerror=document.title='run'>",
    "[bold red]loud[/] **thick** {{ 7*7 }} {it}",
    "\x1b[31m\x1b]0;title\x07\u202e",
]
LABEL = "<i>'\"[red]{x}&"


def run_chain(storage, language="en", **settings):
    sample = FOLDER / language
    files = {f"data.{split}": sample / f"{split}.jsonl" for split in ("train", "dev", "test")}
    config = load_config(None, {"language": language, "storage": storage, **files, **settings})
    return flows.train(config, tracking=False)


def hostile_corpus(folder):
    """The sample with markup in its text, in a label and in the files' names."""
    files = {}
    for split in ("train", "dev"):
        records = list(map(json.loads, (FOLDER / f"en/{split}.jsonl").read_text("utf-8").splitlines()))
        for number, record in enumerate(records):
            attack, start = ATTACKS[number % len(ATTACKS)], len(record["text"]) + 5
            record["text"] += f" and {attack}"
            if split == "dev" or number < len(ATTACKS):
                record["entities"].append({"start": start, "end": start + len(attack), "label": LABEL})
        files[f"data.{split}"] = folder / f"<b>{split}.jsonl"
        files[f"data.{split}"].write_text("\n".join(map(json.dumps, records)))
    return files


@pytest.fixture(scope="session")
def chain():
    return run_chain


@pytest.fixture(scope="session")
def hostile():
    return ATTACKS, LABEL


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """Finished runs on the sample, by name."""
    lists, raw = {"data.gazetteers": FOLDER / "en/lists"}, {"data.unannotated": FOLDER / "en/raw.txt"}
    memory = {"learner": "memory", "features": ["memory_paper"], "window": 1}
    only = dict.fromkeys(["systems.crf", "systems.lone_sentences", "systems.stacking"])
    settings = {
        "fast": lists | raw,
        "chinese": {"language": "zh"},
        "forced": lists | {"gazetteer.mode": "force", "systems.stacking": None},
        "boosting": {"recipe": "boosting"},
        "memory": only | {"systems.memory": memory},
        "harvest": only
        | raw
        | {
            "systems.memory": memory,
            "systems.student": {"like": "memory", "harvest_from": "memory"},
            "tune.grids.memory": {"k": [3, 5]},
            "harvest.min_distance": 0,
            "data.dev": [],
            "ingest.dev_share": 0.02,  # too few to choose by, so the last system is published
        },
    }

    @cache
    def named(name):
        folder = tmp_path_factory.mktemp(name)
        return run_chain(
            folder / "storage", **hostile_corpus(folder) if name == "hostile" else settings[name]
        )

    return named


@pytest.fixture(scope="session")
def tagger(job):
    return cache(lambda name: nerloom.load(job(name).storage))


@pytest.fixture(scope="session")
def sample():
    def records(split, language="en"):
        return list(map(json.loads, (FOLDER / language / f"{split}.jsonl").read_text("utf-8").splitlines()))

    return records


@pytest.fixture(scope="session")
def command():
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
