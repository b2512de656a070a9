"""The nn ops that combine elements, against NumPy."""

import itertools
import math

import numpy as np
import pytest
from harness import Runner
from nn_function import FORMATS, Ops, edge_values, lay_out
from numpy.lib.stride_tricks import sliding_window_view

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NAN, INF = math.nan, math.inf


def test_reductions(ops):
    for x in (
        ops.random.normal(2, 3, 4),
        edge_values("uint8")[:6].reshape(1, 2, 3),
        edge_values("int32").reshape(1, 2, 5),
        np.zeros((2, 0, 3), "float16"),
        np.zeros((2, 0, 3), "uint16"),
    ):
        info = None if x.dtype.kind == "f" else np.iinfo(x.dtype)
        for axes in ([1], [0, 2]):
            options = {"axis": tuple(axes), "keepdims": True}
            for kind, expected in {
                "sum": x.sum(dtype=x.dtype, **options),
                "prod": x.prod(dtype=x.dtype, **options),
                "max": x.max(initial=info.min if info else -INF, **options),
                "min": x.min(initial=info.max if info else INF, **options),
            }.items():
                ops.add(f"reduce<{kind}>", [x], f"axes = {axes}", expected)
    for flags in (np.array([[True, False], [True, True], [False, False]]), np.zeros((2, 0), bool)):
        ops.add("reduce<max>", [flags], "axes = [1]", flags.any(1, keepdims=True))
        ops.add("reduce<min>", [flags], "axes = [1]", flags.all(1, keepdims=True))
    ops.add("reduce<min>", [np.float32([1, NAN, 0])], "axes = [0]", np.float32([NAN]))
    ops.add("reduce<mean>", [np.uint8([250, 255])], "axes = [0]", np.uint8([252]))
    ops.add("reduce<mean>", [np.float32([])], "axes = [0]", np.float32([NAN]))
    ops.add("reduce<prod>", [np.float32(3)], "axes = []", np.float32(3))
    ops.check()


def test_a_long_sum_keeps_its_precision(f):
    count = 1 << 22
    tenths = f.op("broadcast", [f.feed(np.float32([[0.1, 0.1]]))], f"to [{count}, 2]", (count, 2))
    f.expect_op("reduce<sum>", [tenths], "axes = [0]", np.full((1, 2), count / 10))
    f.check()


def test_arg_reductions(ops):
    for x in (
        np.float32([[1, 3, 3, 1], [NAN, 9, NAN, 0], [-INF, -INF, -INF, -INF]]),
        np.uint8([[0, 200, 200], [0, 100, 255]]),
        np.int64([[-5]]),
    ):
        for (kind, search), axis in itertools.product(
            {"max": np.argmax, "min": np.argmin}.items(), (0, 1)
        ):
            first = search(x, axis, keepdims=True)
            last = x.shape[axis] - 1 - search(np.flip(x, axis), axis, keepdims=True)
            ops.add(f"arg_reduce<{kind}>", [x], f"axis = {axis}", first)
            ops.add(f"arg_reduce<{kind}>", [x], f"axis = {axis} last", last)
    ops.check()


def test_cumulative_sums(ops):
    for x, axis in (
        (ops.random.normal(2, 5, 3), 1),
        (np.arange(100, 106, dtype="uint8"), 0),
        (np.full((1, 40), 0.1, "float16"), 1),
        (np.zeros((2, 0), "int64"), 0),
    ):
        wide = x.astype(np.float64 if x.dtype.kind == "f" else x.dtype)
        forward = np.cumsum(wide, axis, wide.dtype)
        backward = np.flip(np.cumsum(np.flip(wide, axis), axis, wide.dtype), axis)
        for flags, sums in {
            "": forward,
            "exclusive": forward - wide,
            "reverse": backward,
            "exclusive reverse": backward - wide,
        }.items():
            ops.add("cumsum", [x], f"axis = {axis} {flags}", sums.astype(x.dtype))
    ops.check()


def test_top_k(ops):
    ties = ops.random.generator.integers(0, 9, (3, 37))
    for x, axis, counts in (
        (ties.astype("float32"), 1, (0, 1, 2, 10, 37)),
        ((ties.T * 30).astype("uint8"), 0, (5,)),
        (np.float16([1, NAN, -INF, INF, NAN, 0]), 0, (6,)),
        (np.zeros((0, 4), "int64"), 1, (2,)),
    ):
        # NumPy sorts NaN last, and ranks can be negated whatever the type.
        ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
        for k, (flag, keys) in itertools.product(counts, {"": -ranks, "smallest": ranks}.items()):
            indices = np.take(np.argsort(keys, axis, kind="stable"), np.arange(k), axis)
            values = np.take_along_axis(x, indices, axis)
            ops.add("top_k", [x], f"axis = {axis} k = {k} {flag}", values, indices)
    ops.check()


