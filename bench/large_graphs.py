"""ONNX graphs of any number of nodes, in the shapes that tempt a compiler into quadratic work."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

WIDTH = 16
NCHW = [1, WIDTH, 12, 12]
NHWC = [1, 12, 12, WIDTH]
TOKENS = [12, WIDTH]


class Graph:
    """A graph under construction, which is full once it has `size` nodes."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.proto = onnx.GraphProto(name="large")
        self.random = np.random.default_rng(0)

    def is_full(self) -> bool:
        return len(self.proto.node) >= self.size

    def input(self, shape: list[int]) -> str:
        name = f"x{len(self.proto.input)}"
        self.proto.input.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def output(self, name: str) -> None:
        self.proto.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))

    def constant(self, elements: ArrayLike, dtype: type = np.float32) -> str:
        name = f"c{len(self.proto.initializer)}"
        self.proto.initializer.append(numpy_helper.from_array(np.asarray(elements, dtype), name))
        return name

    def integers(self, elements: ArrayLike) -> str:
        return self.constant(elements, np.int64)

    def weights(self, *shape: int) -> str:
        return self.constant(self.random.uniform(-0.02, 0.02, shape))

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"v{len(self.proto.node)}"
        self.proto.node.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name


def convolve(graph: Graph, x: str, channels: int = WIDTH) -> str:
    return graph.op("Conv", x, graph.weights(channels, channels, 3, 3), pads=[1, 1, 1, 1])


def batch_norm(graph: Graph, x: str) -> str:
    scale, variance = (graph.constant(graph.random.uniform(0.5, 1, WIDTH)) for _ in range(2))
    shift, mean = (graph.weights(WIDTH) for _ in range(2))
    return graph.op("BatchNormalization", x, scale, shift, mean, variance)


def convolve_nhwc(graph: Graph, x: str) -> str:
    """A convolution and a batch norm, as converted from TensorFlow."""
    y = batch_norm(graph, convolve(graph, graph.op("Transpose", x, perm=[0, 3, 1, 2])))
    return graph.op("Transpose", y, perm=[0, 2, 3, 1])


def project(graph: Graph, x: str) -> str:
    return graph.op("Add", graph.op("MatMul", x, graph.weights(WIDTH, WIDTH)), graph.weights(WIDTH))


def residual(graph: Graph, channels: int = WIDTH) -> None:
    """Residual blocks, whose sums all go to one buffer."""
    x = graph.input([1, channels, 12, 12])
    while not graph.is_full():
        y = convolve(graph, graph.op("Relu", convolve(graph, x, channels)), channels)
        x = graph.op("Relu", graph.op("Add", x, y))
    graph.output(x)


def narrow(graph: Graph) -> None:
    """Residual blocks with too few channels for a native kernel."""
    residual(graph, channels=3)


def converted(graph: Graph) -> None:
    """Residual blocks with transposes around each convolution."""
    x = graph.input(NHWC)
    while not graph.is_full():
        y = convolve_nhwc(graph, graph.op("Relu", convolve_nhwc(graph, x)))
        x = graph.op("Relu", graph.op("Add", x, y))
    graph.output(x)


def preactivation(graph: Graph) -> None:
    x = graph.input(NCHW)
    while not graph.is_full():
        x = graph.op("Add", x, convolve(graph, graph.op("Relu", batch_norm(graph, x))))
    graph.output(x)


def perceptron(graph: Graph) -> None:
    """Residual blocks of matrix products."""
    x = graph.input(TOKENS)
    while not graph.is_full():
        x = graph.op("Add", x, project(graph, graph.op("Relu", project(graph, x))))
    graph.output(x)


def normalize(graph: Graph, x: str) -> str:
    def mean(value: str) -> str:
        return graph.op("ReduceMean", value, graph.integers([1]))

    centered = graph.op("Sub", x, mean(x))
    variance = graph.op("Add", mean(graph.op("Mul", centered, centered)), graph.constant(0.25))
    y = graph.op("Div", centered, graph.op("Sqrt", variance))
    return graph.op("Add", graph.op("Mul", y, graph.weights(WIDTH)), graph.weights(WIDTH))


def transformer(graph: Graph) -> None:
    """Blocks whose layer norms, attention and GELU are in pieces."""
    x = graph.input(TOKENS)
    while not graph.is_full():
        y = normalize(graph, x)
        query, key, value = (project(graph, y) for _ in range(3))
        y = graph.op("MatMul", query, graph.op("Transpose", key))
        y = graph.op("Softmax", graph.op("Div", y, graph.constant(4.0)))
        x = graph.op("Add", x, project(graph, graph.op("MatMul", y, value)))
        y = project(graph, normalize(graph, x))
        gate = graph.op("Erf", graph.op("Div", y, graph.constant(2**0.5)))
        y = graph.op("Mul", y, graph.op("Add", gate, graph.constant(1.0)))
        x = graph.op("Add", x, project(graph, graph.op("Mul", y, graph.constant(0.5))))
    graph.output(x)


