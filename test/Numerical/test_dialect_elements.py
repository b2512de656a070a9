"""The nn ops that map, move and index elements, against NumPy."""

import math

import numpy as np
import pytest
from harness import Runner
from nn_function import DTYPES, Function, edge_values

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

INTEGERS = ["int8", "int32", "int64", "uint8", "uint16", "uint64"]
NAN, INF = math.nan, math.inf


def exactly(function, x, y):
    """Applies a function of Python's unbounded integers, and wraps its result around."""
    wide = np.frompyfunc(lambda a, b: function(int(a), int(b)) % 2**64, 2, 1)(x, y)
    return wide.astype(np.uint64).astype(x.dtype)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else 0


def test_float_functions(ops):
    for dtype in ("float16", "float32", "float64"):
        x = np.array([-1000, -20, -2.5, -1.5, -0.5, -0.3, 0, 0.5, 1.5, 2.5, 7.7, 1000, NAN], dtype)
        wide = x.astype(np.float64)
        for name, y in {
            "floor": np.floor(wide),
            "ceil": np.ceil(wide),
            "round": np.rint(wide),
            "sin": np.sin(wide),
            "cos": np.cos(wide),
            "softplus": np.logaddexp(0, wide),
            "mish": wide * np.tanh(np.logaddexp(0, wide)),
            "silu": wide / (1 + np.exp(-wide)),
        }.items():
            ops.add(name, [x], "", y.astype(dtype))
        divisors = np.array([[-2], [0], [0.75], [INF]], dtype)
        ops.add("rem", [x, divisors], "", np.fmod(x, divisors))
    ops.check()


def test_integer_arithmetic(ops):
    for dtype in INTEGERS:
        y = edge_values(dtype)
        x = y[:, None]
        for name, function in {
            "sub": lambda a, b: a - b,
            "div": quotient,
            "rem": lambda a, b: a - quotient(a, b) * b if b else 0,
            "pow": lambda a, b: pow(a, abs(b), 2**64) if b >= 0 or abs(a) == 1 else 0,
            "max": max,
            "min": min,
        }.items():
            ops.add(name, [x, y], "", exactly(function, x, y))
        ops.add("abs", [y], "", np.abs(y))
        ops.add("relu", [y], "", np.maximum(y, 0))
        ops.add("matmul", [x, x], "transpose_lhs", x.T @ x)
    ops.check()


def test_comparisons_and_selects(ops):
    for y in (
        np.array([-INF, -0.0, 0, 1, NAN], "float32"),
        np.array([False, True]),
        edge_values("int8"),
        edge_values("uint64"),
    ):
        x = y[:, None]
        for predicate in ("eq", "ne", "lt", "le", "gt", "ge"):
            ops.add(f"compare<{predicate}>", [x, y], "", getattr(x, f"__{predicate}__")(y))
        condition = np.array([True, False]).reshape(2, 1, 1)
        ops.add("select", [condition, x, y[1]], "", np.where(condition, x, y[1]))
    flags = np.array([False, True])
    ops.add("max", [flags[:, None], flags], "", flags[:, None] | flags)
    ops.add("min", [flags[:, None], flags], "", flags[:, None] & flags)
    ops.add("compare<lt>", [np.int32(1), np.int32(2)], "", True)
    ops.check()


def test_casts(ops):
    for source in ("int8", "uint8", "int64", "uint64"):
        x = edge_values(source)
        for element in ("i1", "i8", "ui8", "ui32", "i64", "ui64", "f32"):
            ops.add("cast", [x], f"to {element}", x.astype(DTYPES[element]))
    x = np.array([NAN, -INF, -1.5, 0.9, 200.5, 3e9, 1e19, 1e30, INF], "float32")
    for element in ("ui8", "ui32", "ui64"):
        top = int(np.iinfo(DTYPES[element]).max)
        saturated = [0 if math.isnan(n) else int(min(max(n, 0), top)) for n in x.tolist()]
        ops.add("cast", [x], f"to {element}", np.array(saturated, DTYPES[element]))
    ops.check()


def test_iota_and_broadcast(ops):
    for size in (0, 1, 300):
        ops.add("iota", [], f"size = {size}", np.arange(size))
    for x, shape in (
        (np.float32(2), [2, 3]),
        (np.uint16(2), []),
        (np.array([[True], [False]]), [3, 2, 4]),
        (np.arange(3), [0, 3]),
    ):
        ops.add("broadcast", [x], f"to {shape}", np.broadcast_to(x, shape))
    x = ops.random.normal(3, 1)
    ops.add("broadcast", [x], "to [2, -1, 4]", np.broadcast_to(x, (2, 3, 4)))
    ops.check()


