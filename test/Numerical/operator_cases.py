"""A use of each ONNX operator in each of its forms, for any element type and opset."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import onnx
import onnx.parser
from harness import Array
from onnx import helper, numpy_helper
from onnx_graph import describe

# These take the element type under test. N is the batch. Those in POSITIVE are above 0.
SHAPES = {
    "s": (),
    "one": (1,),
    "x": ("N", 3, 4),
    "y": (3, 4),
    "p": ("N", 3, 4),
    "q": (4,),
    "m": ("N", 4),
    "w": (4, 5),
    "image": ("N", 4, 4, 6),
    "kernel": (4, 2, 3, 3),
    "c": (4,),
    "keys": ("N", 2, 5, 6),
    "angles": ("N", 4, 3),
    "updates": (2, 4),
}
POSITIVE = {"p", "q", "s"}

# These are always constants.
CONSTANTS = {
    "zero": np.array(0),
    "two": np.array(2),
    "axes": np.array([1]),
    "k": np.array([2]),
    "end": np.array([-9]),
    "back": np.array([-1]),
    "sizes": np.array([1, 2]),
    "shape": np.array([-1, 2, 6]),
    "wider": np.array([2, 1, 3, 4]),
    "repeats": np.array([2, 1, 3]),
    "pads": np.array([0, 2, 1, 0, 1, 3]),
    "picks": np.array([[2, -1], [0, 2]], np.int32),
    "elements": np.array([[3, 0], [-1, 1], [2, 2]]),
    "tuples": np.array([[1], [-1]]),
    "scales": np.array([1, 1, 2, 2], np.float32),
    "none": np.zeros(0, np.float32),
    "flags": np.array([True, False, False, True]),
}

UNARY = """Abs Ceil Celu<alpha=2.0> Cos Elu<alpha=0.5> Erf Exp Floor Gelu Gelu<approximate="tanh">
    HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Mish Neg Not Relu Round Selu Shape Sigmoid
    Sign Sin Size Softplus Softsign Swish Swish<alpha=0.5> Tanh ThresholdedRelu Cast<to=9>
    Cast<to=11>"""
BINARY = """Add And Div Equal Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mod<fmod=1> Or
    PRelu Sum Xor Mul Sub"""
REDUCTIONS = """ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin
    ReduceProd ReduceSum ReduceSumSquare"""
OTHERS = """
    Log(p)
    Reciprocal(p)
    Sqrt(p)
    Pow(x, s)
    Pow(p, two)
    Mod(x, q)
    Clip(x)
    Clip(x, "", s)
    Clip(x, s)
    Clip<min=-0.5, max=1.0>(x)
    CastLike(flags, s)
    Dropout(x)
    Where(flags, x, y)
    Trilu(x)
    Trilu<upper=0>(x, back)
    ArgMax<axis=1>(x)
    ArgMin<axis=2, keepdims=0, select_last_index=1>(x)
    CumSum(x, two)
    CumSum<exclusive=1, reverse=1>(y, zero)
    a, b = TopK<k=2>(x)
    a, b = TopK(x, k)
    a, b = TopK<axis=1, largest=0>(x, k)
    MatMul(x, w)
    Gemm(m, w, one)
    Einsum<equation="...ij,jk->k...i">(x, w)
    Attention<is_causal=1>(image, keys, keys)
    RotaryEmbedding(image, angles, angles)
    Conv<group=2, pads=[1, 0, 1, 2]>(image, kernel, c)
    ConvTranspose<strides=[2, 1]>(image, kernel)
    AveragePool<kernel_shape=[2, 3], pads=[1, 1, 0, 1]>(image)
    MaxPool<kernel_shape=[2, 3], strides=[2, 2]>(image)
    GlobalAveragePool(image)
    GlobalMaxPool(image)
    BatchNormalization(image, c, c, c, q)
    InstanceNormalization(image, c, q)
    GroupNormalization<num_groups=2>(image, c, q)
    LayerNormalization(x, c, q)
    LayerNormalization<axis=2>(x, y)
    RMSNormalization<axis=1>(x, y)
    LpNormalization<axis=1>(x)
    LpNormalization<p=1>(p)
    Softmax<axis=1>(x)
    LogSoftmax<axis=1>(x)
    Concat<axis=1>(x, p)
    a, b = Split<axis=1, split=[1, 2]>(x)
    a, b = Split<axis=1>(x, sizes)
    Slice<starts=[1], ends=[9], axes=[2]>(x)
    Slice(x, k, end, axes, back)
    Pad<pads=[0, 2, 1, 0, 1, 3], mode="reflect">(x)
    Pad(x, pads, s)
    Pad<mode="edge">(x, pads)
    Pad<mode="reflect">(x, pads)
    Gather<axis=1>(x, picks)
    Gather<axis=2>(x, two)
    GatherElements<axis=1>(y, elements)
    GatherND(y, tuples)
    ScatterND(y, tuples, updates)
    ScatterND<reduction="add">(y, tuples, updates)
    Reshape(x, shape)
    Flatten(x)
    Transpose<perm=[2, 0, 1]>(x)
    Squeeze(one)
    Unsqueeze<axes=[1]>(x)
    Unsqueeze(x, axes)
    Expand(x, wider)
    Expand(s, wider)
    Tile(x, repeats)
    DepthToSpace<blocksize=2>(image)
    SpaceToDepth<blocksize=2>(image)
    Upsample<scales=[1.0, 1.0, 2.0, 3.0]>(image)
    Upsample(image, scales)
    Resize(image, scales)
    Resize(image, none, scales)
    Resize<mode="linear">(image, none, scales)
    Resize<mode="cubic">(image, none, scales)
