"""Batch norms, whole and in pieces, and the folding of per-channel chains.

Channels and width are often equal, so that mixing them up changes values and not shapes.
"""

import itertools
from collections.abc import Callable

import numpy as np
import pytest
import reference
from nn_function import FORMATS, Function, lay_out
from onnx_graph import Graph, Value

SAME = "pads=[1,1,1,1]"

RSQRT_SPELLINGS: list[Callable[[Value], Value]] = [
    lambda v: v.op("Sqrt").op("Reciprocal"),
    lambda v: v.graph.op("Div", 1.0, v.op("Sqrt")),
    lambda v: v.op("Pow", -0.5),
    lambda v: v.op("Reciprocal").op("Sqrt"),
    lambda v: v.op("Pow", 0.5).op("Reciprocal"),
]


def commute(operator: str, a: Value, b: Value, swap: bool) -> Value:
    return b.op(operator, a) if swap else a.op(operator, b)


@pytest.mark.parametrize("at_run_time", [False, True], ids=["constant", "input"])
def test_decomposed_spellings(g: Graph, at_run_time: bool) -> None:
    x = g.input(2, 4, 4, 4)
    vectors = [g.random.normal(4) for _ in range(3)] + [g.random.positive(4)]
    parameters = [g.feed(vector) if at_run_time else g.constant(vector) for vector in vectors]
    reshaped = [vector.op("Reshape", [1, 4, 1, 1]) for vector in parameters]
    spellings = itertools.cycle(RSQRT_SPELLINGS)

    variants = itertools.product([False, True], repeat=3)
    for i, (has_gamma, has_beta, swap) in enumerate(variants):
        # Plain vectors broadcast as in NHWC.
        gamma, beta, mean, var = reshaped if i % 3 else parameters
        # A new epsilon each time keeps the variants from sharing nodes.
        shifted = commute("Add", var, g.constant(0.01 * (i + 1)), swap)
        scale = next(spellings)(shifted)
        scale = commute("Mul", scale, gamma, swap) if has_gamma else scale
        offset = beta - mean * scale if has_beta else commute("Mul", mean.op("Neg"), scale, swap)
        source = g.conv(x, (4, 4, 1, 1), bias=False) if i % 2 else x
        commute("Add", commute("Mul", source, scale, swap), offset, not swap)

        y = (x.op("Tanh") - mean) / (var + 0.02 * (i + 5)).op("Sqrt")
        y = commute("Mul", y, gamma, swap) if has_gamma else y
        g.output(commute("Add", y, beta, swap) if has_beta else y)
    g.check()


@pytest.mark.parametrize("at_run_time", [False, True], ids=["constant", "input"])
def test_nearly_a_batch_norm(g: Graph, at_run_time: bool) -> None:
    def parameter(*shape: int) -> Value:
        array = g.random.positive(*shape)
        return g.feed(array) if at_run_time else g.constant(array)

    def source() -> Value:
        return g.conv(x, (4, 4, 1, 1))

    def deviation() -> Value:
        return (parameter(4, 1, 1) + 0.1).op("Sqrt")

    x = g.input(2, 4, 4, 4)
    gamma, beta, mean = (parameter(4, 1, 1) for _ in range(3))
    g.output((mean - source()) / deviation() * gamma + beta)
    g.output((source() - mean) * deviation() * gamma + beta)
    g.output(beta - (source() - mean) / deviation())
    g.output((source() - parameter(4)) / deviation() * gamma + beta)
    g.output((source() - mean) / deviation() * parameter(4, 1) + parameter(2, 4, 1, 1))
    g.output((source() - mean) / (parameter(4, 1, 1) + parameter(4, 1, 1)).op("Sqrt"))
    g.output((source() - mean) / (parameter(4, 1, 1) - 0.25).op("Sqrt"))
    g.output((source() - mean) * (parameter(4, 1, 1) + 0.1).op("Pow", -0.4))
    g.output(source() * (gamma / deviation()) + (beta - mean * (gamma / deviation())))
    g.output(g.output(g.output(source() - mean) / deviation()) * gamma + beta)
    g.output((g.input(2, 1, 4, 4) - mean) / deviation())
    g.check()


