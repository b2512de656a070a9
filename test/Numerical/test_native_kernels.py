"""nnopt's own kernels, with each instruction set that the host has."""

import itertools
import json
import math

import numpy as np
import pytest
from harness import Runner
from nn_function import Function
from onnx_graph import Graph


@pytest.fixture(params=["ALL", "AVX2", "SSE41"])
def runner(request, tmp_path, monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", request.param)
    return Runner(tmp_path, ["--force-data-format=NHWC", "--strict-math", "--disable=onednn-first"])


def list_kernels(runner, model, inputs):
    """Returns the kernel of each layer, such as `native.map map:avx2`."""
    trace = runner.folder / "trace.json"
    runner.launch(model, inputs, ["--threads", "1", "--bench", "1", "--trace", str(trace)])
    return [event["args"]["kernel"] for event in json.loads(trace.read_text())["traceEvents"]]


def check(g, expected=None, **counts):
    """Checks the results on 1 and 3 threads, and how many layers match each word."""
    for threads in (1, 3):
        g.check(expected, threads)
    # A keyword cannot have the dot of an op's name.
    kernels = list_kernels(g.runner, g.path, list(g.inputs.values()))
    kernels = [kernel.replace("native.", "native_") for kernel in kernels]
    assert {word: sum(word in kernel for kernel in kernels) for word in counts} == counts, kernels


def test_products_of_every_tile_shape(g):
    sizes = list(itertools.product([1, 2, 3, 4, 5, 7, 8, 13], [1, 7, 16, 24, 35, 49, 80, 83]))
    for rows, columns in sizes:
        y = g.input(rows, 11).op("Gemm<transB=1>", g.filter(columns, 11), g.normal(columns))
        (y + g.input(rows, columns)).op("Relu")
    check(g, direct=len(sizes))


def test_long_sums_go_in_parts(g):
    x = g.input(2, 150, 700)
    y = x.op("MatMul", g.random.normal(700, 45) / 26) + g.normal(45)
    (y + g.input(2, 150, 45).op("Tanh")).op("Clip", -1.0, 1.0)
    g.conv(g.input(1, 130, 15, 15), (140, 130, 3, 3), "pads=[1,1,1,1]").op("Relu")
    check(g, direct=2)


def test_threads_take_columns_of_a_padded_band(g):
    g.conv(g.input(1, 100, 27, 25), (200, 100, 3, 3), "pads=[1,1,1,1], strides=[2,2]").op("Relu")
    g.conv(g.input(1, 900, 12, 11).op("Relu"), (200, 900, 1, 1))
    check(g, direct=2)


def test_threads_take_columns_of_long_bands(g):
    for rows in (200, 300):
        g.input(rows, 300).op("Gemm", g.filter(300, 390), g.normal(390)).op("Tanh")
    check(g, direct=2)


WINDOWS = [
    ((3, 3), "pads=[1,1,1,1]"),
    ((3, 3), "strides=[2,2], pads=[0,0,1,1]"),
    ((5, 5), "pads=[2,2,2,2]"),
    ((5, 5), "strides=[2,2], pads=[2,1,0,3]"),
    ((7, 7), "pads=[3,3,3,3]"),
    ((7, 7), "strides=[2,2]"),
    ((2, 4), "strides=[3,1], dilations=[2,3], pads=[5,0,1,2]"),
    ((1, 1), "strides=[2,3]"),
    ((1, 1), "pads=[3,2,1,20]"),
]


@pytest.mark.parametrize("inputs, outputs, groups", [(3, 20, 1), (12, 9, 3), (40, 70, 2)])
def test_direct_convolution(g, inputs, outputs, groups):
    for kernel, options in WINDOWS:
        shape = (outputs, inputs // groups, *kernel)
        g.conv(g.input(2, inputs, 13, 17), shape, f"group={groups}, {options}")
    g.conv(g.input(2, inputs, 30), (outputs, inputs // groups, 4), f"group={groups}, pads=[2,1]")
    check(g, direct=len(WINDOWS) + 1)


@pytest.mark.parametrize("length", [500, 1003])
def test_long_signals_are_read_in_place(g, length):
    options = [
        "pads=[2,2]",
        "pads=[0,7], strides=[2]",
        "pads=[90,3], dilations=[12]",
        "pads=[200,256], strides=[3], dilations=[200]",
    ]
    for each in options:
        g.conv(g.input(3, 20, length), (9, 20, 4), each).op("Relu")
    g.conv(g.input(2, 12, length), (40, 6, 5), "group=2, pads=[2,2]")
    check(g, direct=len(options) + 1)


def test_division(g):
    x, y = g.input(2, 19, 5, 6), g.input(2, 19, 5, 6)
    positive = y.op("Exp")
    (g.conv(x, (19, 19, 1, 1)) + y).op("Div", 3.0).op("LeakyRelu")
    (g.conv(x, (19, 19, 1, 1)).op("Div", positive) + y).op("Div", positive).op("Relu")
    positive.op("Div", g.conv(x, (19, 19, 1, 1)).op("Abs") + 1.0)
    check(g, direct=3)


@pytest.mark.parametrize("channels, width", [(3, 14), (19, 16), (32, 23)])
def test_depthwise_convolution(g, channels, width):
    for kernel, options in WINDOWS:
        x = g.input(2, channels, 11, width)
        g.conv(x, (channels, 1, *kernel), f"group={channels}, {options}").op("Relu")
    check(g, depthwise=len(WINDOWS))


@pytest.mark.parametrize("group, channels", [(2, 6), (2, 38), (4, 44), (8, 24)])
def test_groups_that_share_a_vector(g, group, channels):
    for kernel, options in WINDOWS:
        x = g.input(2, channels, 11, 15)
        g.conv(x, (channels, group, *kernel), f"group={channels // group}, {options}").op("Relu")
    shape, options = (channels, group, 3, 3), f"group={channels // group}, pads=[1,1,1,1]"
    g.conv(x, shape, options) + x
    g.conv(x, shape, options) + g.conv(x, (channels, channels, 1, 1))
    check(g, native_convolution=len(WINDOWS) + 3)


def test_a_nan_stays_in_its_group(g):
    values = g.random.normal(1, 16, 6, 9)
    values[0, 5, 2, 3] = np.nan
    g.conv(g.feed(values), (16, 2, 3, 3), "group=8, pads=[1,1,1,1]")
    check(g, depthwise=1)


def test_threads_divide_the_channels_of_a_small_image(g):
    for size, options in [(3, "pads=[1,1,1,1]"), (5, "pads=[2,2,2,2], strides=[2,2]")]:
        x = g.input(1, 403, 7, 6)
        y = g.conv(x, (403, 1, size, size), f"group=403, {options}")
        y.op("HardSwish") * g.input(1, 403, 1, 1)
    check(g, depthwise=2)


def test_windows_that_never_move(g):
    for options in ["strides=[1,1048576], pads=[1,1,1,0]", "strides=[1048576,1], pads=[2,1,0,1]"]:
        x = g.input(2, 16, 5, 6)
        g.conv(x, (16, 1, 3, 3), f"group=16, {options}")
        g.conv(x, (16, 16, 3, 3), options)
    check(g, depthwise=2, direct=2)


def test_depthwise_blocks(g):
    for kernel, options in WINDOWS[:-2]:
        x = g.conv(g.input(2, 9, 47, 45), (67, 9, 1, 1)).op("HardSwish")
        x = g.conv(x, (67, 1, *kernel), f"group=67, {options}").op("Clip", 0.0, 6.0)
        g.conv(x, (10, 67, 1, 1))
    x = g.conv(g.input(1, 6, 47, 45), (12, 6, 1, 1))
    y = g.conv(g.conv(x, (67, 12, 1, 1)), (67, 1, 3, 3), "group=67, pads=[1,1,1,1]")
    g.conv(y.op("Relu"), (12, 67, 1, 1)) + x
    check(g, depthwise_block=len(WINDOWS) - 1)


def test_squeeze_and_excite(g):
    x = g.conv(g.input(3, 8, 9, 7), (40, 8, 1, 1)).op("Relu")
    gate = g.conv(g.conv(x.op("GlobalAveragePool"), (5, 40, 1, 1)).op("Relu"), (40, 5, 1, 1))
    g.conv(x * gate.op("Sigmoid"), (13, 40, 1, 1))
    check(g, mean=1, native_map=0, binary=0, linalg=0)


def test_dense_block_copies_nothing(g):
    pieces = [g.conv(g.input(2, 3, 9, 8), (32, 3, 3, 3)).op("MaxPool<kernel_shape=[2,2]>")]
    for channels in (32, 37, 42):
        x = g.op("Concat<axis=1>", *pieces) if len(pieces) > 1 else pieces[0]
        x = g.conv(g.batch_norm(x, channels).op("Relu"), (16, channels, 1, 1))
        pieces.append(g.conv(x, (5, 16, 3, 3), "pads=[1,1,1,1]"))
    g.op("Concat<axis=1>", *pieces).op("GlobalAveragePool")
    check(g, concat=0, native_map=0)


def test_concatenations_that_must_copy(g):
    """Pieces that repeat, serve twice, or are overwritten, as may be the whole."""
    x = g.input(1, 8, 6, 5)
    a, b, c, d = (g.conv(x, (16, 8, 1, 1)).op("Relu") for _ in range(4))
    first = g.op("Concat<axis=1>", a, b, a)
    second = g.op("Concat<axis=1>", c, b, g.output(d))
    overwrites_piece = g.conv(x, (16, 8, 1, 1)) + c
    overwrites_whole = g.conv(x, (48, 8, 1, 1)) + first
    for value, channels in [(overwrites_piece, 16), (overwrites_whole, 48), (second, 48), (b, 16)]:
        g.conv(value, (4, channels, 3, 3))
    check(g, direct=10)


def test_pooling(g):
    options = [
        "kernel_shape=[3,3], strides=[2,2], ceil_mode=1",
        "kernel_shape=[2,3], pads=[1,2,0,1]",
        "kernel_shape=[12,9]",
    ]
    for channels, each in itertools.product([9, 70], options):
        x = g.input(2, channels, 12, 9)
        x.op(f"MaxPool<{each}>")
        x.op(f"AveragePool<{each}>")
    x.op(f"AveragePool<{options[1]}, count_include_pad=1>")
    check(g, native_pooling=13)


def test_chains_broadcast(g):
    x = g.input(2, 3, 5, 40)
    shapes = [(40,), (2, 1, 1, 40), (3, 5, 40), (2, 3, 5, 40)]
    for first, second in itertools.product(shapes, shapes):
        ((x * g.input(*first) + g.input(*second)).op("Relu") + 2.0) * g.normal(*first)
    check(g, native_map=16)


def sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


FUNCTIONS = {
    "abs": np.abs,
    "neg": np.negative,
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": sigmoid,
    "silu": lambda x: x * sigmoid(x),
    "mish": lambda x: x * np.tanh(np.logaddexp(0, x)),
    "tanh": np.tanh,
    "gelu": lambda x: x / 2 * np.vectorize(math.erfc)(-x / math.sqrt(2)),
    "gelu_tanh": lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    "hard_swish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "elu alpha = 1.5": lambda x: np.where(x > 0, x, 1.5 * np.expm1(x)),
    "leaky_relu alpha = 2.0": lambda x: np.where(x > 0, x, 2 * x),
    "hard_sigmoid alpha = 0.25 beta = 0.5": lambda x: np.clip(x / 4 + 0.5, 0, 1),
}


def test_functions_over_the_whole_range(f):
    magnitudes = np.concatenate([np.linspace(0, 120, 3998), np.logspace(-38, 38, 500)])
    values = np.concatenate([magnitudes, [np.inf, np.nan]]).astype(np.float32)
    values = np.concatenate([values, -values]).reshape(-1, 45)
    x = f.feed(values)
    for op, function in FUNCTIONS.items():
        name, _, clauses = op.partition(" ")
        with np.errstate(all="ignore"):
            f.expect_op(name, [x], clauses, function(values.astype(np.float64)))
    f.check()
    kernels = list_kernels(f.runner, f.save(), f.inputs)
    assert sum("native.map" in kernel for kernel in kernels) == len(FUNCTIONS)


def test_max_pooling_keeps_nan_and_minus_infinity(f):
    values = np.full((1, 2, 6, 9), -np.inf, np.float32)
    values[0, :, :2] = [[[1], [np.nan]], [[2], [3]]]
    values[0, 0, 2] = np.nan
    expected = values.reshape(1, 1, 2, 3, 2, 9).max(axis=(2, 4))
    f.expect_op("max_pool<NHWC>", [f.feed(values)], "kernel = [2, 2] strides = [2, 2]", expected)
    f.check()


def test_layer_norm_takes_the_addition(g):
    expected = []
    for size in (1, 5, 64, 3001):
        a, b = g.random.normal(3, 7, size), g.random.normal(3, 7, size) + 3
        scale, shift = g.random.normal(2, size)
        (g.feed(a) + g.feed(b)).op("LayerNormalization", scale, shift)
        # ONNX Runtime's variance loses digits to a mean this large.
        x = a.astype(np.float64) + b
        x -= x.mean(-1, keepdims=True)
        expected.append(x / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * scale + shift)
    check(g, expected, native_layer_normalization=4, native_map=0, binary=0)


@pytest.mark.parametrize("heads, tokens, depth", [(1, 101, 5), (3, 7, 24), (4, 50, 64)])
def test_attention_reads_heads_in_place(g, heads, tokens, depth):
    width = heads * depth
    x = g.input(2, tokens, width)

    def project(permutation):
        y = x.op("MatMul", g.random.filter(width, width)) + g.normal(width)
        return y.op("Reshape", [2, tokens, heads, depth]).op(f"Transpose<perm={permutation}>")

    scores = project([0, 2, 1, 3]).op("MatMul", project([0, 2, 3, 1])) / math.sqrt(depth)
    mask = np.where(np.arange(2 * tokens) % 3 == 1, -np.inf, 0).astype(np.float32)
    weights = (scores + g.feed(mask.reshape(2, 1, 1, tokens))).op("Softmax")
    y = weights.op("MatMul", project([0, 2, 1, 3])).op("Transpose<perm=[0,2,1,3]>")
    y.op("Reshape", [2, tokens, width]).op("MatMul", g.random.filter(width, width))
    check(g, native_attention=1, direct=2, reorder=0, linalg=0)


def convolve(x, w, pads, groups, dilations=(1, 1)):
    """NHWC, in f64."""
    x = np.pad(x.astype(np.float64), [(0, 0), pads[::2], pads[1::2], (0, 0)])
    spans = (np.array(w.shape[2:]) - 1) * dilations + 1
    windows = np.lib.stride_tricks.sliding_window_view(x, spans, (1, 2))
    windows = windows[..., :: dilations[0], :: dilations[1]]
    parts = zip(np.split(windows, groups, 3), np.split(w, groups), strict=True)
    return np.concatenate([np.einsum("nhwcyx,ocyx->nhwo", *part) for part in parts], 3)


# The bounds of docs/kernels.md, by the points of the larger transform.
WINOGRAD_ERRORS = {4: 1e-6, 6: 3e-6, 8: 1e-5, 10: 1e-5}
TILES = {
    (3, 3): list(itertools.product([2, 4, 6], repeat=2)),
    (5, 5): [(2, 2), (4, 4)],
    (7, 7): [(2, 2)],
    (3, 5): [(6, 2)],
    (1, 3): [(1, 2), (1, 8)],
    (5, 1): [(6, 1)],
    (1, 7): [(1, 2), (1, 4)],
    (7, 1): [(4, 1)],
    (1, 9): [(1, 2)],
}


@pytest.mark.parametrize(
    "size, inputs, outputs, groups, dilations",
    [
        ((2, 19, 22), 5, 3, 1, [1, 1]),
        ((1, 9, 10), 70, 147, 1, [1, 1]),
        ((1, 6, 5), 70, 37, 1, [1, 1]),
        ((1, 11, 9), 24, 18, 3, [1, 1]),
        ((1, 14, 15), 100, 120, 5, [1, 1]),
        ((1, 6, 7), 10, 140, 2, [1, 1]),
        ((2, 23, 31), 5, 19, 1, [2, 3]),
    ],
)
def test_winograd_stays_within_its_bound(runner, size, inputs, outputs, groups, dilations):
    # Without the layout pass, the tiles stay as they are given here.
    f = Function(Runner(runner.folder, ["-O0"]))
    values = f.random.normal(*size, inputs)
    x, cases = f.feed(values), []
    for kernel, tiles in TILES.items():
        w, b = f.random.filter(outputs, inputs // groups, *kernel), f.random.normal(outputs)
        pads = [kernel[0] // 2, 0, 1, kernel[1]]
        y = convolve(values, w, pads, groups, dilations) + b
        residual = f.random.normal(*y.shape)
        operands, bias, addend = [x, f.constant(w)], f.constant(b), f.feed(residual)
        for tile in tiles:
            clauses = (
                f"bias({bias.name}) then [add({addend.name}), abs] dilations = {dilations}"
                f" pads = {pads} groups = {groups}"
                f" {{dnnl.tile = array<i64: {tile[0]}, {tile[1]}>}}"
            )
            results = f.ops(
                "fused_conv<NHWC>", operands, clauses, (y.shape, "f32"), inside=[bias, addend]
            )
            f.output(results[0])
            cases.append((kernel, tile, np.abs(y + residual), np.linalg.norm(y - b)))
    model = f.save()
    for threads in (1, 3):
        actual = f.runner.run(model, f.inputs, threads)
        for got, (kernel, tile, wanted, norm) in zip(actual, cases, strict=True):
            points = max(taps + count - 1 for taps, count in zip(kernel, tile, strict=True))
            assert np.linalg.norm(got - wanted) < WINOGRAD_ERRORS[points] * norm, (kernel, tile)
    kernels = list_kernels(f.runner, model, f.inputs)
    assert sum("winograd" in kernel for kernel in kernels) == len(cases)


def test_strict_math_keeps_an_infinity_within_its_windows(tmp_path):
    g = Graph(Runner(tmp_path, ["--strict-math"]))
    values = g.random.normal(1, 64, 40, 40)
    values[0, 0, 17, 17] = np.inf
    g.conv(g.feed(values), (64, 64, 3, 3))
    check(g, winograd=0)
    assert any("winograd" in each for each in list_kernels(Runner(tmp_path, []), g.path, [values]))


def test_pooling_moves_before_a_pointwise_convolution(g):
    x = g.input(2, 9, 11, 10)
    for options in ["", ", pads=[1,1,1,1]", ", pads=[1,1,1,1], count_include_pad=1"]:
        for bias in (True, False):
            y = g.conv(x, (12, 3, 1, 1), "group=3", bias)
            y.op(f"AveragePool<kernel_shape=[3,2], strides=[2,2]{options}>").op("Relu")
    check(g, direct=6)
