"""What `nerloom.load` returns: a model, with the ways to look into it."""

from collections.abc import Iterable

from nerloom.corpus.batches import batches
from nerloom.corpus.document import Document
from nerloom.inspection.evidence import Explanation
from nerloom.inspection.explainer import Explainer
from nerloom.inspection.suggestion import most_informative
from nerloom.model.model import Model


class Tagger(Model):
    """Finds entities, says why, and chooses what to annotate next. Threads may share one."""

    def explain(
        self,
        text: str | Document,
        *,
        expected: Iterable[str | tuple[int, int]] = (),
        label: str | None = None,
    ) -> list[Explanation]:
        """Why each entity was found, and then why each `expected` name or (start, end) was not.

        Those are weighed as `label`, or else as whichever label they come nearest to.
        """
        explainer = Explainer(self, next(batches([text]))[0])
        return explainer.explain([expected] if isinstance(expected, str) else expected, label)

    def suggest(self, texts: Iterable[str | Document], count: int = 50) -> list[Document]:
        """The `count` documents most worth annotating, best first, with the model's entities."""
        if isinstance(texts, str):
            raise TypeError("suggest takes several texts to choose from, not one.")
        return list(self.tag_many(most_informative(self, texts, count)))
