"""The integer kernels against ONNX's reference, with each instruction set that the host has."""

import itertools
import json
import math

import numpy as np
import onnx
import pytest
from harness import Runner, compare
from onnx_graph import run_onnxruntime
from quantized_graph import check, draw_integers, draw_scales, requantize, save_with_results

CAPS = ["ALL", "AVX512_CORE", "AVX2_VNNI", "AVX2", "SSE41"]
BYTES = (np.uint8, np.int8)
WINDOWS = [
    # Inputs, outputs, groups, the filter's size, and its other attributes.
    (3, 20, 1, (7, 7), "strides=[2,2], pads=[3,3,3,3]"),
    (16, 83, 1, (3, 3), "pads=[1,1,1,1]"),
    (8, 33, 1, (1, 1), "strides=[2,3]"),
    (6, 9, 3, (2, 4), "strides=[3,1], dilations=[2,3], pads=[2,0,1,2]"),
    (19, 19, 19, (3, 3), "strides=[2,2], pads=[0,0,1,1]"),
    (80, 80, 80, (3, 3), "pads=[1,1,1,1]"),
    (32, 32, 32, (5, 2), "dilations=[1,2]"),
    (5, 7, 1, (3,), "pads=[2,1]"),
]

with_each_cap = pytest.mark.parametrize("cap", CAPS)


@pytest.fixture
def cap():
    return "ALL"


