"""Matrix products, elementwise ops, reductions and shape ops."""

import numpy as np
import pytest
from nn_function import Function
from onnx import TensorProto
from onnx_graph import Graph, Value

UNARY = [
    "Abs",
    "Neg",
    "Exp",
    "Erf",
    "Tanh",
    "Sigmoid",
    "Relu",
    "HardSwish",
    "Gelu",
    'Gelu<approximate="tanh">',
    "LeakyRelu<alpha=0.3>",
    "Elu<alpha=0.7>",
    "HardSigmoid<alpha=0.3, beta=0.4>",
]


def source(g: Graph, is_constant: bool, array: np.ndarray) -> Value:
    """A constant makes the optimiser fold the ops that read it."""
    return g.constant(array) if is_constant else g.feed(array)


constant_or_not = pytest.mark.parametrize("is_constant", [False, True], ids=["input", "constant"])


def test_gemm(g: Graph) -> None:
    x = g.input(5, 5)
    x.op("Gemm", g.filter(5, 3))
    x.op("Gemm<transB=1>", g.filter(7, 5), g.normal(7))
    x.op("Gemm<transA=1, alpha=0.5, beta=-2.0>", g.filter(5, 5), g.normal(5, 1))
    x.op("Gemm<transA=1, transB=1>", g.input(5, 5), g.input(5, 5))
    x.op("Gemm<alpha=3.0>", g.filter(5, 5), g.normal())
    g.check()


@constant_or_not
def test_matmul(g: Graph, is_constant: bool) -> None:
    for lhs, rhs in (
        ((3, 17), (17, 5)),
        ((2, 3, 4), (4, 5)),
        ((3, 4), (2, 4, 5)),
        ((2, 1, 3, 4), (3, 4, 2)),
        ((4,), (2, 4, 3)),
        ((2, 3, 4), (4,)),
        ((4,), (4,)),
    ):
        g.input(*lhs).op("MatMul", source(g, is_constant, g.random.normal(*rhs)))
    g.check()


@constant_or_not
def test_unary(g: Graph, is_constant: bool) -> None:
    x = source(g, is_constant, np.linspace(-9, 9, 333, dtype=np.float32).reshape(9, 37))
    for operator in UNARY:
        x.op(operator)
    for bounds in ([-0.5, 2.0], [None, 1.0], [0.5], [2.0, 1.0]):
        x.op("Clip", *bounds)
    positive = source(g, is_constant, g.random.positive(3, 7))
    for operator in ("Sqrt", "Log", "Reciprocal"):
        positive.op(operator)
    positive.op("Sqrt").op("Reciprocal")
    g.check()


def test_activations_saturate(g: Graph) -> None:
    x = g.feed(np.array([-1e4, -100, -20, -1e-6, 0, 1e-6, 20, 100, 1e4], np.float32))
    for operator in UNARY:
        if operator != "Exp":
            x.op(operator)
    x.op("Softmax")
    g.check()


@constant_or_not
def test_binary_and_broadcasting(g: Graph, is_constant: bool) -> None:
    def positive(*shape: int) -> Value:
        return source(g, is_constant, g.random.positive(*shape))

    x, column, row = positive(3, 3, 3, 3), positive(3, 1, 1), positive(3)
    for operator in ("Add", "Sub", "Mul", "Div", "Pow", "Max", "Min"):
        x.op(operator, column)
        row.op(operator, x)
    for other in (positive(), positive(3, 3, 3, 3), positive(3, 1, 3, 1), positive(2, 1, 1, 1, 1)):
        x.op("Sub", other)
    column.op("Div", row)
    x.op("Sum", column, row)
    x.op("Mean", column, row)
    (x - 1.0).op("PRelu", column * 2.0 - 2.0)
    for exponent in (2.0, 3.0, -1.0):
        (x - 2.0).op("Pow", exponent)
    g.check()


@constant_or_not
def test_reductions_and_softmax(g: Graph, is_constant: bool) -> None:
    x = source(g, is_constant, g.random.normal(2, 3, 4, 5))
    for operator in ("ReduceSum", "ReduceMean", "ReduceMax"):
        x.op(operator, [2, 3])
        x.op(f"{operator}<keepdims=0>", [-1, 1])
        x.op(f"{operator}<keepdims=0>")
    x.op("Softmax")
    x.op("Softmax<axis=0>")
    x.op("Softmax<axis=1>")
    g.check()


def test_old_opset(g: Graph) -> None:
    g.opset = 11
    x = g.input(2, 3, 4, 1)
    x.op("Softmax")
    x.op("ReduceMean<axes=[1]>")
    x.op("Squeeze<axes=[3]>").op("Unsqueeze<axes=[0]>")
    g.ops(2, "Split<axis=2, split=[1,3]>", x)
    g.check()


@constant_or_not
def test_shape_ops(g: Graph, is_constant: bool) -> None:
    x = source(g, is_constant, g.random.normal(4, 1, 8, 9))
    x.op("Reshape", [0, -1, 3])
    x.op("Flatten<axis=3>")
    x.op("Squeeze", [1]).op("Unsqueeze", [0, -1])
    x.op("Transpose")
    x.op("Transpose<perm=[2,1,3,0]>").op("Reshape", [6, -1])
    x.op("Pad", [0, 1, 2, 0, 1, 0, 0, 3], 1.5)
    x.op("Pad", [0, 0, -2, 1, 0, 0, 1, -3])
    x.op("Slice", [1, -5], [3, 100], [0, 3])
    x.op("Slice", [-1, 1], [-100, 8], [2, 3], [-3, 2])
    x.op("Concat<axis=-3>", g.normal(4, 2, 8, 9), x)
    g.ops(3, "Split<axis=3>", x, [2, 6, 1])
    g.ops(3, "Split<axis=2, num_outputs=3>", x)
    g.check()


