"""ONNX Runtime, set up so that a graph's results depend on nothing but its input."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It reports to Microsoft from its import on.

import onnxruntime

INPUT = "ids"
_ONLY_FATAL = 4


class Graph:
    """Runs on the calling thread, without the GIL. Threads may share one, and none waits for another."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL
        options.enable_mem_pattern = False  # or it would keep a plan of its memory for each length
        self._session = onnxruntime.InferenceSession(
            path,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers={"SkipLayerNormFusion"},  # slower than the two steps that it replaces
        )

    def run(self, ids: Sequence[int]) -> list[NDArray[np.float32]]:
        """One window a call: activations are rounded to a scale that all of a call's pieces share."""
        return self._session.run(None, {INPUT: np.array([ids], np.int64)})
