"""What the service takes and gives, and its limits. The OpenAPI document is made from these."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from nerloom.integrations.service.label_studio import USUAL_FORM

MOST_BYTES = 10_000_000
MOST_TEXTS = 10_000
MOST_EXPLAINED_CHARACTERS = 20_000
MOST_EXPECTED_MENTIONS = 200
_EXAMPLE = "Ada Okafor joined Norvane Shipping in Berlin."

Threshold = Annotated[float, Field(ge=0, le=1, description="Leave out entities with a lower confidence.")]
Version = Annotated[str, Field(description="The version of the model that answered.")]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Texts(_Strict):
    texts: list[str] = Field(
        max_length=MOST_TEXTS, fail_fast=True, description="A document each.", examples=[[_EXAMPLE]]
    )
    threshold: Threshold = 0.0


class Text(_Strict):
    text: str = Field(examples=[_EXAMPLE])
    threshold: Threshold = 0.0


class DoccanoText(Text):
    offsets: Literal["UTF-16", "graphemes"] = Field("UTF-16", description="How the project counts.")


class Question(_Strict):
    text: str = Field(max_length=MOST_EXPLAINED_CHARACTERS, examples=[_EXAMPLE])
    expected: list[str] = Field([], max_length=20, description="Names to explain even if they are not found.")
    label: str | None = Field(None, description="The label expected; by default the likeliest.")

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if (
            sum(self.text.count(name.strip()) for name in self.expected if name.strip())
            > MOST_EXPECTED_MENTIONS
        ):
            raise ValueError(
                f"the expected names occur over {MOST_EXPECTED_MENTIONS} times. Send less of the text"
            )
        return self


class Entity(BaseModel):
    start: int = Field(description="In code points.")
    end: int = Field(description="Exclusive.")
    label: str
    text: str
    confidence: float | None
    id: str | None = Field(None, description="What the name list or pattern that found it calls it.")


class Document(BaseModel):
    id: str = Field(description='Its position in the request, from "0".')
    text: str
    entities: list[Entity]


class Tagged(BaseModel):
    version: Version
    documents: list[Document]


class Evidence(BaseModel):
    weight: float = Field(description="A positive one speaks for the entity.")
    text: str
    file: str
    line: int | str


class Explanation(BaseModel):
    entity: Entity
    found: bool
    reason: str = Field(description="What the score compares, or the rule that decided.")
    score: float
    evidence: list[Evidence] = Field(description="Heaviest first. It adds up to the score.")
    system: str = Field(description="The one that decided, or empty where a rule did.")


class Explained(BaseModel):
    version: Version
    explanations: list[Explanation]


class Health(BaseModel):
    status: Literal["UP"] = "UP"
    version: Version
    labels: list[str]
    problem: str | None = Field(description="Why this is not the live version, if it is not.")


class DoccanoSpan(BaseModel):
    label: str
    start_offset: int
    end_offset: int


class Project(BaseModel):
    form: str | None = Field(None, alias="schema", description="The labelling form.", examples=[USUAL_FORM])


class ModelVersion(BaseModel):
    model_version: Version


class Task(BaseModel):
    data: dict[str, Any]


class Tasks(BaseModel):
    tasks: list[Task] = Field(
        max_length=MOST_TEXTS, fail_fast=True, examples=[[{"data": {"text": _EXAMPLE}}]]
    )
    label_config: str | None = Field(None, description="The labelling form.", examples=[USUAL_FORM])


class Prediction(BaseModel):
    model_version: Version
    score: float = Field(description="The confidence of its least sure entity, or 1 if it has none.")
    result: list[dict[str, Any]] = Field(description="Label Studio's regions.")


class Predictions(BaseModel):
    results: list[Prediction] = Field(description="One for each task.")


class Failure(BaseModel):
    detail: str
