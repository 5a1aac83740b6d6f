"""From a torch module to the graph that `Network` runs, checked against the module."""

from collections.abc import Sequence
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx_ir as ir
import torch
from numpy.typing import NDArray
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

from nerloom.features.encoder.network import GRAPH, TOKENIZER
from nerloom.features.encoder.pieces import Splitter
from nerloom.features.encoder.quantising import quantise
from nerloom.features.encoder.runtime import INPUT, Graph

LEAST_FIDELITY = 0.95
_WEIGHTS = "graph.data"
# Punctuation and common words give the largest activations, and random pieces stand for the rest.
_CALIBRATION_TEXT = ' The U.S. (and "the rest") paid $3,400 in 1998; it is a lot - or is it? 是的，不少。'
_RANDOM_PIECES = 100
_TRIAL_TEXT = (
    " Ada Okafor , who runs the port of Lisbon , told reporters on Monday that two ships from Brazil were"
    " late . Neither the union nor the ministry would comment , and shares in the company fell by a tenth ."
)


def export(module: torch.nn.Module, folder: Path, longest: int, *, exact: bool = False) -> bool:
    """Write the graph beside the folder's tokenizer, and say whether it is in int8.

    `module` takes (1, pieces) ids, `longest` at most, and optionally their attention mask, and gives
    (pieces, dimensions) states. The graph stays in float32 if `exact`, or if int8 would spoil the states.
    """
    splitter = Splitter(folder / TOKENIZER)

    def window(pieces: list[int]) -> list[int]:
        room = longest - len(splitter.opening) - len(splitter.closing)
        return [*splitter.opening, *pieces[:room], *splitter.closing]

    trial, text = window(splitter.ids(_TRIAL_TEXT)), splitter.ids(_CALIBRATION_TEXT)
    random = np.random.default_rng(0).integers(splitter.size, size=_RANDOM_PIECES).tolist()
    with torch.no_grad():
        expected = module.eval()(torch.tensor([trial])).numpy()
    example = window(text[: len(text) // 2])
    try:
        model = _traced(module, example)
    except torch.onnx.OnnxExporterError:
        model = _traced_at_full_length(module, example, longest)
    if not exact:
        rounded = model.clone()
        with TemporaryDirectory() as scratch:
            quantise(rounded, window(text + random), Path(scratch))
        if fidelity(_saved(rounded, folder).run(trial)[0], expected) >= LEAST_FIDELITY:
            return True
    if not fidelity(_saved(model, folder).run(trial)[0], expected) > 0.999:
        raise ValueError("its ONNX graph gives other states than it does")
    return False


def fidelity(states: NDArray[np.floating], expected: NDArray[np.floating]) -> float:
    """The mean cosine between the rows of the two, once standardised as a model's states are."""
    mean, deviation = expected.mean(axis=0, dtype=np.float32), expected.std(axis=0, dtype=np.float32)
    ours, theirs = ((each - mean) / deviation.clip(min=1e-4) for each in (states, expected))
    lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return float(np.mean(np.vecdot(ours, theirs) / lengths))


def _traced(module: torch.nn.Module, ids: Sequence[int]) -> ir.Model:
    with redirect_stderr(StringIO()):  # On failing, it prints all that it had traced.
        program = torch.onnx.export(
            module,
            (torch.tensor([ids]),),
            input_names=[INPUT],
            dynamic_shapes=({1: torch.export.Dim.DYNAMIC},),
            verbose=False,
        )
    assert program
    return program.model


def _traced_at_full_length(module: torch.nn.Module, ids: Sequence[int], longest: int) -> ir.Model:
    """For architectures whose steps depend on their input's length, such as Longformer."""
    with TemporaryDirectory() as scratch:
        torch.onnx.export(
            _Padded(module, longest).eval(),
            (torch.tensor([ids]),),
            path := f"{scratch}/{GRAPH}",
            input_names=[INPUT],
            dynamic_axes={INPUT: {1: "pieces"}},
            dynamo=False,
        )
        return ir.external_data.load_to_model(ir.load(path))


class _Padded(torch.nn.Module):
    def __init__(self, module: torch.nn.Module, length: int) -> None:
        super().__init__()
        self.module, self.length = module, length

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        padding = torch.zeros(1, self.length, dtype=ids.dtype)
        padded, mask = (
            torch.cat([each, padding], 1)[:, : self.length] for each in (ids, torch.ones_like(ids))
        )
        return self.module(padded, mask)[: ids.shape[1]]


def _saved(model: ir.Model, folder: Path) -> Graph:
    ClearMetadataAndDocStringPass()(model)  # It holds stack traces, with this machine's paths.
    (folder / _WEIGHTS).unlink(missing_ok=True)
    ir.save(model, folder / GRAPH, external_data=_WEIGHTS)
    return Graph(folder / GRAPH)
