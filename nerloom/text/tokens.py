"""The tokens and sentences of many documents, as flat arrays that kernels can walk."""

from dataclasses import dataclass

from nerloom.arrays import CodePoints, Offsets


@dataclass(frozen=True)
class Tokens:
    """No token and no sentence is empty, but a document may have no sentences."""

    text: str
    """The documents' texts, each followed by a newline."""
    chars: CodePoints
    """The same, a code point an item."""
    text_starts: Offsets
    """Where each document starts in `text`, followed by its length."""
    starts: Offsets
    """Where each token starts in `text`."""
    ends: Offsets
    sentence_starts: Offsets
    """The first token of each sentence, followed by the number of tokens."""
    document_starts: Offsets
    """The first sentence of each document, followed by the number of sentences."""

    def __len__(self) -> int:
        return len(self.starts)

    def forms(self) -> list[str]:
        text = self.text
        return [text[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]