def test_top_k_sorts_a_long_row(tmp_path):
    ops = Ops(Runner(tmp_path, []), folds=False)
    x = ops.random.normal(500_000)
    indices = np.argsort(-x, kind="stable")
    ops.add("top_k", [x], f"axis = 0 k = {x.size}", x[indices], indices)
    ops.check()


def log_softmax(x, axis):
    return x - np.logaddexp.reduce(x, axis, keepdims=True, initial=-INF)


def test_log_softmax(layers):
    x = np.float32([[0, 1000, -1000], [1e4, 1e4, 1e4], [1, 2, -INF]])
    for axis in (0, 1):
        expected = log_softmax(x.astype(np.float64), axis).astype(x.dtype)
        layers.add("softmax", [x], f"axis = {axis} log", expected)
    layers.check()


def test_layer_and_rms_norms(f):
    for dtype, offset in (("float32", 0), ("float16", 300), ("float64", 1e4)):
        x = (f.random.normal(2, 3, 8).astype(np.float64) + offset).astype(dtype)
        scale, bias = (f.random.normal(*shape).astype(dtype) for shape in ((8,), (1,)))
        data, gamma, beta = f.feed(x), f.feed(scale), f.constant(bias)
        for axis in (0, 2):
            options = {"axis": tuple(range(axis, 3)), "keepdims": True}
            wide = x.astype(np.float64)
            normal = (wide - wide.mean(**options)) / np.sqrt(wide.var(**options) + 0.125)
            unit = wide / np.sqrt((wide**2).mean(**options) + 0.125)
            clauses = f"axis = {axis} epsilon = 0.125"
            for name, parameters, expected in (
                ("layer_norm", {}, normal),
                ("layer_norm", {"bias": beta}, normal + bias),
                ("layer_norm", {"scale": gamma, "bias": beta}, normal * scale + bias),
                ("rms_norm", {}, unit),
                ("rms_norm", {"scale": gamma}, unit * scale),
            ):
                result = (x.shape, data.element)
                f.expect(f.ops(name, [data], clauses, result, named=parameters)[0], expected)
    f.check()


def test_attention(f):
    for dtype, shapes in (
        ("float32", [(2, 3, 5, 8), (2, 3, 7, 8), (2, 3, 7, 4), (2, 1, 1, 7)]),
        ("float32", [(2, 3, 5, 8), (2, 1, 7, 8), (7, 4), (5, 7)]),
        ("float16", [(5, 8), (7, 8), (2, 7, 4), (2, 5, 7)]),
        ("float64", [(5, 8), (7, 8), (7, 4)]),
        ("float32", [(5, 8), (0, 8), (0, 4)]),
        ("float32", [(5, 0), (7, 0), (7, 4)]),
    ):
        arrays = [f.random.normal(*shape).astype(dtype) for shape in shapes]
        if len(arrays) == 4:
            arrays[3][..., 2] = -INF
        q, k, v, *masks = (array.astype(np.float64) for array in arrays)
        expected = np.exp(log_softmax(q @ np.swapaxes(k, -1, -2) * 0.25 + sum(masks), -1)) @ v
        values = [f.feed(array) for array in arrays]
        named = {"mask": values[3]} if masks else {}
        result = (expected.shape, values[0].element)
        f.expect(f.ops("attention", values[:3], "scale = 0.25", result, named=named)[0], expected)
    f.check()


@pytest.mark.parametrize("data_format", FORMATS)
def test_max_pool_of_integers_and_its_indices(layers, data_format):
    clauses = "kernel = [2, 3] strides = [1, 2] dilations = [2, 1] pads = [1, 1, 0, 2]"

    def windows(array, fill):
        padded = np.pad(array, [(0, 0), (0, 0), (1, 0), (1, 2)], constant_values=fill)
        taps = sliding_window_view(padded, (3, 3), (2, 3))[:, :, :, ::2, ::2]
        return taps.reshape(*taps.shape[:4], -1)

    for dtype in ("uint8", "int8", "float32"):
        x = (layers.random.generator.integers(0, 4, (2, 3, 4, 5)) * 64).astype(dtype)
        operands, elements = [lay_out(x, data_format)], windows(x.astype(np.float64), -INF)
        largest = lay_out(elements.max(-1).astype(dtype), data_format)
        layers.add(f"max_pool<{data_format}>", operands, clauses, largest)
        for flag, positions in {
            "": np.arange(x.size).reshape(x.shape),
            "column_major": np.arange(x.size).reshape(2, 3, 5, 4).swapaxes(2, 3),
        }.items():
            first = elements.argmax(-1, keepdims=True)
            indices = np.take_along_axis(windows(positions, -1), first, -1)[..., 0]
            name = f"max_pool_indices<{data_format}>"
            layers.add(name, operands, f"{clauses} {flag}", lay_out(indices, data_format))
    layers.check()


