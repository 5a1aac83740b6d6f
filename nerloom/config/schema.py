"""Every setting, with its default. A recipe sets some of them, and the user's file has the last word."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, model_validator

from nerloom.corpus.files import find_files


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | Path) else value


def _joined(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


Paths = Annotated[list[Path], BeforeValidator(_listed)]
Names = Annotated[list[str], BeforeValidator(_listed)]
Share = Annotated[float, Field(gt=0, le=0.5)]
SystemName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
# YAML reads Norwegian's code, `no`, as false.
Language = Annotated[
    str,
    Field(pattern=r"^[a-z]{2,3}$"),
    BeforeValidator(
        lambda code: "no" if code is False else str(code).replace("_", "-").split("-")[0].lower()
    ),
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, values: Any) -> Any:
        """A key without a value, such as a section whose lines are commented out, is as good as absent."""
        if not isinstance(values, dict):
            return values
        return {
            key: value for key, value in values.items() if value is not None or key not in cls.model_fields
        }


class AnnotatedFiles(Section):
    path: Path
    covers: Names | None = None
    """The labels that are completely marked, if not all are."""
    complete: bool = True


def _as_sections(value: Any) -> Any:
    entries = value if isinstance(value, list | tuple) else [value]
    return [{"path": each} if isinstance(each, str | Path) else each for each in entries]


Annotations = Annotated[list[AnnotatedFiles], BeforeValidator(_as_sections)]
Label = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


class Data(Section):
    train: Annotations = []
    dev: Annotations = []
    test: Annotations = []
    complete: bool = True
    """For all training files."""
    rename: dict[Label, Label | None] = {}
    unannotated: Paths = []
    gazetteers: Paths = []
    patterns: Paths = []
    format: str | None = None
    encoding: str = "utf-8"
    labels: Names = []
    token_column: Annotated[str, BeforeValidator(str)] | None = None
    tag_column: Annotated[str, BeforeValidator(_joined)] | None = None
    documents: Literal["line", "paragraph", "file"] | None = None
    text_column: Annotated[str, BeforeValidator(str)] | None = None

    def covers_by_file(self, split: str) -> dict[Path, list[str] | None]:
        """Each file of a split, with the labels that it marks completely, if not all."""
        is_complete = self.complete or split != "train"
        return {
            path: each.covers if each.complete and (is_complete or each.covers is not None) else []
            for each in getattr(self, split)
            for path in find_files([each.path])
        }


class Ingest(Section):
    dev_share: Share = 0.1
    nested: Literal["auto", "keep", "outermost", "innermost"] = "auto"


class Segment(Section):
    corpus_columns: bool = False
    cuts: bool = True


class Gazetteer(Section):
    case: Literal["auto", "ignore", "match"] = "auto"
    mode: Literal["features", "force"] = "features"


class Embed(Section):
    vectors: dict[str, Any] = {}
    encoder: str | None = None
    revision: str | None = None
    layers: list[Annotated[int, Field(ge=1)]] = []


class Featurize(Section):
    sets: dict[str, Names] = {}


class Tune(Section):
    enabled: bool = True
    grids: dict[str, dict[str, Annotated[list[Any], Field(min_length=1)]]] = {}


class Train(Section):
    folds: int = Field(default=5, ge=2, le=50)


class Harvest(Section):
    max_words: int = Field(default=2_000_000, ge=0)
    max_entropy: float = Field(default=0.05, ge=0)
    min_distance: float = Field(default=0.1, ge=0)
    min_confidence: float = Field(default=0.9, ge=0, le=1)


class Cascade(Section):
    threshold: float | None = Field(default=None, ge=0, le=1)


class Publish(Section):
    tolerance: float = Field(default=0.5, ge=0)


class Schedule(Section):
    cron: str | None = None
    timezone: str = "UTC"


class Dask(Section):
    address: str | None = None


class SystemSettings(Section):
    """One system as written. What it leaves out comes from the system that it is `like`."""

    like: str | None = None
    learner: str | None = None
    settings: dict[str, Any] = {}
    features: Names = []
    window: int | None = Field(default=None, ge=0)
    builds_on: Names = []
    harvest_from: str | None = None
    publishable: bool = True
    stands_in: dict[str, Names] = {}
    """By condition, the systems whose models hand it the sentences that meet it."""
    for_lone_sentences_of: Names = []


class Config(Section):
    language: Language | None = None
    recipe: str = "fast"
    data: Data
    storage: Path = Path(".nerloom")
    seed: int = Field(default=0, ge=0, lt=2**31)
    systems: dict[SystemName, SystemSettings | None] = {}
    ingest: Ingest = Ingest()
    segment: Segment = Segment()
    gazetteer: Gazetteer = Gazetteer()
    embed: Embed = Embed()
    featurize: Featurize = Featurize()
    tune: Tune = Tune()
    train: Train = Train()
    harvest: Harvest = Harvest()
    cascade: Cascade = Cascade()
    publish: Publish = Publish()
    schedule: Schedule = Schedule()
    dask: Dask = Dask()

    _by_language: dict[str, Self] = PrivateAttr(default_factory=dict)

    @property
    def variants(self) -> list[Self]:
        """All that `for_language` may give."""
        return [self.for_language(self.language)] if self.language else [self, *self._by_language.values()]

    def for_language(self, language: str) -> Self:
        """These settings, with what the recipe changes for the language that the data turned out to be in."""
        return self._by_language.get(language, self)
