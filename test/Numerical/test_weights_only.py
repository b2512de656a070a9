"""Floats times weights of 2, 4 and 8 bits, and lookups in tables of them."""

import itertools
import json
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from harness import MODES, Array, Expected, Runner, compare
from onnx_graph import Graph, Value

import nnopt

ISAS = ["ALL", "AVX512_CORE", "AVX2_VNNI", "AVX2", "SSE41"]


def pack(integers: Array, bits: int) -> Array:
    """Packs each row, with its first integer in the low bits."""
    each = 8 // bits
    rows = np.pad(integers, [(0, 0)] * (integers.ndim - 1) + [(0, -integers.shape[-1] % each)])
    fields = rows.reshape(*rows.shape[:-1], -1, each) << np.arange(0, 8, bits)
    return fields.sum(-1).astype(np.uint8)


class Weights:
    """Those of a MatMulNBits. `floats` has what they stand for, in f64."""

    def __init__(self, g: Graph, depth, columns, bits=4, block=32, zeros=None, scales=np.float32):
        draw, count = g.random.generator.integers, -(-depth // block)
        self.options = f"K={depth}, N={columns}, bits={bits}, block_size={block}"
        self.integers = draw(0, 2**bits, (columns, count, block))
        # Sums are largest where a whole column is at one end of the range.
        self.integers[0], self.integers[1::7] = 2**bits - 1, 0
        self.scales = g.random.normal(columns, count) / (2**bits * depth**0.5)
        self.scales = self.scales.astype(scales).astype(np.float32)
        self.bits, self.zeros = bits, None
        points = np.full((columns, count), 2 ** (bits - 1))
        if zeros == "packed":
            points = draw(0, 2**bits, (columns, count))
            self.zeros = pack(points, bits)
        elif zeros == "floats":
            self.zeros = points = points.astype(np.float32) + g.random.normal(columns, count)
        floats = (self.integers - points[..., None]) * self.scales[..., None].astype(float)
        self.floats = floats.reshape(columns, -1)[:, :depth].T

    def multiply(self, x: Value, *others, level: int = 0) -> Value:
        operands = [pack(self.integers, self.bits), self.scales, self.zeros, *others]
        while operands[-1] is None:
            operands.pop()
        return x.op(f"com.microsoft.MatMulNBits<{self.options}, accuracy_level={level}>", *operands)


def draw_roundable(g: Graph, rows: int, depth: int) -> Array:
    """Rounding to bytes changes none of these, whatever its blocks."""
    steps = g.random.generator.integers(-127, 128, (rows, depth))
    steps[:, ::8], steps[0] = -127, 127
    return (steps * 2.0 ** -(6 + np.arange(rows) % 3)[:, None]).astype(np.float32)


def list_kernels(g: Graph) -> list[str]:
    trace = g.runner.folder / "trace.json"
    g.runner.launch(g.path, list(g.inputs.values()), ["--bench", "1", "--trace", str(trace)])
    return [event["args"]["kernel"] for event in json.loads(trace.read_text())["traceEvents"]]


def count_packed(g: Graph) -> int:
    return sum("native.dequantizing_matmul" in kernel for kernel in list_kernels(g))


@pytest.mark.parametrize("level", [0, 4])
@pytest.mark.parametrize("isa", ISAS)
def test_kernels(tmp_path: Path, monkeypatch, isa: str, level: int) -> None:
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", isa)
    g, expected = Graph(Runner(tmp_path, [])), []
    sizes = itertools.cycle([(64, 48), (300, 101), (1040, 17), (7, 1), (160, 200)])
    heights = itertools.cycle([1, 2, 3, 4, 7, 9, 130])
    storages = itertools.cycle([np.float32, np.float16, ml_dtypes.bfloat16])
    for bits, block, zeros in itertools.product([2, 4, 8], [16, 32, 128, 512], [None, "packed"]):
        depth, columns = next(sizes)
        weights = Weights(g, depth, columns, bits, block, zeros, next(storages))
        x = draw_roundable(g, next(heights), depth)
        weights.multiply(g.feed(x), level=level)
        expected.append(x @ weights.floats)
    g.check(expected, threads=3)
    assert count_packed(g) == len(expected)


@pytest.mark.parametrize("flags", [[], ["--strict-math"]], ids=str)
@pytest.mark.parametrize("level", [0, 1, 4])
def test_rows_are_rounded_only_where_allowed(tmp_path: Path, level: int, flags: list[str]) -> None:
    g = Graph(Runner(tmp_path, flags))
    weights, x = Weights(g, 96, 50), g.random.normal(5, 96)
    weights.multiply(g.feed(x), level=level)
    exact = x @ weights.floats
    if level < 4 or flags:
        return g.check([exact])
    g.save()
    (actual,) = g.runner.run(g.path, [x])
    if any("bytes" in kernel for kernel in list_kernels(g)):
        blocks = x.reshape(5, 3, 32)
        steps = np.abs(blocks).max(-1, keepdims=True) / 127
        exact = (np.rint(blocks / steps) * steps).reshape(x.shape) @ weights.floats
    return compare([actual], [Expected("product", exact.astype(np.float32))])


@pytest.mark.parametrize("level", [0, 4])
def test_rows_that_are_not_finite(tmp_path: Path, level: int) -> None:
    g = Graph(Runner(tmp_path, []))
    weights, x = Weights(g, 64, 20), draw_roundable(g, 5, 64)
    x[1, 40], x[2, 3], x[3] = np.nan, np.inf, 0
    weights.multiply(g.feed(x), level=level)
    g.save()
    (actual,) = g.runner.run(g.path, [x])
    assert not np.isfinite(actual[1:3]).any()
    others = (x[[0, 3, 4]] @ weights.floats).astype(np.float32)
    compare([actual[[0, 3, 4]]], [Expected("finite rows", others)])


@pytest.mark.parametrize("flags", [*MODES.values(), ["--kernels=onednn"]], ids=str)
def test_operands_against_onnxruntime(tmp_path: Path, flags: list[str]) -> None:
    g = Graph(Runner(tmp_path, flags))
    x = g.input(2, 3, 80)
    Weights(g, 80, 24, zeros="packed").multiply(x, None, g.normal(24)).op("Relu")
    Weights(g, 80, 5, zeros="floats").multiply(x)
    Weights(g, 80, 8, block=16).multiply(g.input(80))
    groups = g.random.generator.permutation(np.arange(64, dtype=np.int32) // 16)
    Weights(g, 64, 8, block=16).multiply(g.input(3, 64), groups)
    gate = Weights(g, 80, 80).multiply(x)
    hidden = gate * gate.op("Sigmoid") * Weights(g, 80, 80).multiply(x)
    (Weights(g, 80, 80).multiply(hidden) + x.op("Neg")) / g.positive(3, 1) - x
    g.check()


@pytest.mark.parametrize("level", [0, 4])
def test_open_sizes(tmp_path: Path, level: int) -> None:
    g = Graph(Runner(tmp_path, []))
    weights, bias = Weights(g, 264, 100, zeros="packed"), g.random.normal(100)
    (weights.multiply(g.input(1, 1, 264), level=level) + bias + g.input(1, 1, 100)).op("Relu")
    g.save()
    model = onnx.load(g.path)
    for each in model.graph.input:
        each.type.tensor_type.shape.dim[1].dim_param = "tokens"
    onnx.save(model, g.path)
    compiled = nnopt.compile(g.path, threads=2)
    for tokens in 1, 40, 0, 5, 500, 1:
        x = draw_roundable(g, tokens + 1, 264)[None, :tokens]
        addend = g.random.normal(1, tokens, 100)
        expected = np.maximum(x @ weights.floats + bias + addend, 0).astype(np.float32)
        actual = compiled.run({"x0": x, "x1": addend})
        compare(list(actual.values()), [Expected(f"{tokens} tokens", expected)])


def test_neighbours_leave_the_weights_packed(tmp_path: Path) -> None:
    g = Graph(Runner(tmp_path, []))
    row = g.input(1, 1, 64)
    Weights(g, 64, 64).multiply(row) + row
    Weights(g, 64, 8).multiply(g.input(2, 64, 3).op("Transpose<perm=[0, 2, 1]>"))
    Weights(g, 64, 8).multiply(g.input(2, 3, 64), None, g.input(8)).op("Relu")
    g.check()
    assert count_packed(g) == 3


def test_constant_node_of_4_bits(tmp_path: Path) -> None:
    g = Graph(Runner(tmp_path, []))
    integers, x = draw_typed(g, ml_dtypes.int4, 8, 3), g.random.normal(2, 8)
    g.feed(x).op("MatMul", g.op("DequantizeLinear", integers, 0.25))
    g.save()
    model = onnx.load(g.path)
    tensor = model.graph.initializer.pop(0)
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], [tensor.name], value=tensor))
    expected = x @ integers.astype(np.float32) / 4
    compare([nnopt.compile(model)(x)], [Expected("product", expected)])


