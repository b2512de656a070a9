"""Whole networks, as PyTorch and Keras export them."""

from collections.abc import Callable
from itertools import dropwhile
from pathlib import Path

import pytest
from harness import Runner
from nn_function import FORMATS
from onnx_graph import Graph, Value


def build_resnet(g: Graph) -> None:
    def layer(x: Value, inputs: int, outputs: int, size: int, stride: int = 1) -> Value:
        options = f"strides={[stride] * 2}, pads={[size // 2] * 4}"
        return g.batch_norm(g.conv(x, (outputs, inputs, size, size), options, bias=False), outputs)

    x = layer(g.input(2, 3, 30, 26), 3, 16, 7, stride=2).op("Relu")
    x = x.op("MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>")
    x = (layer(layer(x, 16, 16, 3).op("Relu"), 16, 16, 3) + x).op("Relu")
    y = layer(layer(x, 16, 8, 1).op("Relu"), 8, 8, 3, stride=2).op("Relu")
    x = (layer(y, 8, 32, 1) + layer(x, 16, 32, 1, stride=2)).op("Relu")
    x.op("GlobalAveragePool").op("Flatten").op("Gemm<transB=1>", g.filter(10, 32), g.normal(10))


def build_keras_network(g: Graph) -> None:
    """NHWC, with transposes around each window and the batch norms in pieces."""

    def windowed(x: Value, operator: str, *operands: Value) -> Value:
        y = x.op("Transpose<perm=[0,3,1,2]>").op(operator, *operands)
        return y.op("Transpose<perm=[0,2,3,1]>")

    def normalise(x: Value, channels: int) -> Value:
        scale = (g.positive(channels) + 1e-3).op("Sqrt").op("Reciprocal") * g.positive(channels)
        return (x * scale + (g.normal(channels) - g.normal(channels) * scale)).op("Relu")

    x = g.input(2, 22, 18, 3).op("Pad", [0, 0, 0, 0, 0, 1, 1, 0])
    x = normalise(windowed(x, "Conv<strides=[2,2]>", g.filter(16, 3, 3, 3)), 16)
    for channels in (16, 24):
        y = windowed(normalise(x, channels), "Conv<pads=[1,1,1,1]>", g.filter(8, channels, 3, 3))
        x = x.op("Concat<axis=3>", y)
    x = windowed(x, "AveragePool<kernel_shape=[2,2], strides=[2,2]>")
    y = windowed(x, "Conv<group=32, pads=[1,1,1,1]>", g.filter(32, 1, 3, 3)) + g.normal(32)
    x = x + windowed(normalise(y, 32).op("Clip", 0.0, 6.0), "Conv", g.filter(32, 32, 1, 1))
    x = x.op("ReduceMean<keepdims=0>", [1, 2])
    (x.op("MatMul", g.filter(32, 10)) + g.normal(10)).op("Softmax")


def get_extents(shape):
    """What stays of a shape when oneDNN transposes it, or adds an axis of groups."""
    return tuple(sorted(size for size in shape if size != 1))


networks = pytest.mark.parametrize(
    "build", [build_resnet, build_keras_network], ids=["resnet", "keras"]
)


@networks
def test_network(g: Graph, build: Callable[[Graph], None]) -> None:
    build(g)
    g.check()


@networks
@pytest.mark.parametrize("data_format", [None, *FORMATS])
def test_formats_threads_and_kernels(
    tmp_path: Path, build: Callable[[Graph], None], data_format: str | None
) -> None:
    g = Graph(Runner(tmp_path, [f"--force-data-format={data_format}"] if data_format else []))
    build(g)
    for threads in (1, 3):
        g.check(threads=threads)

    # oneDNN logs only its own kernels.
    g.runner.flags.append("--disable=native-kernels")
    trace = g.runner.trace(g.path, list(g.inputs.values()))
    # The reorders that precede all else pack the weights at load.
    running = list(dropwhile(lambda primitive: primitive.kind == "reorder", trace))
    assert any(primitive.kind == "convolution" for primitive in running)
    assert not [primitive for primitive in running if "ref" in primitive.implementation]
    weights = {get_extents(array.shape) for array in g.constants.values() if array.ndim > 1}
    for primitive in running:
        if primitive.kind == "reorder":
            assert get_extents(map(int, primitive.problem.split("x"))) not in weights


@pytest.mark.parametrize("setting", ["OMP_MAX_ACTIVE_LEVELS=0", "OMP_DYNAMIC=true"])
def test_openmp_withholds_no_threads(g, monkeypatch, setting):
    monkeypatch.setenv(*setting.split("="))
    g.input(64, 64).op("MatMul", g.feed(g.random.filter(64, 64)))
    g.check(threads=8)
