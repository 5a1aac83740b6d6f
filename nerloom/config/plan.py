"""What a config's systems come to, given the corpus and what has been learnt from it so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from nerloom.config.schema import Config
from nerloom.config.systems import SystemPlan, plan_systems
from nerloom.corpus.splits import Folds
from nerloom.features.catalogue import built_in_makers, kind_of
from nerloom.features.sets import FeatureSets
from nerloom.features.templates import columns_of, family
from nerloom.system import SystemSpec
from nerloom.text.language import by_character


@dataclass(frozen=True)
class Plan:
    config: Config
    """With the recipe's settings for the language."""
    language: str
    labels: tuple[str, ...]
    in_documents: bool
    """Whether any training document has more than one sentence."""
    has_raw_text: bool = False
    learnt_columns: tuple[str, ...] = ()
    """Those that parts other than systems make."""
    tuned: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """The settings that tuning chose, by system."""

    @property
    def folds(self) -> Folds:
        return Folds(self.config.train.folds)

    @cached_property
    def feature_sets(self) -> FeatureSets:
        return FeatureSets(self.config.featurize.sets, by_character=by_character(self.language))

    @cached_property
    def configured(self) -> dict[str, SystemPlan]:
        """Every system of the config."""
        return plan_systems(self.config)

    @cached_property
    def wanted(self) -> set[str]:
        """The families of columns that some system asks for."""
        sets = [name for system in self.configured.values() for name in system.features]
        return set(map(family, columns_of(self.feature_sets.patterns(sets))))

    @cached_property
    def systems(self) -> dict[str, SystemPlan]:
        """Without those that this data leaves nothing to do, or makes a copy of an earlier one."""
        needed = {name for each in self.configured.values() for name in (*each.builds_on, each.harvest_from)}
        can_harvest = self.has_raw_text and self.config.harvest.max_words
        kept: dict[str, SystemPlan] = {}
        for name, system in self.configured.items():
            is_copy = any(self._same(system, other) for other in kept.values()) and name not in needed
            is_idle = (system.harvest_from and not can_harvest) or (
                system.for_lone_sentences_of and not self.in_documents
            )
            if not is_copy and not is_idle:
                kept[name] = system
        return kept

    @property
    def scored(self) -> list[str]:
        """All systems but the stand-ins for lone sentences."""
        return [name for name, system in self.systems.items() if not system.for_lone_sentences_of]

    def untuned_spec(self, name: str) -> SystemSpec:
        """With every template that its sets give over the columns that exist, whatever the window."""
        system = self.configured[name]
        built_in = [column for maker in built_in_makers(self.language) for column in maker.columns]
        stacked = [column for base in system.builds_on for column in self.untuned_spec(base).columns]
        templates = self.feature_sets.templates(system.features, [*built_in, *self.learnt_columns, *stacked])
        if system.for_lone_sentences_of or not self.in_documents:
            templates = [template for template in templates if kind_of(template) != "document"]
        return SystemSpec(
            name, system.learner, system.settings, tuple(templates), self.labels, self.config.seed
        )

    def spec(self, name: str) -> SystemSpec:
        system = self.configured[name]
        chosen = self.tuned.get(system.tuned_as or "", {})
        return self.untuned_spec(name).tuned({"window": system.window} | chosen)

    def lone_system(self, name: str) -> str | None:
        """The system that stands in for `name` on documents of one sentence."""
        return next((each.name for each in self.systems.values() if name in each.for_lone_sentences_of), None)

    def baseline(self, name: str) -> str:
        """What the report compares a system with: the latest that it only adds to, or else the first."""
        system, earlier = self.systems[name], self.scored[: self.scored.index(name)]
        simpler = [
            other.name
            for other in map(self.systems.__getitem__, earlier)
            if other.learner == system.learner and set(other.features) <= set(system.features)
        ]
        return simpler[-1] if simpler else earlier[0]

    def _same(self, system: SystemPlan, other: SystemPlan) -> bool:
        alike = replace(system, name=other.name, features=other.features) == other
        return alike and self.untuned_spec(system.name).templates == self.untuned_spec(other.name).templates