def test_refusal_of_4_bit_floats(tmp_path: Path) -> None:
    g = Graph(Runner(tmp_path, []))
    operator = "com.microsoft.MatMulBnb4<K=64, N=1, block_size=64, quant_type=1>"
    g.input(2, 64).op(operator, np.zeros(32, np.uint8), g.positive(1))
    g.save()
    with pytest.raises(nnopt.Error, match="MatMulNBitsQuantizer"):
        nnopt.compile(g.path).run(g.inputs)


def test_half_precision(tmp_path: Path) -> None:
    g = Graph(Runner(tmp_path, []))
    weights, x = Weights(g, 64, 20, scales=np.float16), g.random.normal(3, 64).astype(np.float16)
    weights.scales = weights.scales.astype(np.float16)
    weights.multiply(g.feed(x))
    g.save()
    compare(g.runner.run(g.path, [x]), [Expected("", (x @ weights.floats).astype(np.float16))])
    assert count_packed(g) == 1


def draw_typed(g: Graph, dtype: type, *shape: int) -> Array:
    limits = ml_dtypes.iinfo(dtype)
    return g.random.generator.integers(limits.min, limits.max + 1, shape).astype(dtype)


def dequantize(g: Graph, dtype: type, shape: list[int], axis, block=0, has_zeros=True):
    """Returns the node's result, and its value in f64."""
    integers = draw_typed(g, dtype, *shape)
    each = [] if axis is None else [shape[axis]]
    if block:
        each = [-(-size // block) if i == axis else size for i, size in enumerate(shape)]
    scales = np.asarray(g.random.positive(*each) / (ml_dtypes.iinfo(dtype).max * 16), np.float32)
    zeros = np.asarray(draw_typed(g, dtype, *each)) if has_zeros else np.zeros(each)

    def spread(parameter: Array) -> Array:
        if block:
            return parameter.repeat(block, axis).take(range(shape[axis]), axis)
        return parameter.reshape([-1 if i == axis else 1 for i in range(len(shape))])

    operator = f"DequantizeLinear<axis={axis or 0}, block_size={block}>"
    value = g.op(operator, integers, scales, *[zeros] * has_zeros)
    return value, (integers.astype(float) - spread(zeros.astype(float))) * spread(scales)


TYPES = [ml_dtypes.int4, ml_dtypes.uint4, np.int8, np.uint8]


@pytest.mark.parametrize("dtype", TYPES)
def test_dequantized_matrices(tmp_path: Path, dtype: type) -> None:
    g, expected = Graph(Runner(tmp_path, [])), []
    x = g.random.normal(3, 72)
    rows = g.feed(x)
    packed = [(0, 32, 50, True), (0, 24, 7, False), (1, 0, 20, True), (None, 0, 9, True)]
    # No kernel takes blocks of 5, or scales that vary along a row of the result by blocks.
    for axis, block, columns, has_zeros in [*packed, (0, 5, 8, True), (1, 16, 40, False)]:
        value, floats = dequantize(g, dtype, [72, columns], axis, block, has_zeros)
        rows.op("MatMul", value)
        expected.append(x @ floats)
    value, floats = dequantize(g, dtype, [11, 72], 1, 16)
    rows.op("Gemm<transB=1>", value)
    rows.op("MatMul", value.op("Transpose"))
    value.op("Gather", g.feed(np.array([[10, -11]])))
    g.check([*expected, x @ floats.T, x @ floats.T, floats[[[10, 0]], :]])
    assert count_packed(g) == len(packed) + 2


@pytest.mark.parametrize("dtype", TYPES)
def test_dequantized_tables(tmp_path: Path, dtype: type) -> None:
    g, expected = Graph(Runner(tmp_path, [])), []
    indices = np.array([[4, -1, 0], [2, 2, -5]])
    for shape, axis, block, taken in [
        ([9, 40], 1, 16, 0),
        ([9, 33], 1, 16, 0),
        ([9, 6], 0, 0, 0),
        ([9, 6], 1, 0, 0),
        ([9, 6], 1, 0, 1),
        ([9, 6], None, 0, 0),
        ([20, 6], 0, 8, 0),
        ([20, 6], 0, 8, 1),
        ([2, 5, 32], 2, 16, 1),
    ]:
        value, floats = dequantize(g, dtype, shape, axis, block)
        value.op(f"Gather<axis={taken}>", g.feed(indices))
        expected.append(floats.take(indices, taken))
    g.check(expected)


def test_gather_block_quantized(tmp_path: Path) -> None:
    g, expected = Graph(Runner(tmp_path, [])), []
    indices = np.array([[4, -1, 9], [2, -10, -9]])
    inside = ((indices >= -9) & (indices < 9))[..., None]
    operator = "com.microsoft.GatherBlockQuantized<block_size=16, bits={}>"
    for bits, zeros in itertools.product([2, 4, 8], [None, "packed"]):
        table = Weights(g, 48, 9, bits, 16, zeros)
        data = pack(table.integers.reshape(9, 48), bits)
        g.op(operator.format(bits), data, g.feed(indices), table.scales, table.zeros)
        expected.append(table.floats.T[indices % 9] * inside)
    for dtype in TYPES[:2]:
        data, scales = draw_typed(g, dtype, 9, 48), g.random.normal(9, 3)
        g.op(operator.format(4), data, g.feed(indices.astype(np.int32)), scales)
        expected.append((data.astype(float) * scales.repeat(16, 1))[indices % 9] * inside)
    g.check(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("K=32, N=4, bits=3, block_size=32", "expects 2, 4 or 8 bits"),
        ("K=32, N=4, block_size=0", "cannot have blocks of 0"),
        ("K=32, N=-4, block_size=32", "cannot have 32 by -4 weights"),
        ("K=16, N=4, block_size=32", "rows of 'K' elements"),
        ("K=32, N=5, block_size=32", "5 times 16 elements in 'B'"),
        ("K=32, N=4, block_size=16", "4 times 2 elements in 'scales'"),
        ("K=32, N=4, block_size=32, weight_prepacked=1", "weight_prepacked"),
    ],
)
def test_refusals(tmp_path: Path, options: str, message: str) -> None:
    g = Graph(Runner(tmp_path, []))
    weights = Weights(g, 32, 4)
    operands = pack(weights.integers, 4), weights.scales
    g.input(1, 32).op(f"com.microsoft.MatMulNBits<{options}>", *operands)
    g.save()
    with pytest.raises(nnopt.Error, match=message):
        nnopt.compile(g.path).run(g.inputs)
