"""Writes AlexNet, with its LRN layers and grouped convolutions, on seeded random weights.

The graph is built by hand because PyTorch exports LRN as a chain of other operators.
"""

import argparse
import math
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET = 17
INPUT_SHAPE = (1, 3, 227, 227)
CLASSES = 1000
# The original's 1e-4 suits activations in the hundreds; on unit ones it would do nothing.
LRN_ALPHA = 0.5


class Chain:
    """A graph in which each layer reads the one before it."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self._last = "input"
        self._rng = np.random.default_rng(0)

    def add(self, operator: str, name: str, *operands: str, **attributes: Any) -> None:
        inputs = [self._last, *operands]
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        self._last = name

    def add_weighted(
        self, operator: str, name: str, shape: tuple[int, ...], **attributes: Any
    ) -> None:
        """Adds a layer with a bias, and with weights that keep the activations' scale."""
        weight = self._random(f"{name}.weight", shape, math.sqrt(2 / math.prod(shape[1:])))
        bias = self._random(f"{name}.bias", shape[:1], 0.05)
        self.add(operator, name, weight, bias, **attributes)

    def _random(self, name: str, shape: tuple[int, ...], deviation: float) -> str:
        values = self._rng.standard_normal(shape, dtype=np.float32) * deviation
        self.weights.append(numpy_helper.from_array(values, name))
        return name


def build_layers() -> Chain:
    chain = Chain()

    def conv(index: int, shape: tuple[int, int, int, int], **attributes: Any) -> None:
        chain.add_weighted("Conv", f"conv{index}", shape, kernel_shape=shape[2:], **attributes)
        chain.add("Relu", f"relu{index}")

    def lrn(index: int) -> None:
        chain.add("LRN", f"norm{index}", size=5, alpha=LRN_ALPHA, beta=0.75, bias=1.0)

    def pool(index: int) -> None:
        chain.add("MaxPool", f"pool{index}", kernel_shape=[3, 3], strides=[2, 2])

    conv(1, (96, 3, 11, 11), strides=[4, 4])
    lrn(1)
    pool(1)
    conv(2, (256, 48, 5, 5), pads=[2] * 4, group=2)
    lrn(2)
    pool(2)
    conv(3, (384, 256, 3, 3), pads=[1] * 4)
    conv(4, (384, 192, 3, 3), pads=[1] * 4, group=2)
    conv(5, (256, 192, 3, 3), pads=[1] * 4, group=2)
    pool(5)
    chain.add("Flatten", "flatten")
    chain.add_weighted("Gemm", "fc6", (4096, 256 * 6 * 6), transB=1)
    chain.add("Relu", "relu6")
    chain.add_weighted("Gemm", "fc7", (4096, 4096), transB=1)
    chain.add("Relu", "relu7")
    chain.add_weighted("Gemm", "logits", (CLASSES, 4096), transB=1)
    return chain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    args = parser.parse_args()

    chain = build_layers()
    graph = helper.make_graph(
        chain.nodes,
        "alexnet",
        [helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, INPUT_SHAPE)],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, (1, CLASSES))],
        chain.weights,
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
    onnx.checker.check_model(model, full_check=True)
    onnx.save_model(model, args.output, format="protobuf")


if __name__ == "__main__":
    main()
