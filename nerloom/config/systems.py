"""A config's systems, with what they inherit filled in and their settings checked."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from pydantic import TypeAdapter, ValidationError

from nerloom.base.errors import InputError, did_you_mean
from nerloom.config.schema import Config, SystemSettings
from nerloom.features.catalogue import family_of
from nerloom.features.encoder.settings import require_extra
from nerloom.features.sets import FeatureSets
from nerloom.features.templates import columns_of
from nerloom.learners import LEARNERS, learner_class
from nerloom.system.conditions import CONDITIONS, LONE_SENTENCE

LISTS = "lists"
"""As `harvest_from`: the name lists and patterns label the raw text."""


class SettingError(InputError):
    """A bad setting, with its dotted key so that the loader can find its line."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")
        self.key = key


@dataclass(frozen=True)
class SystemPlan:
    name: str
    learner: str
    settings: dict[str, Any]
    features: tuple[str, ...] = ()
    window: int | None = None
    builds_on: tuple[str, ...] = ()
    harvest_from: str | None = None
    publishable: bool = True
    stands_in: dict[str, list[str]] = field(default_factory=dict)
    """By condition, the systems whose models hand it the sentences that meet it."""
    learns_from_lists: bool = False
    tuned_as: str | None = None
    """The system whose grid chooses this one's settings: itself, or one that it is like."""


def plan_systems(config: Config) -> dict[str, SystemPlan]:
    plans: dict[str, SystemPlan] = {}
    sets, removed = FeatureSets(config.featurize.sets), set[str]()
    for name, given in config.systems.items():
        # Removing a system removes those that need it, such as any that a recipe has gained since.
        if given is None or removed & {given.like, given.harvest_from, *given.builds_on}:
            removed.add(name)
        else:
            _check_references(name, given, plans, sets)
            _check_stand_in(name, given, config)
            plans[name] = _inherit(name, given, plans, config)
            _check_encoder(plans[name], sets)
    if not any(plan.publishable and not plan.harvest_from for plan in plans.values()):
        raise SettingError("systems", "none can be published from annotations alone. Keep or add one.")
    if not config.data.train and not any(plan.learns_from_lists for plan in plans.values()):
        problem = f"none has `harvest_from: {LISTS}`, so all need annotations. Use the recipe `fast`."
        raise SettingError("systems", problem)
    for name in config.tune.grids:
        if name not in config.systems:
            raise SettingError(f"tune.grids.{name}", f"there is no such system. {did_you_mean(name, plans)}")
    return plans


def require_extras(config: Config) -> None:
    """For those who are about to train. A config loads without the packages that its systems need."""
    for variant in config.variants:
        sets = FeatureSets(variant.featurize.sets)
        for plan in plan_systems(variant).values():
            if config.data.train and _reads_encoder(plan, sets):
                require_extra(f'The system "{plan.name}"')


def checked_settings(kind: type, values: dict[str, Any], key: str) -> dict[str, Any]:
    """`values` as the fields of the dataclass `kind` would hold them."""
    names = [each.name for each in fields(kind)]
    for name in values:
        if name not in names:
            raise SettingError(f"{key}.{name}", f"unknown key. {did_you_mean(name, names)}")
    try:
        checked: Any = TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise SettingError(".".join([key, *map(str, problem["loc"])]), describe(problem)) from None
    return {name: getattr(checked, name) for name in values}


def describe(problem: Any) -> str:
    """One of pydantic's errors as a sentence."""
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
    if problem["type"] == "value_error":
        return f"{message}."
    if problem["loc"] == ("language",):
        message = "should be an ISO 639 code, such as en or de"
    if problem["type"] in ("model_type", "dict_type"):
        message = "should be a section of `key: value` lines"
    return f"{message[0].lower()}{message[1:]}, but is {problem['input']!r}."