def test_folding_into_the_producer(g: Graph) -> None:
    x = g.input(2, 6, 5, 6)
    g.batch_norm(g.conv(x, (6, 6, 3, 3), SAME, bias=False), 6)
    g.batch_norm(g.conv(x, (9, 2, 3, 3), "group=3"), 9)
    g.batch_norm(g.conv(x, (12, 1, 3, 3), "group=6"), 12)
    g.batch_norm(x.op("ConvTranspose<strides=[2,2]>", g.filter(6, 6, 2, 2)), 6)
    g.batch_norm(x.op("ConvTranspose<group=2>", g.filter(6, 3, 2, 2), g.normal(6)), 6)
    g.batch_norm(g.conv(g.input(2, 3, 7), (5, 3, 3)), 5)
    g.batch_norm(g.conv(g.input(1, 2, 3, 3, 3), (2, 2, 2, 2, 2)), 2)
    chain = (g.conv(x, (6, 6, 1, 1)) + g.normal(6, 1, 1)) * 0.5 / g.positive(1, 6, 1, 1)
    (g.normal(6, 1, 1) - g.batch_norm(chain - g.normal(6, 1, 1), 6)).op("Relu")

    rows = g.input(6, 6)
    g.batch_norm(rows.op("Gemm<transB=1>", g.filter(6, 6), g.normal(6)), 6)
    g.output(rows.op("MatMul", g.filter(6, 6)) * g.normal(6) - g.normal(6))
    g.output(g.filter(6, 6).op("MatMul", rows) * g.normal(6))
    # Here the channels are the product's rows, and then a batch dimension.
    g.batch_norm(g.input(2, 6, 6).op("MatMul", g.filter(6, 6)), 6)
    g.batch_norm(x.op("MatMul", g.filter(6, 6)), 6)
    g.check()


def test_folding_into_the_consumer(g: Graph) -> None:
    x = g.input(2, 6, 5, 6)
    g.conv(g.batch_norm(x, 6), (4, 6, 3, 3))
    g.conv(g.batch_norm(x, 6), (9, 2, 2, 2), "group=3, strides=[2,2]", bias=False)
    g.conv(g.batch_norm(x, 6), (12, 1, 2, 2), "group=6")
    g.conv(x * g.normal(6, 1, 1), (4, 6, 3, 3), SAME)
    g.batch_norm(g.input(6, 6), 6).op("Gemm<transB=1>", g.filter(6, 6), g.normal(6))
    g.batch_norm(g.input(6, 6), 6).op("Gemm<transA=1>", g.filter(6, 6))
    # A shift would reach the padding, or the gaps between strides.
    g.conv(g.batch_norm(x, 6), (4, 6, 3, 3), "pads=[0,0,0,1]")
    g.batch_norm(x, 6).op("ConvTranspose<strides=[2,2]>", g.filter(6, 4, 3, 3))
    g.conv(g.output(g.batch_norm(x, 6)), (4, 6, 1, 1))
    g.conv(g.batch_norm(x, 6).op("Relu"), (4, 6, 1, 1))
    g.check()


def test_what_must_not_fold(g: Graph) -> None:
    x = g.input(4, 4, 4, 4)
    for shape in ((4,), (4, 1), (4, 1, 1, 1), (4, 4, 4), (2, 1, 4, 1, 1)):
        g.output(g.conv(x, (4, 4, 1, 1)) * g.normal(*shape) + g.normal(*shape))
    g.conv(x * g.normal(4), (4, 4, 1, 1))
    g.output(g.conv(x, (1, 4, 1, 1)) * g.normal(4, 1, 1))
    g.output(g.normal(4, 1, 1) / (g.conv(x, (4, 4, 1, 1)) + 20.0))
    g.batch_norm(g.output(g.conv(x, (4, 4, 1, 1))), 4)
    g.batch_norm(g.conv(x, (4, 4, 1, 1)).op("Relu"), 4)
    g.batch_norm(x.op("MaxPool<kernel_shape=[2,2]>"), 4).op("Sigmoid")
    g.check()


def test_shared_weights_stay_intact(g: Graph) -> None:
    x, other = g.input(1, 8, 5, 5), g.input(1, 8, 4, 4)
    w, b = g.filter(8, 8, 3, 3), g.normal(8)
    g.batch_norm(x.op("Conv", w, b), 8)
    g.batch_norm(other.op("Conv", w, b), 8)
    g.batch_norm(x, 8).op("Conv", w, b)
    x.op(f"Conv<{SAME}>", w * 2.0, b)
    x.op("Conv<strides=[2,2]>", w, b)
    w.op("Identity")
    g.check()


