"""Rounding an ONNX graph's weights to int8, so that processors with and without VNNI run it alike."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from onnx_ir.passes.common import NameFixPass, RemoveUnusedNodesPass

from nerloom.features.encoder.runtime import Graph

LARGEST_WEIGHT = 64
"""Without VNNI, two products of a uint8 and an int8 are summed in an int16: 2 * 255 * 64 just fits."""
_LARGE_TABLE = 2**20
_RUNTIME = "com.microsoft"


def quantise(model: ir.Model, sample: Sequence[int], scratch: Path) -> None:
    """In place: large tables get a scale for each row, and matrices a scale for each column."""
    graph = model.graph
    products = defaultdict(list)
    for node in graph:
        if node.op_type == "MatMul" and _matrix(node.inputs[1]) is not None:
            products[node.inputs[0]].append(node)
    peaks = _peaks(model, list(products), sample, scratch)
    rewriter = _Rewriter(graph)
    for nodes, peak in zip(products.values(), peaks, strict=True):
        rewriter.products(nodes, peak)
    for node in list(graph):
        is_lookup = node.op_type == "Gather" and node.attributes.get_int("axis", 0) == 0
        if is_lookup and (table := _matrix(node.inputs[0])) is not None and table.size >= _LARGE_TABLE:
            rewriter.lookup(node, table)
    graph.opset_imports[_RUNTIME] = 1
    RemoveUnusedNodesPass()(model)
    NameFixPass()(model)


def _matrix(value: ir.Value | None) -> NDArray[np.float32] | None:
    tensor = value.const_value if value is not None else None
    is_matrix = tensor is not None and len(tensor.shape) == 2 and tensor.dtype == ir.DataType.FLOAT
    return tensor.numpy() if tensor is not None and is_matrix else None


def _peaks(model: ir.Model, values: list, sample: Sequence[int], scratch: Path) -> list[NDArray[np.float32]]:
    """The largest magnitude that each dimension of each value takes on the sample."""
    outputs = model.graph.outputs
    given = len(outputs)
    outputs.extend(values)
    ir.save(model, scratch / "probe.onnx", external_data="probe.data")
    for _ in values:
        outputs.pop()
    found = Graph(scratch / "probe.onnx").run(sample)[given:]
    return [np.abs(each).reshape(-1, each.shape[-1]).max(axis=0) for each in found]


def _rounded(matrix: NDArray[np.float32], axis: int, largest: int) -> tuple[NDArray, NDArray]:
    scales = np.abs(matrix).max(axis=axis, keepdims=True).clip(min=1e-12) / largest
    return np.rint(matrix / scales).astype(np.int8), scales


class _Rewriter:
    def __init__(self, graph: ir.Graph) -> None:
        self._graph, self._numbers = graph, count()

    def products(self, nodes: list[ir.Node], peak: NDArray[np.float32]) -> None:
        """Products of one input with constant matrices.

        The input is rounded on the fly, to one scale, and a few of its dimensions are many times as large
        as the rest. Those are shrunk, and their weights grown, as in SmoothQuant (Xiao et al. 2023).
        """
        matrices = [matrix for node in nodes if (matrix := _matrix(node.inputs[1])) is not None]
        weight_peak = np.abs(np.hstack(matrices)).max(axis=1)
        factors = np.sqrt(peak.clip(min=1e-3) / weight_peak.clip(min=1e-5))
        factors = (factors / np.median(factors)).clip(min=1)
        shrunk = ir.node("Mul", [nodes[0].inputs[0], self._constant(1 / factors)])
        self._graph.insert_before(nodes[0], shrunk)
        for node, matrix in zip(nodes, matrices, strict=True):
            weights, scales = _rounded(matrix * factors[:, None], 0, LARGEST_WEIGHT)
            inputs = [*shrunk.outputs, self._constant(weights), self._constant(scales[0])]
            self._replace(node, ir.node("DynamicQuantizeMatMul", inputs, domain=_RUNTIME))

    def lookup(self, node: ir.Node, table: NDArray[np.float32]) -> None:
        rows, scales = (
            ir.node("Gather", [self._constant(each), node.inputs[1]]) for each in _rounded(table, 1, 127)
        )
        floats = ir.node("Cast", rows.outputs, {"to": ir.DataType.FLOAT})
        self._replace(node, rows, scales, floats, ir.node("Mul", [*floats.outputs, *scales.outputs]))

    def _constant(self, array: NDArray) -> ir.Value:
        tensor = ir.tensor(np.ascontiguousarray(array), name=f"rounded_{next(self._numbers)}")
        self._graph.register_initializer(value := ir.Value(name=tensor.name, const_value=tensor))
        return value

    def _replace(self, old: ir.Node, *new: ir.Node) -> None:
        ir.convenience.replace_nodes_and_values(self._graph, old, [old], new, old.outputs, new[-1].outputs)