def _check_references(
    name: str, given: SystemSettings, earlier: dict[str, SystemPlan], sets: FeatureSets
) -> None:
    references: dict[str, Sequence[str | None]] = {
        "like": [given.like],
        "builds_on": given.builds_on,
        "harvest_from": [given.harvest_from],
    }
    for key, others in references.items():
        for other in filter(None, others):
            if (key, other) == ("harvest_from", LISTS) and LISTS not in earlier:
                continue
            if other not in earlier:
                problem = (
                    f'"{other}" is not an earlier system. {did_you_mean(other, earlier) if earlier else ""}'
                )
                raise SettingError(f"systems.{name}.{key}", problem)
            if earlier[other].harvest_from or (key == "builds_on" and earlier[other].builds_on):
                problem = f'"{other}" is trained too late in the chain for that. Name a system before it.'
                raise SettingError(f"systems.{name}.{key}", problem)
    try:
        sets.check(given.features)
    except InputError as error:
        raise SettingError(f"systems.{name}.features", str(error)) from None


def _stands_in(given: SystemSettings) -> dict[str, list[str]]:
    """`for_lone_sentences_of` is short for the one condition."""
    is_short = "for_lone_sentences_of" in given.model_fields_set
    conditions = given.stands_in | ({LONE_SENTENCE: given.for_lone_sentences_of} if is_short else {})
    return {condition: others for condition, others in conditions.items() if others}


def _check_stand_in(name: str, given: SystemSettings, config: Config) -> None:
    for condition, others in _stands_in(given).items():
        key = f"systems.{name}.{'stands_in' if given.stands_in else 'for_lone_sentences_of'}"
        if condition not in CONDITIONS:
            raise SettingError(
                key, f'there is no condition "{condition}". {did_you_mean(condition, CONDITIONS)}'
            )
        for other in others:
            if other not in config.systems:
                raise SettingError(
                    key, f'there is no system "{other}". {did_you_mean(other, config.systems)}'
                )


def _reads_encoder(plan: SystemPlan, sets: FeatureSets) -> bool:
    return any(family_of(column).needs == "encoder" for column in columns_of(sets.patterns(plan.features)))


def _check_encoder(plan: SystemPlan, sets: FeatureSets) -> None:
    if plan.harvest_from and _reads_encoder(plan, sets):
        problem = "a system that learns from a harvest cannot read the encoder. Give that to its teacher."
        raise SettingError(f"systems.{plan.name}.features", problem)


def _inherit(name: str, given: SystemSettings, earlier: dict[str, SystemPlan], config: Config) -> SystemPlan:
    parent = earlier[given.like] if given.like else SystemPlan(name, given.learner or "", {})
    learner = given.learner or parent.learner
    features = tuple(dict.fromkeys([*parent.features, *given.features]))
    if not learner or not features:
        problem = "needs a `learner` and `features`, or an earlier system that it is `like`."
        raise SettingError(f"systems.{name}", f"{problem} {did_you_mean(name, earlier) if earlier else ''}")
    if learner not in LEARNERS:
        problem = f'there is no learner "{learner}". {did_you_mean(learner, LEARNERS)}'
        raise SettingError(f"systems.{name}.learner", problem)
    kind = learner_class(learner).Settings
    same_learner = learner == parent.learner
    settings = (parent.settings if same_learner else {}) | given.settings
    grid = config.tune.grids.get(name) if config.tune.enabled else None
    plan = SystemPlan(
        name=name,
        learner=learner,
        settings=checked_settings(kind, settings, f"systems.{name}.settings"),
        features=features,
        window=parent.window if given.window is None else given.window,
        builds_on=tuple(given.builds_on) or parent.builds_on,
        harvest_from=given.harvest_from,
        learns_from_lists=given.harvest_from == LISTS and LISTS not in earlier,
        publishable=given.publishable and not _stands_in(given),
        stands_in=_stands_in(given),
        tuned_as=name if grid else parent.tuned_as if same_learner else None,
    )
    if grid:
        _check_grid(plan, kind, grid)
    return plan


def _check_grid(plan: SystemPlan, kind: type, grid: dict[str, list[Any]]) -> None:
    key = f"tune.grids.{plan.name}"
    if plan.builds_on or plan.harvest_from:
        raise SettingError(key, "only first-stage systems are tuned. Tune the one that it is `like`.")
    for name, values in grid.items():
        for value in values:
            if name != "window":
                checked_settings(kind, {name: value}, key)
            elif not isinstance(value, int) or value < 0:
                raise SettingError(f"{key}.window", f"should hold whole numbers from 0, but has {value!r}.")
