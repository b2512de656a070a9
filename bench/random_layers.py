"""Networks of random layers, on which fit_costs.py times the kernels.

Their sizes are in the ranges that real models have, but they copy no model. They are long chains,
so that each layer finds its input in the cache and its weights in memory, as it would in use.
"""

import random

import numpy as np
import onnx
from onnx import helper, numpy_helper

ACTIVATIONS = ["Relu"] * 4 + ["", "", "HardSwish", "Sigmoid", "Gelu"]
MAX_MULTIPLICATIONS = 2e8


class Chain:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.data = np.random.default_rng(seed)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.last = "x"

    def add(self, op: str, *shapes: list[int], **attributes: int | list[int]) -> None:
        """Appends an operator, with random constants of `shapes` as its further inputs."""
        inputs = [self.last]
        for shape in shapes:
            inputs.append(f"w{len(self.weights)}")
            values = self.data.standard_normal(shape, np.float32) / np.prod(shape[1:]) ** 0.5
            self.weights.append(numpy_helper.from_array(values.astype(np.float32), inputs[-1]))
        self.last = f"y{len(self.nodes)}"
        self.nodes.append(
            helper.make_node(op, inputs, [self.last], None, None, None, None, **attributes)
        )

    def activate(self) -> None:
        if activation := self.random.choice(ACTIVATIONS):
            self.add(activation)

    def convolve(
        self, inputs: int, outputs: int, kernel: list[int], groups: int, stride: int
    ) -> None:
        shape = [outputs, inputs // groups, *kernel]
        pads = [size // 2 for size in kernel] * 2
        self.add("Conv", shape, [outputs], group=groups, strides=[stride] * 2, pads=pads)
        self.activate()

    def finish(self, shape: list[int]) -> onnx.ModelProto:
        x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)
        y = helper.make_tensor_value_info(self.last, onnx.TensorProto.FLOAT, [None] * len(shape))
        graph = helper.make_graph(self.nodes, "chain", [x], [y], self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)])


def add_layer(chain: Chain, channels: int, typical: int, pixels: float, stride: int) -> int:
    """Adds a convolution that takes a plausible time, and returns its output channels."""
    choose = chain.random.choice
    while True:
        outputs = 8 * max(1, round(typical * 2 ** chain.random.uniform(-1.5, 1.8) / 8))
        if chain.random.random() < 0.5:
            outputs = 32 * -(-outputs // 32)
        kind = choose(["pointwise"] * 3 + ["spatial"] * 3 + ["depthwise", "grouped", "grouped"])
        kernel, groups = [3, 3], 1
        if kind == "pointwise":
            kernel = [1, 1]
        elif kind == "spatial":
            kernel = choose([[3, 3]] * 6 + [[5, 5], [1, 7], [7, 1], [1, 3], [3, 1]])
        elif kind == "depthwise":
            kernel, groups, outputs = [choose([3, 3, 3, 5, 5, 7])] * 2, channels, channels
        else:
            width = choose([size for size in (4, 8, 16, 24, 32, 48, 64) if channels % size == 0])
            groups, outputs = channels // width, channels
        work = pixels * outputs * channels / groups * kernel[0] * kernel[1]
        if work <= MAX_MULTIPLICATIONS:
            chain.convolve(channels, outputs, kernel, groups, stride)
            return outputs


def make_convolutions(seed: int, is_tiny: bool = False) -> onnx.ModelProto:
    """Only tiny layers show what it costs to start a kernel."""
    chain = Chain(seed)
    choose = chain.random.choice
    batch, side = choose([1, 1, 1, 1, 4]), choose([160, 208, 224, 224, 256, 288])
    channels, typical = choose([16, 24, 32, 64, 96]), choose([16, 24, 32, 48])
    if is_tiny:
        side, typical = side // 4, typical // 4
    shape = [batch, 3, side, side]
    chain.convolve(3, channels, [choose([3, 3, 5, 7, 11])] * 2, groups=1, stride=2)
    side = -(-side // 2)
    for stage, layers in enumerate([4, 9, 11, 13, 11]):
        for layer in range(layers):
            stride = 2 if stage > 0 and layer == 0 else 1
            side = -(-side // stride)
            channels = add_layer(chain, channels, typical << stage, batch * side**2, stride)
    # Squeeze-and-excitation blocks and classifiers convolve single pixels.
    chain.add("GlobalAveragePool")
    for outputs in (choose([8, 24, 64]), choose([96, 480, 1000])):
        chain.convolve(channels, outputs, [1, 1], groups=1, stride=1)
        channels = outputs
    return chain.finish(shape)


def make_matmuls(seed: int) -> onnx.ModelProto:
    chain = Chain(seed)
    rows = [1, 128, 8, 197, 32, 512, 2, 64][seed % 8]
    width = first = 256
    for _ in range(16):
        outputs = chain.random.choice([32, 96, 256, 384, 512, 768, 1000, 1536, 2048, 3072])
        chain.add("Gemm", [width, outputs], [outputs])
        chain.activate()
        width = outputs
    return chain.finish([rows, first])
