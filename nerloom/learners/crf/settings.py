"""What can be chosen about a CRF."""

from dataclasses import dataclass

_LARGEST = 100


@dataclass(frozen=True)
class CrfSettings:
    epochs: int = 10
    """Passes over the gold sentences; a small corpus gets more."""
    rate: float = 0.2
    """AdaGrad's learning rate at 32 columns. Fewer have more to do each, so it goes as 1 / sqrt(columns)."""
    dense_rate: float = 2.5
    """The rate for dense vectors, taken at unit length."""
    cost: float = 2.5
    """Added to the score of every wrong tag in training, to ask for a margin."""
    miss_cost: float = 1.0
    """Added on top to O within an entity. Names are rarer than O, so without it unknown ones are missed."""
    dropout: float = 0.2
    """The share of features hidden at each visit to a token."""
    word_dropout: float = 0.3
    """The share of visits to a sentence that see no column of the kind "word"."""
    document_dropout: float = 0.2
    """The share that see none of the kind "document", which a lone sentence lacks."""
    unmarked: float = 0.84
    """Where annotation is incomplete, what a reading's weight is multiplied by for each name that it adds."""
    harvest_passes: int = 5
    """Passes over the harvested sentences."""
    harvest_weight: float = 0.5
    """The most that all harvested sentences together weigh, as a share of the gold."""
    temperature: float = 1.5
    """Divides all scores when tagging: it changes confidences, and no tag."""
    min_confidence: float = 0.1
    """An entity that is less likely than this is left out, though it be the best of many poor readings."""

    def __post_init__(self) -> None:
        for name in ("epochs", "rate", "dense_rate", "harvest_passes", "harvest_weight", "temperature"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0, not {getattr(self, name)}.")
        for name in ("dropout", "word_dropout", "document_dropout", "unmarked", "min_confidence"):
            if not 0 <= getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 0 and below 1, not {getattr(self, name)}.")
        for name in ("rate", "dense_rate", "cost", "miss_cost", "harvest_weight"):
            if getattr(self, name) > _LARGEST:
                raise ValueError(f"{name} must be at most {_LARGEST}, or training diverges.")
        for name in ("cost", "miss_cost"):
            if not getattr(self, name) >= 0:
                raise ValueError(f"{name} must be at least 0, not {getattr(self, name)}.")
