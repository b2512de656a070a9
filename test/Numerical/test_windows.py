"""Convolution, pooling and LRN."""

import numpy as np
import pytest
import reference
from nn_function import FORMATS, Function, lay_out
from onnx_graph import Graph
from reference import Lrn, Window


def test_conv_2d(g: Graph) -> None:
    x = g.input(2, 6, 9, 8)
    g.conv(x, (7, 6, 3, 2), bias=False)
    g.conv(x, (17, 6, 1, 1), "strides=[2,3]")
    g.conv(x, (5, 6, 3, 3), "strides=[2,1], dilations=[1,2], pads=[0,2,1,0]")
    g.conv(x, (4, 6, 2, 2), "pads=[3,2,4,5]")
    g.conv(x, (4, 6, 1, 1), "pads=[1,0,2,1]")
    g.conv(x, (3, 6, 9, 8))
    g.conv(x, (9, 2, 3, 3), "group=3, pads=[1,1,1,1]")
    g.conv(x, (6, 1, 3, 3), "group=6, strides=[2,2], pads=[0,0,1,1]")
    g.conv(x, (6, 1, 3, 3), "group=6, dilations=[2,2], pads=[5,0,0,6]")
    g.conv(x, (12, 1, 2, 3), "group=6")
    for padding in ("SAME_UPPER", "SAME_LOWER", "VALID"):
        g.conv(x, (4, 6, 2, 3), f'auto_pad="{padding}", strides=[2,2]')
    g.check()


def test_conv_1d_and_3d(g: Graph) -> None:
    line, volume = g.input(2, 4, 11), g.input(1, 4, 5, 6, 4)
    g.conv(line, (5, 4, 3), "strides=[2], dilations=[2], pads=[3,1]")
    g.conv(line, (6, 2, 2), 'group=2, auto_pad="SAME_LOWER"')
    g.conv(line, (4, 1, 3), "group=4")
    g.conv(volume, (3, 4, 2, 3, 1), "strides=[1,2,3], dilations=[2,1,1], pads=[1,0,2,0,1,0]")
    g.conv(volume, (6, 2, 2, 2, 2), "group=2")
    g.conv(volume, (4, 1, 3, 3, 3), "group=4, pads=[1,1,1,1,1,1]")
    g.check()


def test_conv_with_run_time_weights(g: Graph) -> None:
    x = g.input(2, 4, 6, 5)
    w = g.feed(g.random.filter(8, 4, 3, 3))
    g.batch_norm(x.op("Conv<pads=[1,1,1,1]>", w, g.input(8)), 8).op("Relu")
    x.op("Conv<group=2>", g.input(6, 2, 2, 2).op("Tanh"))
    x.op("Conv", g.input(2, 2, 4, 3).op("Transpose<perm=[3,2,0,1]>"))
    g.normal(1, 4, 4, 4).op("Conv", w)
    x.op("ConvTranspose<strides=[2,2]>", g.input(4, 3, 2, 2), g.input(3))
    g.check()


def test_conv_same_padding_counts_dilation(g: Graph) -> None:
    x, w = g.random.normal(1, 3, 8, 7), g.random.filter(4, 3, 3, 2)
    for padding in ("SAME_UPPER", "SAME_LOWER"):
        g.feed(x).op(f'Conv<auto_pad="{padding}", strides=[2,1], dilations=[2,3]>', w)
    pads = [[1, 1, 2, 2], [2, 2, 1, 1]]
    g.check([reference.conv(x, w, Window([3, 2], [2, 1], [2, 3], p)) for p in pads])


def test_conv_transpose(g: Graph) -> None:
    x = g.input(2, 4, 4, 5)
    for options in (
        "",
        "strides=[2,3], pads=[1,0,0,1]",
        "strides=[2,3], output_padding=[1,2]",
        "strides=[2,2], dilations=[2,1], pads=[1,1,2,0], output_padding=[1,0]",
        "strides=[4,4]",
        'strides=[2,1], auto_pad="SAME_UPPER"',
        'strides=[2,1], auto_pad="SAME_LOWER"',
    ):
        x.op(f"ConvTranspose<{options}>", g.filter(4, 3, 3, 2), g.normal(3))
    x.op("ConvTranspose<group=2, strides=[2,2]>", g.filter(4, 3, 3, 3))
    x.op("ConvTranspose<group=4, strides=[2,2]>", g.filter(4, 1, 2, 2))
    g.input(1, 3, 6).op("ConvTranspose<strides=[2], pads=[2,1]>", g.filter(3, 5, 4))
    g.input(1, 2, 3, 2, 3).op("ConvTranspose<strides=[1,2,2]>", g.filter(2, 3, 2, 3, 2))
    g.check()