def dense(graph: Graph) -> None:
    """DenseNet blocks, in which each layer reads a concatenation of those before it."""
    x = graph.input(NCHW)
    while not graph.is_full():
        pieces = [x]
        for count in range(1, 7):
            joined = graph.op("Relu", graph.op("Concat", *pieces, axis=1))
            pieces.append(graph.op("Conv", joined, graph.weights(WIDTH, count * WIDTH, 1, 1)))
        x = pieces[-1]
    graph.output(x)


def chain(graph: Graph) -> None:
    """Elementwise ops between two convolutions."""
    x = convolve_nhwc(graph, graph.input(NHWC))
    while not graph.is_full():
        x = graph.op("Tanh", graph.op("Mul", graph.op("Relu", x), graph.constant(1.5)))
    graph.output(convolve_nhwc(graph, x))


def reshapes(graph: Graph) -> None:
    """Generated loops with a reshape after each."""
    x = graph.input(TOKENS)
    while not graph.is_full():
        for shape in ([4, 3, WIDTH], TOKENS):
            x = graph.op("Reshape", graph.op("Sin", x), graph.integers(shape))
    graph.output(x)


def affine(graph: Graph) -> None:
    """One chain of scales and shifts, which all fold into the convolution."""
    x = convolve_nhwc(graph, graph.input(NHWC))
    while not graph.is_full():
        x = graph.op("Neg", graph.op("Add", x, graph.weights(WIDTH)))
    graph.output(x)


def constants(graph: Graph) -> None:
    """One chain of arithmetic and reshapes on a constant."""
    c = graph.weights(WIDTH)
    while not graph.is_full():
        c = graph.op("Reshape", graph.op("Tanh", c), graph.integers([4, -1]))
        c = graph.op("Reshape", c, graph.integers([WIDTH]))
    graph.output(graph.op("Add", graph.input(NHWC), c))


def scatters(graph: Graph) -> None:
    """One buffer, whose rows are overwritten one after another."""
    x, row = graph.op("Relu", graph.input(TOKENS)), graph.input([1, WIDTH])
    while not graph.is_full():
        x = graph.op("ScatterND", x, graph.integers(graph.random.integers(12, size=(1, 1))), row)
    graph.output(x)


def fan_out(graph: Graph) -> None:
    """One computed value that thousands of branches read, and one concatenation of them all."""
    x = convolve_nhwc(graph, graph.input(NHWC))
    branches = []
    while not graph.is_full():
        branches.append(convolve_nhwc(graph, x))
        branches.append(graph.op("Mul", x, graph.op("Sigmoid", x)))
        branches.append(graph.op("Add", x, graph.weights(WIDTH)))
    joined = graph.op("Concat", *branches, axis=0)
    graph.output(graph.op("ReduceSum", joined, graph.integers([0])))


def readers(graph: Graph) -> None:
    """A running sum of products, which all read one computed value."""
    x = total = project(graph, graph.input(TOKENS))
    while not graph.is_full():
        total = graph.op("Add", total, graph.op("MatMul", x, graph.weights(WIDTH, WIDTH)))
    graph.output(total)


def shared(graph: Graph) -> None:
    """Thousands of separate layout problems, which all read one computed vector."""
    x = graph.input(TOKENS)
    vector = graph.op("ReduceMean", x, graph.integers([0]), keepdims=0)
    while not graph.is_full():
        x = graph.op("Relu", graph.op("Transpose", graph.op("Add", x, vector)))
        x = graph.op("Reshape", x, graph.integers(TOKENS))
    graph.output(x)


def inputs(graph: Graph) -> None:
    x = graph.input(TOKENS)
    while not graph.is_full():
        x = graph.op("Add", project(graph, x), graph.input(TOKENS))
    graph.output(x)


def outputs(graph: Graph) -> None:
    """Residual blocks, each of which gives a result."""
    x = graph.input(TOKENS)
    while not graph.is_full():
        x = graph.op("Add", x, project(graph, graph.op("Sin", x)))
        graph.output(x)


BUILDERS: list[Callable[[Graph], None]] = [
    *(residual, narrow, converted, preactivation, perceptron, transformer, dense),
    *(chain, reshapes, affine, constants, scatters),
    *(fan_out, readers, shared, inputs, outputs),
]
SHAPES = {builder.__name__: builder for builder in BUILDERS}


def generate(shape: str, size: int) -> bytes:
    """Returns a serialised model of about `size` nodes."""
    graph = Graph(size)
    SHAPES[shape](graph)
    model = helper.make_model(graph.proto, opset_imports=[helper.make_opsetid("", 20)])
    return bytes(model.SerializeToString())
