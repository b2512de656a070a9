"""Rewrites a model from export_keras.py as an NCHW framework would have exported it.

The result has the same weights, an NCHW input and no Transpose. Each batch norm is folded into
the convolution before it, or else is one BatchNormalization.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from compare import relative_l2
from measure import TOLERANCE
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from peer import Inputs, import_runtime, load_onnxruntime

Array = NDArray[Any]

TO_NCHW = [0, 3, 1, 2]
TO_NHWC = [0, 2, 3, 1]
EPSILON = 2.0**-10  # One minus this is exact.
# What computes a batch norm's scale and shift. The casts are of shapes.
ON_CONSTANTS: dict[str, Callable[..., Array]] = {
    "Add": np.add,
    "Cast": np.asarray,
    "Mul": np.multiply,
    "Reciprocal": np.reciprocal,
    "Reshape": np.reshape,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
}
UNCHANGED = ("AveragePool", "Conv", "Gemm", "MaxPool", "Relu")


def attribute(node: onnx.NodeProto, name: str) -> Any:
    return helper.get_node_attr_value(node, name)


class Rewriter:
    """Turns the nodes of an NHWC graph, given in order, into those of an NCHW one."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self.nodes: list[onnx.NodeProto] = []
        self._uses = Counter(name for node in graph.node for name in node.input)
        self._aliases: dict[str, str] = {}
        # Products that wait for their shift: the input and the scale.
        self._products: dict[str, list[str]] = {}
        # The convolutions whose result has one reader.
        self._foldable: dict[str, onnx.NodeProto] = {}

    def visit(self, node: onnx.NodeProto) -> None:
        operator, output = node.op_type, node.output[0]
        inputs = [self._aliases.get(name, name) for name in node.input]
        if operator == "Transpose" and inputs[0] in self.constants:
            self.constants[output] = self.constants[inputs[0]].transpose(attribute(node, "perm"))
        elif all(name in self.constants for name in inputs):
            self.constants[output] = ON_CONSTANTS[operator](*map(self.constants.get, inputs))
        elif operator in ("Identity", "Transpose"):
            assert operator == "Identity" or attribute(node, "perm") in (TO_NCHW, TO_NHWC)
            self._alias(output, inputs[0])
        elif operator == "Mul":
            self._products[output] = inputs
        elif operator == "Add":
            source, scale = self._products.pop(inputs[0])
            self._normalise(source, self.constants[scale], self.constants[inputs[1]], output)
        elif operator == "Concat":
            assert attribute(node, "axis") == 3
            self._add("Concat", inputs, output, axis=1)
        elif operator == "Pad":
            pads = self.constants[inputs[1]].reshape(2, 4)[:, TO_NCHW].ravel()
            self._add("Pad", [inputs[0], *self._store(output, pads=pads), *inputs[2:]], output)
        elif operator == "ReduceMean":
            assert attribute(node, "axes") == [1, 2] and not attribute(node, "keepdims")
            self._add("GlobalAveragePool", inputs, f"{output}/pooled")
            self._add("Flatten", [f"{output}/pooled"], output)
        else:
            assert operator in UNCHANGED, f"cannot rewrite {operator}"
            copy = self._add(operator, inputs, output)
            copy.attribute.extend(node.attribute)
            if operator == "Conv" and self._uses[output] == 1:
                self._foldable[output] = copy

    def _alias(self, name: str, source: str) -> None:
        self._aliases[name] = source
        if self._uses[name] != 1:
            self._foldable.pop(source, None)

    def _normalise(self, source: str, scale: Array, shift: Array, output: str) -> None:
        scale, shift = scale.ravel(), shift.ravel()
        if conv := self._foldable.pop(source, None):
            (weight,) = (self.constants[name] for name in conv.input[1:])
            weight = weight * scale.reshape(-1, 1, 1, 1)
            conv.input[1:] = self._store(output, weight=weight, bias=shift)
            self._alias(output, source)
        else:
            mean, variance = np.zeros_like(scale), np.full_like(scale, 1 - EPSILON)
            operands = self._store(output, scale=scale, bias=shift, mean=mean, variance=variance)
            self._add("BatchNormalization", [source, *operands], output, epsilon=EPSILON)

    def _store(self, prefix: str, **arrays: Array) -> list[str]:
        named = {f"{prefix}/{name}": array for name, array in arrays.items()}
        self.constants.update(named)
        return list(named)

    def _add(
        self, operator: str, inputs: Sequence[str], output: str, **attributes: Any
    ) -> onnx.NodeProto:
        self.nodes.append(helper.make_node(operator, inputs, [output], output, **attributes))
        return self.nodes[-1]


def rewrite(model: onnx.ModelProto, shape: Sequence[int]) -> onnx.ModelProto:
    """`shape` is that of the new input."""
    rewriter = Rewriter(model.graph)
    for node in model.graph.node:
        rewriter.visit(node)
    rewriter.nodes[-1].output[0] = model.graph.output[0].name
    used = {name for node in rewriter.nodes for name in node.input}
    graph = helper.make_graph(
        rewriter.nodes,
        model.graph.name,
        [helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, shape)],
        model.graph.output,
        [
            numpy_helper.from_array(v, name)
            for name, v in rewriter.constants.items()
            if name in used
        ],
    )
    opsets = [opset for opset in model.opset_import if not opset.domain]
    return helper.make_model_gen_version(graph, opset_imports=opsets)


def classify(model: Path, image: Array) -> Array:
    runtime = import_runtime("onnxruntime")
    inputs = Inputs({"input": image})
    return load_onnxruntime(runtime, model, inputs, threads=1, optimise=False)()[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()

    original = onnx.load_model(args.source, format="protobuf")
    shape = [dim.dim_value for dim in original.graph.input[0].type.tensor_type.shape.dim]
    nhwc = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    nchw = np.ascontiguousarray(nhwc.transpose(TO_NCHW))

    model = rewrite(original, nchw.shape)
    onnx.checker.check_model(model, full_check=True)
    onnx.save_model(model, args.output, format="protobuf")
    error = relative_l2(classify(args.output, nchw), classify(args.source, nhwc))
    assert error < TOLERANCE, f"the rewritten model differs by {error:.1e}"


if __name__ == "__main__":
    main()