"""


def list_nodes() -> Iterator[str]:
    for operator in UNARY.split():
        yield from (f"{operator}(x)", f"{operator}(s)")
    for operator in BINARY.split():
        yield from (f"{operator}(x, p)", f"{operator}(x, q)", f"{operator}(s, s)")
    for operator in REDUCTIONS.split():
        yield from (f"{operator}<axes=[1], keepdims=0>(p)", f"{operator}(p, axes)")
        yield f"{operator}(s)"
    yield from map(str.strip, OTHERS.strip().splitlines())


class Case(NamedTuple):
    label: str
    node: onnx.NodeProto


def parse(number: int, text: str) -> Case:
    node = onnx.parser.parse_node(text if text.startswith("a, b = ") else f"a = {text}")
    node.output[:] = [f"{name}{number}" for name in node.output]
    return Case(text, node)


CASES = [parse(number, text) for number, text in enumerate(list_nodes())]


def draw_operands(dtype: np.dtype[np.generic], batch: int) -> dict[str, Array]:
    """Floats are multiples of 1/16, which every float type holds exactly."""
    generator = np.random.default_rng(0)
    operands = {}
    for name, dims in SHAPES.items():
        shape = [batch if size == "N" else int(size) for size in dims]
        if dtype.kind == "b":
            values = generator.integers(0, 2, shape)
        elif dtype.kind in "iu":
            low = 1 if name in POSITIVE else -5 if dtype.kind == "i" else 0
            values = generator.integers(low, 6, shape)
        else:
            values = generator.integers(4 if name in POSITIVE else -40, 40, shape) / 16
        operands[name] = np.asarray(values).astype(dtype)
    return operands


def build_model(cases: list[Case], operands: dict[str, Array], opset: int) -> onnx.ModelProto:
    """The model has all the operands as inputs, and the types of its outputs inferred."""
    graph = helper.make_graph(
        [case.node for case in cases],
        "cases",
        [describe(name, array) for name, array in operands.items()],
        [onnx.ValueInfoProto(name=name) for case in cases for name in case.node.output],
        [numpy_helper.from_array(array, name) for name, array in CONSTANTS.items()],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])
    return onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)


def is_valid(case: Case, operands: dict[str, Array], opset: int) -> bool:
    """Returns whether ONNX defines the case. Its checks miss the first few reasons."""
    operator, kind = case.node.op_type, operands["x"].dtype.kind
    if (
        (case.label == "Mod(x, q)" and kind not in "iu")
        or (operator in ("Max", "Mean", "Min", "Sum") and opset < 8 and "q" in case.node.input)
        or (operator == "Resize" and kind == "b" and case.node.attribute)
    ):
        return False
    context = onnx.checker.C.CheckerContext()
    context.ir_version = 10
    context.opset_imports = {"": opset}
    try:
        onnx.checker.check_node(case.node, context)
        build_model([case], operands, opset)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True
