"""ingest: read and check the user's files. No later stage opens one."""

from dataclasses import dataclass, replace
from typing import Any

from nerloom.base.errors import InputError
from nerloom.config import Config
from nerloom.config.plan import Plan
from nerloom.config.systems import require_extras
from nerloom.corpus.files import find_files
from nerloom.corpus.options import ReadOptions
from nerloom.corpus.source import file_names
from nerloom.features.catalogue import needing
from nerloom.text.language import base_language
from storage.checkpoints import Checkpoint, InputFile
from storage.steps import Step
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.cuts import LANGUAGE, choose_cuts
from tasks.steps.ingest import check, read_lists, read_split, read_training
from tasks.steps.names import DOCUMENTS, NOTES
from tasks.steps.raw_text import shard_raw
from tasks.steps.rules import read_rules


@dataclass(frozen=True)
class Ingested:
    plan: Plan
    training_files: Checkpoint
    """All that they hold, and what was found out about them."""
    splits: dict[str, Checkpoint]
    """Train, dev, and test if there is one."""
    checks: Checkpoint
    lists: Checkpoint | None
    rules: Checkpoint | None
    """The part that holds the patterns and any forced lists."""
    raw_shards: list[tuple[Checkpoint, int]]
    """Each with its number of tokens."""

    def documents(self, split: str) -> Checkpoint:
        return self.splits[split].file(DOCUMENTS)


@task
def ingest(run: Run, config: Config) -> Ingested:
    if run.may_write:
        require_extras(config)
    data = config.data
    train, dev, test, raw, lists, patterns = (
        [InputFile(path) for path in find_files(paths)]
        for paths in (data.train, data.dev, data.test, data.unannotated, data.gazetteers, data.patterns)
    )
    if config.gazetteer.mode == "force" and not lists:
        raise InputError("gazetteer.mode is force, but there are no name lists. Name some as `gazetteers`.")
    run.keep_as_private_as([*train, *dev, *test, *raw, *lists, *patterns])
    with run.all_or_nothing() as stored:
        training, splits = _read_annotations(run, config, train, {"dev": dev, "test": test})
        about = training.json("corpus.json")
        language, labels = about["language"], tuple(about["labels"])
        if config.for_language(language).segment.cuts:
            step = Step(
                "ingest/cuts", choose_cuts, documents=splits["train"].file(DOCUMENTS), language=language
            )
            language = run.step(step).json(LANGUAGE)
        plan = Plan(config.for_language(base_language(language)), language, labels, about["in_documents"])
        steps = {"checks": Step("ingest/checks", check, splits=splits)}
        if lists:
            steps["lists"] = Step(
                "ingest/lists", read_lists, files=lists, encoding=data.encoding, labels=labels
            )
        forced = lists if plan.config.gazetteer.mode == "force" else []
        if forced or patterns:
            steps["rules"] = Step(
                "ingest/rules",
                read_rules,
                lists=forced,
                patterns=patterns,
                language=base_language(language),
                labels=labels,
                case=plan.config.gazetteer.case,
                encoding=data.encoding,
            )
        harvests = any(system.harvest_from for system in plan.configured.values())
        if raw and (harvests or plan.wanted & needing("raw_text")):
            held_out = [splits[split].file(DOCUMENTS) for split in splits if split != "train"]
            steps["raw"] = Step(
                "ingest/raw",
                shard_raw,
                files=raw,
                encoding=data.encoding,
                held_out=held_out,
                language=language,
            )
        made = {name: stored(checkpoint) for name, checkpoint in run.steps_for(steps).items()}
    sizes = made["raw"].json("shards.json") if "raw" in made else {}
    return Ingested(
        plan=replace(plan, has_raw_text=bool(sizes)),
        training_files=stored(training),
        splits={split: stored(checkpoint) for split, checkpoint in splits.items()},
        checks=made["checks"],
        lists=made.get("lists"),
        rules=made.get("rules"),
        raw_shards=[(made["raw"].file(name), size) for name, size in sizes.items()],
    )


def _read_annotations(
    run: Run, config: Config, train: list[InputFile], others: dict[str, list[InputFile]]
) -> tuple[Checkpoint, dict[str, Checkpoint]]:
    data, given = config.data, [split for split, files in others.items() if files]
    options = ReadOptions(data.format, data.encoding, tuple(data.labels), data.token_column, data.tag_column)
    share, language = None if "dev" in given else config.ingest.dev_share, config.language
    names = file_names(str(file.path) for files in (train, *others.values()) for file in files)

    def reading(files: list[InputFile]) -> dict[str, Any]:
        """By its position, each file that only its folders tell from another: jan/a.conll."""
        namesakes = {at: name for at, file in enumerate(files) if "/" in (name := names[str(file.path)])}
        return {"files": files, "namesakes": namesakes, "options": options}

    training, *read = run.steps(
        [
            Step("ingest/corpus", read_training, **reading(train), language=language, dev_share=share),
            *(Step(f"ingest/{split}", read_split, **reading(others[split])) for split in given),
        ]
    )
    inner = {split: _subfolder(training, split) for split in ("train", "dev") if split not in given}
    return training, inner | dict(zip(given, read, strict=True))


def _subfolder(checkpoint: Checkpoint, split: str) -> Checkpoint:
    digests = {file: checkpoint.digests[f"{split}/{file}"] for file in (DOCUMENTS, NOTES)}
    return Checkpoint(checkpoint.path / split, "".join(digests.values()), f"ingest/{split}", digests=digests)