def test_pads_before_windows(g: Graph) -> None:
    x, spatial = g.feed(-g.random.positive(1, 3, 5, 6)), [0, 0, 1, 2, 0, 0, 0, 1]
    g.conv(x.op("Pad", spatial), (4, 3, 3, 3), "pads=[1,0,1,0], strides=[2,1]")
    g.conv(g.batch_norm(x, 3).op("Pad", spatial), (4, 3, 3, 3))
    g.conv(g.batch_norm(x.op("Pad", [0, 0, 1, 1, 0, 0, 1, 1]), 3), (4, 3, 3, 3))
    g.conv(x.op("Pad", spatial, 0.5), (4, 3, 3, 3))
    g.conv(x.op("Pad", [0, 1, 1, 0, 0, 0, 0, 1]), (4, 4, 3, 3))
    g.conv(x.op("Pad", [1, 0, 0, 1, 0, 0, 0, 1]), (4, 3, 3, 3))
    x.op("Pad", spatial).op("ConvTranspose", g.filter(3, 2, 2, 2))
    x.op("Pad", spatial).op("MaxPool<kernel_shape=[3,3]>")
    x.op("Pad", spatial).op("AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>")
    g.check()


@pytest.mark.parametrize("data_format", FORMATS)
def test_half_precision_data_with_f32_parameters(f: Function, data_format: str) -> None:
    # Both types hold these inputs exactly, and neither holds the statistics.
    x = (f.random.generator.integers(-100, 100, (2, 4, 3, 5)) * 16).astype(np.float32)
    gamma, beta = f.random.positive(4), f.random.normal(4)
    mean, var = f.random.normal(4) * 300, f.random.positive(4) * 1e6
    parameters = [f.constant(vector) for vector in (gamma, beta, mean, var)]
    name, statistics = f"batch_norm<{data_format}>", reference.batch_statistics(x)

    for element, half_ulp in (("f16", 2**-11), ("bf16", 2**-8)):
        data = f.cast(f.feed(lay_out(x, data_format)), element)
        inferred = f.op(name, [data, *parameters], "epsilon = 0.125")
        trained, *actual = f.ops(
            name,
            [data, *parameters],
            "epsilon = 0.125 mode = <training>",
            (data.shape, element),
            *[((4,), "f32")] * 4,
        )
        for y, (centre, spread) in ((inferred, (mean, var)), (trained, statistics)):
            wanted = reference.batch_norm(x, gamma, beta, centre, spread, 0.125)
            f.expect(f.cast(y, "f32"), lay_out(wanted, data_format), rtol=half_ulp)
        f.expect(actual[0], statistics[0])
        f.expect(actual[1], statistics[1])
    f.check()


@pytest.mark.parametrize("data_format", FORMATS)
def test_training_batch_norm_is_not_folded(f: Function, data_format: str) -> None:
    for channels, size in ((16, [3, 4]), (5, [7]), (3, [2, 3, 2])):
        window = reference.Window.dense([1] * len(size))
        x, w = f.random.normal(3, 2, *size) + 1, f.random.filter(channels, 2, *window.kernel)
        gamma, beta, *running = (f.random.positive(channels) for _ in range(4))
        convolved = reference.conv(x, w, window)
        shape = lay_out(convolved, data_format).shape
        conv = f.op(
            f"conv<{data_format}>", [f.feed(lay_out(x, data_format)), f.constant(w)], shape=shape
        )
        y, *statistics = f.ops(
            f"batch_norm<{data_format}>",
            [conv, *(f.constant(vector) for vector in (gamma, beta, *running))],
            "epsilon = 0.125 momentum = 0.75 mode = <training>",
            (shape, "f32"),
            *[((channels,), "f32")] * 4,
        )
        mean, var = batch = reference.batch_statistics(convolved)
        f.expect(
            y, lay_out(reference.batch_norm(convolved, gamma, beta, mean, var, 0.125), data_format)
        )
        updated = [0.75 * old + 0.25 * new for old, new in zip(running, batch, strict=True)]
        for value, wanted in zip(statistics, [*batch, *updated], strict=True):
            f.expect(value, wanted)
    f.check()
