"""ingest: read and check the user's files. No later stage opens one."""

from dataclasses import dataclass, replace

from nerloom.base.errors import InputError
from nerloom.config import Config
from nerloom.config.plan import Plan, labels_to_learn
from nerloom.config.schema import Data
from nerloom.config.systems import require_extras
from nerloom.corpus.annotations import Annotations
from nerloom.corpus.files import find_files
from nerloom.corpus.labels import Usage
from nerloom.corpus.nesting import Nesting
from nerloom.corpus.options import ReadOptions
from nerloom.corpus.source import file_names
from nerloom.features.catalogue import needing
from nerloom.model.parts import DESCRIPTION
from storage.checkpoints import Checkpoint, InputFile
from storage.steps import Step
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.cuts import LANGUAGE, choose_cuts
from tasks.steps.ingest import check, read_lists, read_split, read_training
from tasks.steps.names import ABOUT, DOCUMENTS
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
    annotations = _annotations(data)
    raw, lists, patterns = (
        list(map(InputFile, find_files(paths)))
        for paths in (data.unannotated, data.gazetteers, data.patterns)
    )
    if config.gazetteer.mode == "force" and not lists:
        raise InputError("gazetteer.mode is force, but there are no name lists. Name some as `gazetteers`.")
    run.keep_as_private_as(
        [*raw, *lists, *patterns, *(file for it in annotations.values() for file in it.files)]
    )
    with run.all_or_nothing() as stored:
        training, splits = _read_annotations(run, config, annotations, raw)
        about, gold = training.json("corpus.json"), splits["train"].json(ABOUT)
        config = config.for_language(language := about["language"])
        spelling, steps = gold["labels"] or splits["dev"].json(ABOUT)["labels"], {}
        if lists:
            steps["lists"] = Step(
                "ingest/lists",
                read_lists,
                files=lists,
                encoding=data.encoding,
                labels=spelling,
                rename=data.rename,
            )
        if (forced := lists if config.gazetteer.mode == "force" else []) or patterns:
            steps["rules"] = Step(
                "ingest/rules",
                read_rules,
                lists=forced,
                patterns=patterns,
                language=language,
                labels=spelling,
                case=config.gazetteer.case,
                encoding=data.encoding,
                rename=data.rename,
            )
        if config.segment.cuts:
            steps["cuts"] = Step(
                "ingest/cuts", choose_cuts, documents=splits["train"].file(DOCUMENTS), language=language
            )
        made = run.steps_for(steps)
        abouts = (
            made[name].json(file) for name, file in (("lists", ABOUT), ("rules", DESCRIPTION)) if name in made
        )
        listed = [label for each in abouts for label in each["labels"]]
        plan = Plan(
            config,
            made["cuts"].json(LANGUAGE) if "cuts" in made else language,
            labels_to_learn(gold["labels"], gold["entities"], listed),
            about["in_documents"],
            Nesting(**about["nesting"]),
            gold["entities"],
            about["tokens"],
            incomplete=gold["incomplete"],
            has_lists=bool(listed),
        )
        steps = {"checks": Step("ingest/checks", check, splits=splits, labels=plan.labels)}
        if raw and (
            any(it.harvest_from for it in plan.configured.values()) or plan.wanted & needing("raw_text")
        ):
            held_out = [splits[split].file(DOCUMENTS) for split in splits if split != "train"]
            steps["raw"] = Step(
                "ingest/raw",
                shard_raw,
                files=raw,
                options=_raw_options(config),
                held_out=held_out,
                language=plan.language,
            )
        made = {name: stored(checkpoint) for name, checkpoint in (made | run.steps_for(steps)).items()}
    sizes = made["raw"].json("shards.json") if "raw" in made else {}
    if not (plan := replace(plan, raw_tokens=sum(sizes.values()))).systems:
        raise InputError(
            "There are no annotations, and no raw text that may be harvested. Give some of either."
        )
    return Ingested(
        plan=plan,
        training_files=stored(training),
        splits={split: stored(checkpoint) for split, checkpoint in splits.items()},
        checks=made["checks"],
        lists=made.get("lists"),
        rules=made.get("rules"),
        raw_shards=[(made["raw"].file(name), size) for name, size in sizes.items()],
    )


def _annotations(data: Data) -> dict[str, Annotations]:
    options = ReadOptions(data.format, data.encoding, tuple(data.labels), data.token_column, data.tag_column)
    found = {split: data.covers_by_file(split) for split in ("train", "dev", "test")}
    names = file_names(str(path) for covers in found.values() for path in covers)
    return {
        split: Annotations(
            list(map(InputFile, covers)),
            list(covers.values()),
            [names[str(path)] for path in covers],
            options,
            data.rename,
        )
        for split, covers in found.items()
        if covers or split == "train"
    }


def _raw_options(config: Config) -> ReadOptions:
    data = config.data
    return ReadOptions(encoding=data.encoding, documents=data.documents, text_column=data.text_column)


def _read_annotations(
    run: Run, config: Config, given: dict[str, Annotations], raw: list[InputFile]
) -> tuple[Checkpoint, dict[str, Checkpoint]]:
    training = run.step(
        Step(
            "ingest/corpus",
            read_training,
            given=given["train"],
            raw=[] if given["train"].files else raw,
            raw_options=None if given["train"].files else _raw_options(config),
            language=config.language,
            dev_share=None if "dev" in given else config.ingest.dev_share,
            nested=config.ingest.nested,
        )
    )
    how = {"usage": Usage(**training.json("corpus.json")["usage"]), "nested": config.ingest.nested}
    others = {
        split: Step(f"ingest/{split}", read_split, given=given[split], **how)
        for split in given
        if split != "train"
    }
    inner = {
        split: training.folder(split, f"ingest/{split}") for split in ("train", "dev") if split not in others
    }
    return training, inner | run.steps_for(others)