def test_products_with_nothing_to_sum(layers):
    for name, shapes, clauses, result in (
        ("conv<NCHW>", [(1, 0, 5, 5), (4, 0, 3, 3)], "", (1, 4, 3, 3)),
        ("conv<NHWC>", [(1, 5, 0), (4, 0, 3)], "groups = 2 pads = [1, 1]", (1, 5, 4)),
        ("conv<NCHW>", [(1, 2, 0), (4, 2, 1)], "pads = [1, 1]", (1, 4, 2)),
        ("conv_transpose<NCHW>", [(1, 0, 3), (0, 2, 2)], "groups = 2", (1, 4, 4)),
        ("conv_filter_grad<NCHW>", [(0, 2, 5), (0, 4, 3)], "kernel = [3]", (4, 2, 3)),
        ("matmul", [(2, 0), (0, 3)], "", (2, 3)),
        ("matmul", [(2, 2, 2, 0), (0, 3)], "", (2, 2, 2, 3)),
    ):
        operands = [layers.random.normal(*shape) for shape in shapes]
        layers.add(name, operands, clauses, np.zeros(result, "float32"))
    layers.check()


def test_empty_tensors(layers):
    for name, shapes, clauses, result in (
        ("add", [(0, 1), (3,)], "", (0, 3)),
        ("softmax", [(2, 0)], "axis = 1 log", (2, 0)),
        ("layer_norm", [(2, 0)], "axis = 1 epsilon = 0.1", (2, 0)),
        ("conv<NCHW>", [(0, 2, 5), (4, 2, 3)], "", (0, 4, 3)),
        ("max_pool<NCHW>", [(0, 2, 4)], "kernel = [2]", (0, 2, 3)),
        ("transpose", [(2, 0)], "by [1, 0]", (0, 2)),
        ("concat", [(0, 2), (0, 3)], "axis = 1", (0, 5)),
        ("avg_pool<NCHW>", [(1, 2, 0)], "kernel = [2] pads = [1, 1] count_pads", (1, 2, 1)),
        ("pad", [(0, 2)], "low = [1, 0] high = [1, 0] value(0.0 : f32)", (2, 2)),
        ("bias_grad<NCHW>", [(0, 3)], "", (3,)),
    ):
        operands = [layers.random.normal(*shape) for shape in shapes]
        layers.add(name, operands, clauses, np.zeros(result, "float32"))
    x = layers.random.normal(2, 3)
    layers.add("gather_nd", [x, np.zeros((2, 0), "int64")], "batch_dims = 0", np.stack([x, x]))
    layers.add("scatter_nd", [np.float32(1), np.zeros(0, "int64"), x[0, 0]], "", x[0, 0])
    layers.check()


def test_bf16_accumulates_in_f32(f):
    ones = f.cast(f.feed(np.ones((1, 1024), "float32")), "bf16")
    total = f.op("reduce<sum>", [ones], "axes = [1]", (1, 1))
    f.expect(f.cast(total, "f32"), [[1024]])
    # The result is rounded to eight bits.
    f.expect(f.cast(f.op("cumsum", [ones], "axis = 1"), "f32"), [np.arange(1, 1025)], rtol=2**-8)
    f.expect(f.cast(f.op("rms_norm", [ones], "axis = 1 epsilon = 0.0"), "f32"), np.ones((1, 1024)))
    f.check()


def test_ops_between_transposes(f):
    x = f.random.normal(2, 3, 4)
    moved = x.transpose(1, 2, 0)
    value = f.op("transpose", [f.feed(x)], "by [1, 2, 0]", moved.shape)
    for name, others, clauses, y in (
        ("gather", [f.feed(np.array([3, 0, -2]))], "axis = 1", moved[:, [3, 0, -2]]),
        ("gather", [f.feed(np.array([[1]]))], "axis = 2", moved[:, :, [[1]]]),
        ("cumsum", [], "axis = 0", moved.cumsum(0)),
        ("softmax", [], "axis = 2 log", log_softmax(moved, 2)),
        ("broadcast", [], "to [2, -1, 4, 2]", np.stack([moved, moved])),
        ("pad", [], "low = [1, 0, 0] high = [0, 0, 0] mode = <wrap>", moved[[2, 0, 1, 2]]),
    ):
        back = [y.ndim - 1, *range(y.ndim - 1)]
        result = f.op(name, [value, *others], clauses, y.shape)
        f.expect_op("transpose", [result], f"by {back}", y.transpose(back))
    f.check()