@pytest.fixture(params=["auto"])
def runner(request, cap, tmp_path, monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", cap)
    return Runner(tmp_path, [f"--kernels={request.param}"])


with_both_kernels = pytest.mark.parametrize("runner", ["auto", "onednn"], indirect=True)


def trace_layers(g):
    trace = g.runner.folder / "trace.json"
    g.runner.launch(g.path, list(g.inputs.values()), ["--bench", "1", "--trace", str(trace)])
    return [event["args"] for event in json.loads(trace.read_text())["traceEvents"]]


def list_kernels(g):
    return [layer["kernel"] for layer in trace_layers(g)]


def count_integer_layers(g):
    dialect = "native" if "--kernels=auto" in g.runner.flags else "dnnl"
    return sum(f"{dialect}.quantized_convolution" in kernel for kernel in list_kernels(g))


def draw_extremes(g, dtype, *shape):
    """Most are at an end of the range, where two products pass 16 bits."""
    limits = np.iinfo(dtype)
    choices = [np.full(shape, limits.min, dtype), np.full(shape, limits.max, dtype)]
    pick = g.random.generator.choice(3, shape, p=[0.4, 0.4, 0.2])
    return np.choose(pick, [*choices, draw_integers(g, dtype, *shape)])


def draw_filter(g, *shape, axis=0):
    """Its scales are powers of two, so floats hold its products exactly."""
    terms = math.prod(shape) // shape[axis]
    exponents = g.random.generator.integers(7, 9, shape[axis]) + round(math.log2(terms) / 2)
    scales = (2.0**-exponents).astype(np.float32)
    return g.op(f"DequantizeLinear<axis={axis}>", draw_extremes(g, np.int8, *shape), scales)


def feed_quantized(g, *shape, dtype=np.uint8):
    return g.feed(draw_extremes(g, dtype, *shape)).op("DequantizeLinear", 1 / 64, dtype(101))


@with_each_cap
def test_sums_are_exact(g):
    types = itertools.cycle(itertools.product(BYTES, BYTES))
    sizes = [(1, 1, 1), (2, 999, 16), (5, 64, 49), (7, 30, 83), (13, 7, 24), (130, 260, 70)]
    for rows, depth, columns in sizes:
        left, right = next(types)
        x, weights = draw_extremes(g, left, rows, depth), draw_extremes(g, right, depth, columns)
        zeros = draw_integers(g, left), draw_integers(g, right, columns)
        g.op("MatMulInteger", g.feed(x), weights, *zeros[: rows % 3])
    for inputs, outputs, groups, size, options in WINDOWS:
        left, right = next(types)
        x = g.feed(draw_extremes(g, left, 2, inputs, *(11, 13)[: len(size)]))
        weights = draw_extremes(g, right, outputs, inputs // groups, *size)
        zeros = g.feed(draw_integers(g, left)), draw_integers(g, right)
        g.op(f"ConvInteger<group={groups}, {options}>", x, weights, *zeros)
    # Weights of 7 bits take another routine without VNNI, and this sum is odd and above 2^24.
    x = g.feed(np.full((3, 1101), 255, np.uint8))
    for weight in (-64, 63, 64, 65, -128):
        g.op("MatMulInteger", x, np.full((1101, 2), weight, np.int8))
    check(g)
    assert count_integer_layers(g) == len(sizes) + len(WINDOWS) + 5


@with_each_cap
@with_both_kernels
def test_halves_round_to_even_in_every_window(g):
    for number, (inputs, outputs, groups, size, options) in enumerate(WINDOWS):
        dtype = BYTES[number % 2]
        x = feed_quantized(g, 2, inputs, *(11, 13)[: len(size)], dtype=dtype)
        weights = draw_filter(g, outputs, inputs // groups, *size)
        bias = g.random.generator.integers(-8, 8, outputs).astype(np.float32) / 8
        y = x.op(f"Conv<group={groups}, {options}>", weights, bias)
        y.op("QuantizeLinear", 1 / 32, dtype(90 + number // 2))
    # Here every other result is a half.
    ones = g.op("DequantizeLinear", np.ones((1, 17), np.int8), 1.0)
    x = g.feed(np.arange(256, dtype=np.uint8)[:, None]).op("DequantizeLinear", 0.5, np.uint8(99))
    x.op("MatMul", ones).op("QuantizeLinear", 1.0, np.uint8(77))
    check(g)
    assert count_integer_layers(g) == len(WINDOWS) + 1


@pytest.mark.parametrize("cap", ["ALL", "AVX2", "SSE41"])
@with_both_kernels
def test_residual_blocks_stay_in_bytes(g):
    def conv(x, size=3):
        return x.op(f"Conv<pads={[size // 2] * 4}>", draw_filter(g, 20, 20, size, size))

    x = requantize(g.input(1, 20, 18, 17), 1 / 32, np.int8(3))
    x = requantize(conv(x).op("Relu"), 1 / 64, np.int8(-100))
    x = x.op("MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>")
    x = requantize(x, 1 / 64, np.int8(-100))
    x = requantize((requantize(conv(x), 1 / 16, np.int8(5)) + x).op("Relu"), 1 / 32, np.int8(-9))
    x = requantize((x + conv(x, 1)).op("Clip", -0.5, 2.0), 1 / 32, np.int8(0))
    shortcut = requantize(conv(x, 1), 1 / 32, np.int8(1))
    x = requantize(requantize(conv(x), 1 / 64, np.int8(-2)) + shortcut, 1 / 16, np.int8(7))
    conv(x, 1)
    check(g)
    kernels = list_kernels(g)
    first = next(i for i, kernel in enumerate(kernels) if "quantized_convolution" in kernel)
    names = [kernel.split()[0].partition(".")[2] for kernel in kernels[first : first + 7]]
    assert names == ["quantized_convolution", "pooling", *["quantized_convolution"] * 5], kernels


@pytest.mark.parametrize("cap", ["ALL", "AVX2"])
@with_both_kernels
def test_fused_layers_are_within_one_step(g):
    x = g.feed(draw_integers(g, np.uint8, 2, 12, 9, 8)).op("DequantizeLinear", 0.021, np.uint8(99))
    other = g.input(2, 12, 9, 8)
    tails = [
        lambda y: y.op("Sigmoid"),
        lambda y: y.op("LeakyRelu<alpha=0.3>").op("Clip", -0.3, 1.7),
        lambda y: (y + other).op("HardSwish"),
        lambda y: (y + x).op("Relu"),
        lambda y: y.op("Tanh") + x,
    ]
    for tail in tails:
        weights = draw_integers(g, np.int8, 12, 12, 3, 3), draw_scales(g, 0.001, 12)
        y = x.op("Conv<pads=[1,1,1,1]>", g.op("DequantizeLinear<axis=0>", *weights), g.normal(12))
        tail(y).op("QuantizeLinear", 0.0173, np.uint8(61))
    check(g, steps=1)
    assert count_integer_layers(g) == len(tails)


@with_each_cap
@with_both_kernels
def test_dynamic_quantization(g):
    for shape in (2, 35, 300), (1, 5), (3, 24):
        rounded, scale, zero = g.ops(3, "DynamicQuantizeLinear", g.input(*shape))
        weights = draw_extremes(g, np.int8, shape[-1], 37)
        sums = g.output(rounded).op("MatMulInteger", weights, zero).op("Cast<to=1>")
        (sums * (scale * draw_scales(g, 0.0005, 37)) + g.normal(37)).op("Relu")
    check(g)
    assert count_integer_layers(g) == 3


@pytest.mark.parametrize("cap", ["ALL", "AVX2"])
def test_producers_find_the_range(g):
    g.opset = 23
    x = g.input(2, 45, 200)
    y = feed_quantized(g, 70, 40).op("MatMul", draw_filter(g, 40, 150, axis=1))
    norms = x.op("LayerNormalization", g.normal(200)), x.op("RMSNormalization", g.normal(200))
    for floats in *norms, y.op("Sigmoid"):
        g.ops(3, "DynamicQuantizeLinear", floats)
    g.runner.flags.append("--disable=onednn-first")
    check(g, steps=1)
    layers = [x["shapes"] for x in trace_layers(g) if "dynamic_quantize" in x["kernel"]]
    assert sorted(shapes.split(" -> ")[0] for shapes in layers) == ["10500, 2", *["18000, 2"] * 2]


@with_both_kernels
def test_average_pools(g):
    x = g.feed(draw_integers(g, np.uint8, 2, 19, 9, 8)).op("DequantizeLinear", 0.021, np.uint8(99))
    padded = "kernel_shape=[3,3], pads=[1,1,1,1]"
    for window in "kernel_shape=[2,3], strides=[2,2]", f"{padded}, count_include_pad=1", padded:
        x.op(f"AveragePool<{window}>").op("QuantizeLinear", 0.0173, np.uint8(61))
    check(g, steps=1)
    assert count_integer_layers(g) == 2


@with_both_kernels
def test_groups_of_one_input(g):
    for outputs in 2, 33, 70:
        weights = draw_filter(g, 3 * outputs, 1, 3, 3)
        feed_quantized(g, 1, 3, 7, 8).op("Conv<group=3, pads=[1,1,1,1]>", weights)
    check(g)


def test_padding_that_depends_on_open_sizes(g):
    rounded, scale, zero = g.ops(3, "DynamicQuantizeLinear", g.input(1, 4, 9, 6))
    weights = draw_integers(g, np.uint8, 5, 4, 3, 3), zero, np.uint8(120)
    sums = rounded.op('ConvInteger<auto_pad="SAME_UPPER", strides=[2,2]>', *weights)
    sums.op("Cast<to=1>") * (scale * 0.001)
    expected = save_with_results(g, run_onnxruntime)
    model = onnx.load(g.path)
    for info in model.graph.input[0], model.graph.output[0]:
        for axis in 2, 3:
            info.type.tensor_type.shape.dim[axis].dim_param = f"{info.name}_{axis}"
    onnx.save(model, g.path)
    g.runner.flags.append("--dynamic")
    compare(g.runner.run(g.path, list(g.inputs.values())), expected)
    assert count_integer_layers(g) == 1


@with_both_kernels
def test_layers_without_an_integer_kernel(g):
    x = feed_quantized(g, 1, 4, 5, 6, 7)
    x.op("Conv", draw_filter(g, 3, 4, 2, 2, 2))
    x.op("MatMul", draw_filter(g, 7, 3, axis=0))
    x.op("MatMul", feed_quantized(g, 7, 2))
    image = g.feed(draw_integers(g, np.int16, 1, 4, 5, 6)).op("DequantizeLinear", 1e-4)
    image.op("Conv", draw_filter(g, 3, 4, 2, 2))
    g.input(1, 4, 5, 6).op("Conv", draw_filter(g, 3, 4, 2, 2))
    check(g)
    assert count_integer_layers(g) == 0
