"""Generates a ResNet-18 with seeded weights, as an exporter writes it: batch norms unfolded."""

import math
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import TensorProto, helper, numpy_helper

STAGE_CHANNELS = (64, 128, 256, 512)
BLOCKS_PER_STAGE = 2
CLASSES = 1000


class _Builder:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, array: npt.NDArray[Any]) -> str:
        name = f"weight_{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(array.astype(np.float32), name))
        return name

    def filter(self, *shape: int) -> str:
        fan_in = math.prod(shape[1:])
        return self.constant(self.random.standard_normal(shape, np.float32) / math.sqrt(fan_in))

    def vector(self, length: int, centre: float) -> str:
        return self.constant(centre + self.random.uniform(-0.2, 0.2, length))

    def normalised_conv(self, x: str, inputs: int, outputs: int, size: int, stride: int) -> str:
        weights = self.filter(outputs, inputs, size, size)
        x = self.node("Conv", x, weights, strides=[stride] * 2, pads=[size // 2] * 4)
        gamma, beta, mean, variance = (self.vector(outputs, centre) for centre in (1, 0, 0, 1))
        return self.node("BatchNormalization", x, gamma, beta, mean, variance)

    def residual_block(self, x: str, inputs: int, outputs: int) -> str:
        stride = outputs // inputs
        y = self.node("Relu", self.normalised_conv(x, inputs, outputs, 3, stride))
        y = self.normalised_conv(y, outputs, outputs, 3, 1)
        shortcut = x if stride == 1 else self.normalised_conv(x, inputs, outputs, 1, stride)
        return self.node("Relu", self.node("Add", y, shortcut))


def generate() -> onnx.ModelProto:
    b = _Builder()
    channels = STAGE_CHANNELS[0]
    x = b.node("Relu", b.normalised_conv("image", 3, channels, 7, 2))
    x = b.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for outputs in STAGE_CHANNELS:
        for _ in range(BLOCKS_PER_STAGE):
            x, channels = b.residual_block(x, channels, outputs), outputs
    x = b.node("Flatten", b.node("GlobalAveragePool", x))
    logits = b.node("Gemm", x, b.filter(CLASSES, channels), b.vector(CLASSES, 0), transB=1)

    graph = helper.make_graph(
        b.nodes,
        "resnet18",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 224, 224])],
        [helper.make_tensor_value_info(logits, TensorProto.FLOAT, [1, CLASSES])],
        b.weights,
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
