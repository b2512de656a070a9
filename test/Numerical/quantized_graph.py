"""Builds quantised models, and compares integer results to within a number of steps."""

from collections.abc import Callable, Sequence

import numpy as np
import numpy.typing as npt
import onnx
from harness import Array, Expected, compare
from onnx.reference import ReferenceEvaluator
from onnx_graph import Graph, Value, describe

Oracle = Callable[[onnx.ModelProto, dict[str, Array]], list[Array]]


def draw_integers(g: Graph, dtype: npt.DTypeLike, *shape: int) -> Array:
    """Covers the whole range of the type."""
    limits = np.iinfo(dtype)
    return g.random.generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def draw_scales(g: Graph, size: float, *shape: int) -> Array:
    return np.asarray(g.random.positive(*shape) * np.float32(size))


def run_reference(model: onnx.ModelProto, inputs: dict[str, Array]) -> list[Array]:
    """Unlike ONNX Runtime's, its sums of bytes are exact on every CPU."""
    return [np.asarray(array) for array in ReferenceEvaluator(model).run(None, inputs)]


def requantize(x: Value, scale: float, zero_point: np.integer) -> Value:
    """Adds the pair of nodes with which the QDQ format marks a quantised tensor."""
    return x.op("QuantizeLinear", scale, zero_point).op("DequantizeLinear", scale, zero_point)


def save_with_results(g: Graph, oracle: Oracle) -> list[Expected]:
    g.save()
    model = onnx.load(g.path)
    if len(model.opset_import) == 1:
        model.opset_import.add(domain="com.microsoft", version=1)
    arrays = oracle(model, g.inputs)
    for output, array in zip(model.graph.output, arrays, strict=True):
        output.CopyFrom(describe(output.name, array))
    onnx.save(model, g.path)
    nodes = {name: node.op_type for node in model.graph.node for name in node.output}
    labels = (f"{output.name} of {nodes[output.name]}" for output in model.graph.output)
    return list(map(Expected, labels, arrays))


def compare_steps(actual: Sequence[Array], expected: Sequence[Expected], steps: int) -> None:
    """Bytes that were rounded may be `steps` off, in one element or in up to 1% of them."""
    adjusted = []
    for got, (label, wanted, _) in zip(actual, expected, strict=True):
        if wanted.itemsize == 1 and (got.shape, got.dtype) == (wanted.shape, wanted.dtype):
            distance = np.abs(got.astype(int) - wanted)
            assert np.count_nonzero(distance) <= max(1, wanted.size // 100), label
            got = np.where(distance <= steps, wanted, got)
        adjusted.append(got)
    compare(adjusted, expected)


def check(g: Graph, oracle: Oracle = run_reference, steps: int = 0) -> None:
    expected = save_with_results(g, oracle)
    compare_steps(g.runner.run(g.path, list(g.inputs.values())), expected, steps)
