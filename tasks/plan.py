"""What the config's systems need, given what the stages so far have made."""

import json
from dataclasses import replace
from functools import cached_property
from typing import Any

from nerloom.config.systems import SystemPlan, plan_systems
from nerloom.corpus.splits import Folds
from nerloom.features.catalogue import DENSE_FAMILIES, built_in_sources, kind_of
from nerloom.features.sets import FeatureSets
from nerloom.features.templates import columns_of, family
from nerloom.model.parts import DESCRIPTION, describe_part
from nerloom.system import SystemSpec
from nerloom.text.language import by_character
from storage.checkpoints import Checkpoint
from tasks.run import Outputs, Run
from tasks.tables import TableFiles


def read_json(checkpoint: Checkpoint, name: str) -> Any:
    return json.loads((checkpoint.path / name).read_bytes())


class Plan:
    def __init__(self, run: Run, done: Outputs) -> None:
        self.done = done
        self.corpus = read_json(done["ingest/corpus"], "corpus.json")
        self.language: str = self.corpus["language"]
        self.labels = tuple(self.corpus["labels"])
        self.config = run.config.for_language(self.language)
        self.feature_sets = FeatureSets(self.config.featurize.sets, by_character=by_character(self.language))
        self.folds = Folds(self.config.train.folds, self.config.seed)
        self.written = plan_systems(self.config)

    @property
    def splits(self) -> list[str]:
        return [split for split in ("train", "dev", "test") if f"ingest/{split}" in self.done]

    @property
    def raw_shards(self) -> list[tuple[Checkpoint, int]]:
        """Each shard of raw text, and its number of tokens."""
        raw = self.done.get("ingest/raw")
        return [(raw.part(name), size) for name, size in read_json(raw, "shards.json").items()] if raw else []

    @cached_property
    def wanted(self) -> set[str]:
        """The families of columns that some system asks for."""
        sets = [name for system in self.written.values() for name in system.features]
        return set(map(family, columns_of(self.feature_sets.patterns(sets))))

    @cached_property
    def systems(self) -> dict[str, SystemPlan]:
        """Without those that this data leaves nothing to do, or makes a copy of an earlier one."""
        needed = {name for each in self.written.values() for name in (*each.builds_on, each.harvest_from)}
        can_harvest = self.raw_shards and self.config.harvest.max_words
        kept: dict[str, SystemPlan] = {}
        for name, system in self.written.items():
            is_copy = any(self._same(system, other) for other in kept.values()) and name not in needed
            is_idle = (system.harvest_from and not can_harvest) or (
                system.for_lone_sentences_of and not self.corpus["in_documents"]
            )
            if not is_copy and not is_idle:
                kept[name] = system
        return kept

    @property
    def rivals(self) -> list[str]:
        """The systems that are scored: all but the stand-ins for lone sentences."""
        return [name for name, system in self.systems.items() if not system.for_lone_sentences_of]

    def untuned_spec(self, name: str) -> SystemSpec:
        """With every template that its sets give over the columns that exist, whatever the window."""
        system = self.written[name]
        bases = [self.untuned_spec(base) for base in system.builds_on]
        stacked = [column for base in bases for column in base.columns]
        templates = self.feature_sets.templates(system.features, [*self._feature_columns, *stacked])
        if system.for_lone_sentences_of or not self.corpus["in_documents"]:
            templates = [template for template in templates if kind_of(template) != "document"]
        return SystemSpec(
            name, system.learner, system.settings, tuple(templates), self.labels, self.config.seed
        )

    def spec(self, name: str) -> SystemSpec:
        system = self.written[name]
        tuning = self.done.get(f"tune/{system.tuned_as}")
        return self.untuned_spec(name).tuned(
            {"window": system.window} | (read_json(tuning, "best.json") if tuning else {})
        )

    def table(self, split: str, spec: SystemSpec | None = None) -> TableFiles:
        """A split's table. With `spec`, it has all that the system needs to train on it."""
        stored = [self.done.get(f"{stage}/{split}") for stage in ("gazetteer", "embed", "featurize")]
        table = TableFiles(self.language, self.done[f"segment/{split}"], tuple(filter(None, stored)))
        if spec is None:
            return table
        bases = self.written[spec.name].builds_on
        guesses = tuple(self.done[f"train/{base}/out-of-fold"] for base in bases)
        dense = self.parts_making([column for column in spec.needs if family(column) in DENSE_FAMILIES])
        return replace(
            table,
            columns=table.columns + guesses,
            bases=tuple(map(self.spec, bases)),
            parts=tuple(dense.values()),
        )

    def parts_making(self, columns: list[str]) -> Outputs:
        """The parts that make these columns, each after those that it needs in turn."""
        found: Outputs = {}
        for column in columns:
            for name, description in self._parts.items():
                if column in description["columns"] and name not in found:
                    found |= self.parts_making(description["needs"]) | {name: self.done[name]}
        return found

    def parts_of(self, name: str) -> Outputs:
        """All that a trained system needs in order to tag text, ending with itself."""
        return self.parts_making([f"tag:{name}"])

    def lone_system(self, name: str) -> str | None:
        """The system that stands in for `name` on documents of one sentence."""
        return next((each.name for each in self.systems.values() if name in each.for_lone_sentences_of), None)

    @cached_property
    def _parts(self) -> dict[str, dict[str, Any]]:
        return {
            name: describe_part(made.path) for name, made in self.done.items() if DESCRIPTION in made.parts
        }

    @cached_property
    def _feature_columns(self) -> list[str]:
        built_in = [column for source in built_in_sources(self.language) for column in source.columns]
        learnt = [part for part in self._parts.values() if part["kind"] != "system"]
        return built_in + [column for part in learnt for column in part["columns"]]

    def _same(self, system: SystemPlan, other: SystemPlan) -> bool:
        alike = replace(system, name=other.name, features=other.features) == other
        return alike and self.untuned_spec(system.name).templates == self.untuned_spec(other.name).templates