def test_shape_arithmetic(g: Graph) -> None:
    x = g.input(2, 3, 4)
    shape = x.op("Shape")
    batch = shape.op("Gather", 0).op("Unsqueeze", [0])
    x.op("Reshape", (batch * 2).op("Concat<axis=0>", [-1]))
    g.output(x + shape.op("ConstantOfShape<value=float[1] {1.5}>"))
    g.output(x / x.op("Size").op("CastLike", x))
    g.output(x * g.op("Constant<value_float=2.5>"))
    g.check()


def test_scalars(g: Graph) -> None:
    x = g.input()
    (x * g.input() + 1.0).op("Tanh")
    x.op("Relu")
    x.op("Reshape", [1, 1])
    x.op("ReduceSum")
    g.input(1, 1).op("Squeeze").op("Exp")
    g.check()


def test_empty_tensors(g: Graph) -> None:
    rows, images = g.input(0, 3), g.input(0, 3, 4, 4)
    (rows + g.normal(3)).op("Relu").op("Transpose")
    rows.op("Softmax")
    rows.op("ReduceSum", [0])
    rows.op("Concat<axis=0>", g.input(2, 3))
    rows.op("Pad", [1, 0, 0, 0], 2.0)
    rows.op("MatMul", g.normal(3, 2))
    (g.input(2, 0).op("MatMul", rows) + g.normal(3)).op("Relu")
    g.input(2, 3).op("Slice", [1], [1])
    g.conv(images, (2, 3, 3, 3)).op("MaxPool<kernel_shape=[2,2]>")
    g.check()


@constant_or_not
def test_casts(g: Graph, is_constant: bool) -> None:
    floats = np.array([-100.7, -2.5, -0.4, 0, 0.6, 1, 3.5, 126.9], np.float32)
    for array in (floats, floats.astype(np.float16), np.array([-300, -1, 0, 2, 2049])):
        x = source(g, is_constant, array)
        for element in ("DOUBLE", "FLOAT", "FLOAT16", "INT8", "INT32", "BOOL"):
            x.op(f"Cast<to={getattr(TensorProto, element)}>")
    g.check()


@constant_or_not
def test_casts_that_lose_information(f: Function, is_constant: bool) -> None:
    array = np.array([np.nan, -1e10, 1e10, -1.9, 1.0001, 0], np.float32)
    x = f.constant(array) if is_constant else f.feed(array)
    f.expect(f.cast(x, "i8"), np.array([0, -128, 127, -1, 1, 0]))
    f.expect(f.cast(f.cast(x, "i16"), "f32"), np.array([0, -32768, 32767, -1, 1, 0]))
    f.expect(f.cast(f.cast(x, "i1"), "f32"), np.array([1, 1, 1, 1, 1, 0]))
    halved = np.array([np.nan, -np.inf, np.inf, -1.900390625, 1, 0])
    f.expect(f.cast(f.cast(x, "f16"), "f32"), halved)
    f.check()


@constant_or_not
def test_integers(g: Graph, is_constant: bool) -> None:
    # Large enough that a detour through floating point would show.
    for dtype, large in ((np.int32, 2**25 + 1), (np.int64, 2**54 + 1)):
        x = source(g, is_constant, np.array([[large, -7, 7], [-9, 0, 5]], dtype))
        y = source(g, is_constant, np.array([3, 2, -2], dtype))
        for operator in ("Add", "Sub", "Mul", "Div", "Max", "Min", "MatMul"):
            x.op(operator, y)
        x.op("Neg").op("Abs").op("Transpose")
        y.op("ReduceSum")
        y.op("Neg").op("ReduceMax")
    g.check()


@constant_or_not
def test_f16_and_f64(f: Function, is_constant: bool) -> None:
    for dtype in (np.float16, np.float64):
        arrays = f.random.generator.uniform(0.5, 1.5, (2, 6, 6)).astype(dtype)
        x, y = (f.constant(array) if is_constant else f.feed(array) for array in arrays)
        a, b = arrays.astype(np.float64)
        f.expect_op("div", [x, y], "", a / b)
        f.expect_op("matmul", [x, y], "transpose_rhs", a @ b.T)
        f.expect_op("tanh", [x], "", np.tanh(a))
        f.expect_op("rsqrt", [x], "", a**-0.5)
        f.expect_op("sigmoid", [x], "", 1 / (1 + np.exp(-a)))
        f.expect_op("softmax", [x], "axis = 0", np.exp(a) / np.exp(a).sum(0))
        f.expect_op("reduce<mean>", [x], "axes = [1]", a.mean(1, keepdims=True))
    f.check()


def test_f16_sums_accumulate_in_f32(f: Function) -> None:
    ones = f.feed(np.ones((1, 4096), np.float16))
    f.expect_op("reduce<sum>", [ones], "axes = [1]", np.array([[4096]]))
    f.expect_op("matmul", [ones, ones], "transpose_rhs", np.array([[4096]]))
    f.check()