def test_pads(ops):
    for mode in ("reflect", "edge", "wrap"):
        for x, low, high in (
            (ops.random.normal(3, 4), [2, 0], [1, 3]),
            (np.arange(3, dtype="uint8"), [11], [3]),
            (np.array([[True, False]]), [2, 5], [1, 0]),
            (np.zeros((0, 2), "float32"), [0, 1], [0, 1]),
        ):
            padded = np.pad(x, list(zip(low, high, strict=True)), mode)
            ops.add("pad", [x], f"low = {low} high = {high} mode = <{mode}>", padded)
    x = np.arange(2, dtype="uint8")
    ops.add("pad", [x], "low = [1] high = [0] value(200 : ui8)", np.array([200, 0, 1], "uint8"))
    ops.check()


def test_gathers(ops):
    x = ops.random.normal(3, 4, 5)
    for axis in range(3):
        for indices in (np.int64(-1), np.array([[2, -3], [0, 2]], "int32"), np.zeros(0, "int64")):
            ops.add("gather", [x, indices], f"axis = {axis}", np.take(x, indices, axis))
        indices = ops.random.generator.integers(-3, 3, (2, 4, 3))
        corner = x[tuple(slice(None if d == axis else n) for d, n in enumerate(indices.shape))]
        expected = np.take_along_axis(corner, indices, axis)
        ops.add("gather_elements", [x, indices], f"axis = {axis}", expected)
    ops.add("gather", [np.array([True, False]), np.int64(-2)], "axis = 0", True)
    ops.add("gather", [np.array([255], "uint8"), [0, -1]], "axis = 0", np.full(2, 255, "uint8"))

    for shape in ((3,), (1,), (2, 2), (2, 1, 3), (0, 2)):
        tuples = ops.random.generator.integers(-3, 3, shape)
        ops.add("gather_nd", [x, tuples], "batch_dims = 0", x[tuple(np.moveaxis(tuples, -1, 0))])
    for shape in ((3, 1), (3, 2, 2), (3, 2, 1)):
        tuples = ops.random.generator.integers(-4, 4, shape)
        slices = [x[n][tuple(np.moveaxis(tuples[n], -1, 0))] for n in range(3)]
        ops.add("gather_nd", [x, tuples], "batch_dims = 1", np.stack(slices))
    ops.check()


def test_scatters(ops):
    functions = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}
    for dtype, tuples in (
        ("float32", np.array([[1], [-2], [0]])),
        ("uint8", np.array([[[0, 3], [2, -1]], [[-3, -1], [1, 0]]], "int32")),
        ("float16", np.array([2, 1])),
        ("int64", np.zeros((0, 1), "int64")),
    ):
        x = ops.random.generator.integers(0, 200, (3, 4)).astype(dtype)
        where = tuple(np.moveaxis(tuples, -1, 0))
        updates = ops.random.generator.integers(0, 200, x[where].shape).astype(dtype)
        replaced = x.copy()
        replaced[where] = updates
        ops.add("scatter_nd", [x, tuples, updates], "", replaced)
        for kind, function in functions.items():
            combined = x.copy()
            function.at(combined, where, updates)
            ops.add("scatter_nd", [x, tuples, updates], f"reduction = <{kind}>", combined)
    ops.check()


def test_scatter_of_a_tensor_into_itself(f):
    x = f.random.normal(3, 4)
    negated = f.op("neg", [f.feed(x)])
    scattered = f.op("scatter_nd", [negated, f.feed(np.array([[1], [2], [0]])), negated])
    f.expect(f.op("neg", [scattered]), np.roll(x, 1, 0))
    f.check()


@pytest.mark.parametrize("index", [4, -5, 2**62, -(2**63)])
def test_indices_out_of_range(f, index):
    x = f.feed(f.random.normal(4, 3))
    for source in (f.feed, f.constant):
        f.output(f.op("gather", [x, source(np.array([0, index]))], "axis = 0", (2, 3)))
    with pytest.raises(AssertionError, match=r"(?s)status 1 .*out of range for axis 0 of size 4"):
        f.check()


@pytest.mark.parametrize("rows", [0, 2])
@pytest.mark.parametrize("name", ["gather_elements", "gather_nd", "scatter_nd"])
def test_each_op_checks_its_indices(tmp_path, name, rows):
    f = Function(Runner(tmp_path, []))
    operands = [f.feed(f.random.normal(rows, 1)), f.feed(np.array([[0], [2], [1]]))]
    if name == "scatter_nd":
        f.output(f.op(name, [*operands, f.feed(f.random.normal(3, 1))]))
    else:
        f.output(f.op(name, operands, "batch_dims = 0" if "nd" in name else "axis = 0", (3, 1)))
    with pytest.raises(AssertionError, match=r"(?s)status 1 .*out of range for axis 0"):
        f.check()