def test_max_pool(g: Graph) -> None:
    # Padding with zeros would win over these.
    x = g.feed(-g.random.positive(2, 5, 6, 8))
    for options in (
        "kernel_shape=[2,3]",
        "kernel_shape=[3,3], strides=[2,2], pads=[1,0,2,1]",
        "kernel_shape=[3,3], strides=[2,2], ceil_mode=1",
        "kernel_shape=[2,2], strides=[3,3], pads=[0,0,1,1], ceil_mode=1",
        "kernel_shape=[2,3], dilations=[3,2], pads=[1,1,1,1]",
        'kernel_shape=[3,2], strides=[2,1], auto_pad="SAME_LOWER"',
    ):
        x.op(f"MaxPool<{options}>")
    x.op("GlobalMaxPool")
    g.input(2, 3, 9).op("MaxPool<kernel_shape=[4], strides=[2], ceil_mode=1>")
    g.input(1, 3, 4, 5, 6).op("MaxPool<kernel_shape=[2,3,2], strides=[1,2,3], pads=[1,0,0,0,1,1]>")
    g.check()


def test_average_pool(g: Graph) -> None:
    x = g.input(2, 5, 6, 8)
    for options in (
        "kernel_shape=[3,2], pads=[2,0,1,1]",
        "kernel_shape=[3,3], strides=[2,2], ceil_mode=1",
        "kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1], ceil_mode=1",
        "kernel_shape=[2,3], dilations=[3,2], pads=[1,1,1,1]",
        'kernel_shape=[3,2], strides=[2,1], auto_pad="SAME_UPPER"',
    ):
        for counted in (0, 1):
            x.op(f"AveragePool<{options}, count_include_pad={counted}>")
    x.op("GlobalAveragePool")
    g.input(2, 3, 9).op("AveragePool<kernel_shape=[4], strides=[2], ceil_mode=1>")
    g.input(1, 3, 4, 5, 6).op("AveragePool<kernel_shape=[2,3,2], pads=[1,0,0,0,1,1]>")
    g.check()


def test_lrn_of_odd_size(g: Graph) -> None:
    for x in (g.input(2, 7, 3, 4), g.input(1, 16, 4, 4)):
        x.op("LRN<size=5, alpha=2.0>")
        x.op("LRN<size=3, alpha=0.8, beta=0.4, bias=2.5>")
    x.op("LRN<size=1, alpha=2.0>")
    x.op("LRN<size=35, alpha=2.0>")
    g.check()


def test_lrn_of_even_size(g: Graph) -> None:
    x, sizes = g.random.normal(2, 7, 3, 4), [2, 4, 16]
    for size in sizes:
        g.feed(x).op(f"LRN<size={size}, alpha=2.0, beta=0.75, bias=1.5>")
    g.check([Lrn(size)(x) for size in sizes])


@pytest.mark.parametrize("data_format", FORMATS)
def test_lrn_within_channel(f: Function, data_format: str) -> None:
    for shape, size in (
        ((2, 16, 6, 5), 3),
        ((2, 3, 6, 5), 4),
        ((2, 3, 7), 5),
        ((1, 2, 4, 3, 4), 3),
    ):
        x, lrn = f.random.normal(*shape), Lrn(size, within_channel=True)
        operands = [f.feed(lay_out(x, data_format))]
        f.expect_op(f"lrn<{data_format}>", operands, lrn.clauses, lay_out(lrn(x), data_format))
    f.check()


def test_windows_in_f16_and_f64(f: Function) -> None:
    window = Window.dense([3, 3], stride=2, pad=1)
    pooling = f"kernel = {window.kernel} {window.clauses}"
    for dtype in (np.float16, np.float64):
        x, w = f.random.normal(2, 8, 5, 6).astype(dtype), f.random.filter(4, 8, 3, 3).astype(dtype)
        image = f.feed(x)
        f.expect_op(
            "conv<NCHW>", [image, f.constant(w)], window.clauses, reference.conv(x, w, window)
        )
        f.expect_op("max_pool<NCHW>", [image], pooling, reference.max_pool(x, window))
        f.expect_op("avg_pool<NCHW>", [image], pooling, reference.avg_pool(x, window))
        f.expect_op("lrn<NCHW>", [image], Lrn(3).clauses, Lrn(3)(x))
    f.check()
