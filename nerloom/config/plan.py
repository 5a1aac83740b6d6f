"""What a config's systems come to, given the corpus and what has been learnt from it so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from nerloom.config.schema import Config
from nerloom.config.systems import SystemPlan, plan_systems
from nerloom.corpus.nesting import FLAT, Nesting
from nerloom.corpus.splits import Folds
from nerloom.evaluation.selection import FEWEST_DEV_ENTITIES
from nerloom.features.catalogue import built_in_makers, family_of
from nerloom.features.sets import FeatureSets, expanded
from nerloom.features.templates import Template, columns_of, family
from nerloom.system import SystemSpec
from nerloom.system.conditions import CONDITIONS, LONE_SENTENCE
from nerloom.text.language import by_character

_MOSTLY_COMPLETE = 0.25
_SCARCE_ENTITIES, _FAR_MORE = 1000, 10
"""Lists are worth learning from with fewer entities than that, and that many times as much raw text."""


def labels_to_learn(annotated: list[str], entities: int, listed: list[str]) -> tuple[str, ...]:
    """A list's label counts too, until there are annotations enough to say that it is not wanted."""
    return tuple(sorted({*annotated, *(listed if entities < FEWEST_DEV_ENTITIES else ())}))


@dataclass(frozen=True)
class Plan:
    config: Config
    """With the recipe's settings for the language."""
    language: str
    labels: tuple[str, ...]
    in_documents: bool
    """Whether any training document has more than one sentence."""
    nesting: Nesting = FLAT
    entities: int = 0
    tokens: int = 0
    """The size of the training data."""
    incomplete: float = 0.0
    """The share of its documents in which not every name is marked."""
    raw_tokens: int = 0
    has_lists: bool = False
    """Or patterns."""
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
        """Every system of the config that has something to learn from."""
        systems = plan_systems(self.config)
        return {name: each for name, each in systems.items() if self.entities or each.learns_from_lists}

    @cached_property
    def wanted(self) -> set[str]:
        """The families of columns that some system asks for."""
        columns: list[str] = []
        for system in self.configured.values():
            columns += columns_of(self._patterns(system))
            columns += [column for condition in system.stands_in for column in CONDITIONS[condition].reads]
        return set(map(family, columns))

    @cached_property
    def systems(self) -> dict[str, SystemPlan]:
        """Without those that this data leaves nothing to do, or makes a copy of an earlier one."""
        needed = {name for each in self.configured.values() for name in (*each.builds_on, each.harvest_from)}
        can_harvest = self.raw_tokens and self.config.harvest.max_words
        is_scarce = self.entities < _SCARCE_ENTITIES and self.raw_tokens >= _FAR_MORE * self.tokens
        kept: dict[str, SystemPlan] = {}
        for name, system in self.configured.items():
            is_copy = any(self._same(system, other) for other in kept.values()) and name not in needed
            is_idle = (system.harvest_from and not can_harvest) or (
                LONE_SENTENCE in system.stands_in and not self.in_documents
            )
            lacks_use = system.learns_from_lists and not (self.has_lists and is_scarce)
            if not is_copy and not is_idle and not lacks_use:
                kept[name] = system
        return kept

    @property
    def scored(self) -> list[str]:
        """All systems but the stand-ins."""
        return [name for name, system in self.systems.items() if not system.stands_in]

    def untuned_spec(self, name: str) -> SystemSpec:
        """With every template that its sets give over the columns that exist, whatever the window."""
        system = self.configured[name]
        built_in = [column for maker in built_in_makers(self.language) for column in maker.columns]
        stacked = [column for base in system.builds_on for column in self.untuned_spec(base).columns]
        templates = expanded(self._patterns(system), [*built_in, *self.learnt_columns, *stacked])
        if not self.in_documents:
            templates = list(filter(CONDITIONS[LONE_SENTENCE].adapt, templates))
        return SystemSpec(
            name,
            system.learner,
            system.settings,
            tuple(templates),
            self.labels,
            self.config.seed,
            self.nesting,
        )

    def spec(self, name: str) -> SystemSpec:
        system = self.configured[name]
        chosen = self.tuned.get(system.tuned_as or "", {})
        return self.untuned_spec(name).tuned({"window": system.window} | chosen)

    def routes(self, name: str) -> list[tuple[str, str]]:
        """Each condition on which another system stands in for `name`, with that system."""
        return [
            (condition, each.name)
            for condition in CONDITIONS
            for each in self.systems.values()
            if name in each.stands_in.get(condition, ())
        ]

    def baseline(self, name: str) -> str:
        """What the report compares a system with: the latest that it only adds to, or else the first."""
        system, earlier = self.systems[name], self.scored[: self.scored.index(name)]
        simpler = [
            other.name
            for other in map(self.systems.__getitem__, earlier)
            if other.learner == system.learner and set(other.features) <= set(system.features)
        ]
        return simpler[-1] if simpler else earlier[0]

    def _patterns(self, system: SystemPlan) -> list[Template]:
        patterns = self.feature_sets.patterns(system.features)
        if self.incomplete > _MOSTLY_COMPLETE:
            # A word's usual tag would be O for every name that was missed.
            patterns = [each for each in patterns if not any(family_of(it).learn for it, _ in each)]
        for condition in system.stands_in:
            patterns = list(filter(None, map(CONDITIONS[condition].adapt, patterns)))
        return patterns

    def _same(self, system: SystemPlan, other: SystemPlan) -> bool:
        alike = replace(system, name=other.name, features=other.features) == other
        return alike and self.untuned_spec(system.name).templates == self.untuned_spec(other.name).templates
