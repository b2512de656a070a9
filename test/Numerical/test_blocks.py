"""Windows, products and short rows, at sizes where they become blocks of vectors."""

import numpy as np
import pytest
from harness import Runner
from onnx_graph import Graph


@pytest.fixture(params=["", "--devices=cpu:avx2"])
def g(request, tmp_path):
    return Graph(Runner(tmp_path, request.param.split()))


def test_convolutions_with_few_channels(g):
    rgb = g.input(2, 3, 61, 131)
    g.conv(rgb, (3, 1, 7, 5), "group=3, pads=[3,1,2,2]").op("Relu")
    g.conv(rgb, (6, 1, 3, 3), "group=3, strides=[2,2]")
    g.conv(rgb, (3, 1, 5, 5), "group=3, strides=[2,3], dilations=[1,2]")
    g.conv(g.input(1, 16, 45, 70), (7, 16, 3, 3), "pads=[1,1,1,1]")
    g.conv(g.input(1, 1, 9001), (29, 1, 10), "strides=[5]")
    g.conv(g.input(1, 1, 40001), (1, 1, 45), "strides=[7], pads=[22,0]")
    g.conv(g.input(1, 2, 9, 30, 50), (1, 2, 3, 3, 3), "pads=[1,1,1,1,1,1]")
    g.check()


def test_taps_that_only_see_padding(g):
    x = g.input(1, 4, 5, 9)
    g.conv(x, (4, 4, 3, 3), "dilations=[5,8], pads=[5,8,5,8]")
    g.conv(x, (4, 4, 5, 4), "dilations=[3,6], pads=[6,18,9,1], strides=[2,1]")
    g.conv(g.input(2, 3, 1, 2), (5, 3, 3, 7), "pads=[1,3,1,3], strides=[1,2]")
    g.check()


def test_transposed_convolutions_to_few_channels(g):
    x = g.input(2, 8, 13, 17)
    for kernel, options in [
        ((4, 4), "strides=[2,2], pads=[1,1,1,1]"),
        ((3, 3), "strides=[2,2], pads=[1,1,1,1], output_padding=[1,1]"),
        ((5, 4), "strides=[2,3], pads=[2,0,3,1]"),
        ((3, 7), "strides=[1,3], pads=[1,3,0,0], output_padding=[0,2]"),
    ]:
        x.op(f"ConvTranspose<{options}>", g.filter(8, 3, *kernel), g.normal(3)).op("Tanh")
    volume = g.input(1, 4, 5, 6, 7)
    volume.op("ConvTranspose<strides=[2,2,2], pads=[1,0,1,1,1,0]>", g.filter(4, 2, 4, 2, 3))
    g.check()


def test_poolings(g):
    x = g.input(1, 3, 83, 101)
    for kind in "MaxPool", "AveragePool":
        x.op(f"{kind}<kernel_shape=[9,11], pads=[4,5,3,2]>")
        x.op(f"{kind}<kernel_shape=[3,3], strides=[2,2], ceil_mode=1, pads=[1,0,0,1]>")
        x.op(f"{kind}<kernel_shape=[8,8], strides=[8,8], ceil_mode=1>")
        g.input(2, 5, 2003).op(f"{kind}<kernel_shape=[40], strides=[17], pads=[9,9]>")
        g.input(1, 2, 11, 30, 37).op(f"{kind}<kernel_shape=[5,5,5], pads=[2,2,2,2,2,2]>")
    x.op("AveragePool<kernel_shape=[7,9], pads=[3,4,3,4], count_include_pad=1>")
    x.op("MaxPool<kernel_shape=[7,7], dilations=[2,3]>")
    g.check()


def test_products(g):
    def feed(dtype, *shape):
        return g.feed((g.random.normal(*shape) * 9).astype(dtype))

    for dtype in np.float64, np.int32:
        feed(dtype, 2, 31, 19).op("MatMul", feed(dtype, 19, 77))
        feed(dtype, 45, 37).op("MatMul", feed(dtype, 37, 1))
    feed(np.float64, 13, 43).op("Gemm<transB=1>", feed(np.float64, 21, 43))
    g.input(3, 3).op("MatMul", g.input(3, 6007))
    g.check()


def test_short_rows(g):
    for length in 3, 13, 48, 61:
        x = g.input(20000 // length, length)
        x.op("Softmax")
        x.op("ReduceMin", [1])
        x.op("ReduceSumSquare", [1])
        x.op("LayerNormalization", g.normal(length), g.normal(length))
    g.check()


def test_folded_maxima_keep_nan_and_infinity(g):
    x = -g.random.positive(37, 21)
    x[3, 20], x[36, 0], x[5] = np.nan, np.nan, -np.inf
    g.feed(x).op("ReduceMax<keepdims=0>", [1])
    g.check([x.max(1)])


def test_pads_and_concatenations(g):
    for mode in "constant", "edge", "reflect", "wrap":
        g.input(3, 19, 45).op(f'Pad<mode="{mode}">', [0, 2, 11, 1, 0, 3])
        g.input(21, 50, 3).op(f'Pad<mode="{mode}">', [1, 9, 0, 0, 2, 0])
        g.input(9001).op(f'Pad<mode="{mode}">', [2500, 2100])
    for widths in (1, 2, 1), (4, 80, 1, 17), (2,) * 9:
        first, *rest = (g.input(5003 if sum(widths) < 9 else 1001, width) for width in widths)
        first.op("Concat<axis=1>", *rest)
    g.check()


def test_top_k_orders_extremes_and_ties(g):
    floats = np.array([0.0, -0.0, np.inf, -np.inf, 1e-45, -1e-45, 3, -3], np.float32)
    integers = np.array([0, -1, 2**31 - 1, -(2**31), 7], np.int32)
    for values in floats, integers:
        x = g.feed(g.random.generator.choice(values, (3, 211)))
        for largest, k in (0, 2), (1, 2), (0, 100), (1, 100):
            g.ops(2, f"TopK<largest={largest}>", x, [k])
    g.check()


def test_transposed_convolutions_in_groups(g):
    for kernel, options in [
        ((4, 4), "strides=[2,2], pads=[1,1,1,1]"),
        ((3, 5), "strides=[2,3], pads=[1,0,1,2], output_padding=[1,0]"),
        ((2, 3), "pads=[0,1,1,1]"),
    ]:
        x = g.input(2, 12, 7, 9)
        for groups, outputs in [(12, 1), (3, 5)]:
            weights, bias = g.filter(12, outputs, *kernel), g.normal(groups * outputs)
            x.op(f"ConvTranspose<group={groups}, {options}>", weights, bias).op("Tanh")
    signal = g.input(1, 20, 50)
    signal.op("ConvTranspose<group=20, strides=[8], pads=[4,4]>", g.filter(20, 1, 16))
    g.check()


def test_reductions_down_short_columns(g):
    for shape in [(3, 300, 34), (700, 8, 4), (2, 2000, 5), (1, 200, 128)]:
        x = g.input(*shape)
        for operator in ("ReduceMax", "ReduceMean", "ReduceLogSumExp"):
            x.op(operator, [1])
        x.op("LogSoftmax<axis=1>")
        x.op("Softmax<axis=1>")
    g.check()
