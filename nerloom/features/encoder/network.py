"""Making states, in training as in tagging. Stored ones are keyed on this module and its few imports."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nerloom.features.encoder.pieces import Splitter
from nerloom.features.encoder.runtime import Graph
from nerloom.features.encoder.windows import windows_of

ABOUT, TOKENIZER, GRAPH = "encoder.json", "tokenizer.json", "graph.onnx"
_LARGEST = float(np.finfo(np.float16).max)


class Network:
    """An exported encoder, which needs its folder no more once it is made. Threads may share one."""

    def __init__(self, folder: Path) -> None:
        self._longest = json.loads((folder / ABOUT).read_bytes())["longest"]
        self._splitter, self._graph = Splitter(folder / TOKENIZER), Graph(folder / GRAPH)

    def encode(self, words: Sequence[str]) -> NDArray[np.float16]:
        """(words, dimensions) for one passage: the mean over the chosen layers and a word's pieces."""
        pieces = self._splitter.pieces(words)
        windows = windows_of(self._splitter.opening, pieces.ids, self._splitter.closing, self._longest)
        states = np.concatenate([self._graph.run(window.ids)[0][window.kept] for window in windows])
        return pieces.word_means(states).clip(-_LARGEST, _LARGEST).astype(np.float16)
