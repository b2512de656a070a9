"""Motifs that select, sample or place elements by their data, and the rarer arithmetic."""

import numpy as np
import onnx
from builder import Builder, Value

from .parts import CHANNELS, IMAGES, draw_axis, draw_window
from .registry import motif

FLOAT = onnx.TensorProto.FLOAT


def summarize(values: Value) -> Value:
    """Returns one number near 1 for a tensor whose size follows from data."""
    total = values.op("Cast", to=FLOAT).op("Cos").op("ReduceSumSquare", keepdims=0)
    return (total + 1.0).op("Log") * 0.25


def draw_boxes(g: Builder, shape: list[int]) -> np.ndarray:
    low = g.data.uniform(-0.1, 0.7, (*shape, 2))
    high = low + g.data.uniform(0.1, 0.6, (*shape, 2))
    return np.float32(np.concatenate([low, high], -1))


@motif(1)
def selection(g: Builder, x: Value) -> Value:
    """What decides is an input, and so has not been rounded."""
    axis, count = draw_axis(g, x), g.randint(1, 20)

    def positive(shape: list[int]) -> Value:
        return g.input(shape).op("Greater", g.choice([-9.0, 0.0, 1.0, 9.0]))

    def suppress() -> Value:
        boxes, scores = g.feed(draw_boxes(g, [2, count])), g.input([2, 3, count])
        return boxes.op("NonMaxSuppression", scores, [5], [0.3], g.choice([None, [0.0]]))

    forms = [
        suppress,
        lambda: x.op("GatherND", positive(x.shape).op("NonZero").op("Transpose")),
        lambda: x.op("Compress", positive([x.shape[axis]]), axis=axis),
        lambda: g.choice(g.ops(4, "Unique", g.input(x.shape).op("Round"), sorted=g.chance(0.5))),
    ]
    y = summarize(g.choice(forms)())
    # Shape inference loses the rank where a size follows from data.
    return x + y.op("Reshape", [1])


@motif(1, IMAGES)
def sampling(g: Builder, x: Value) -> Value:
    if x.rank != 4 or g.chance(0.2):
        window = draw_window(g, x, pooling=True)
        return x.op("LpPool", p=g.choice([1, 2]), **window) * 0.25
    padding = g.choice(["zeros", "border", "reflection"])
    grid = g.input([x.shape[0], g.randint(1, 3), g.randint(1, 5), 2])
    return x.op("GridSample", grid, padding_mode=padding, align_corners=g.chance(0.5))


@motif(0.7)
def placement(g: Builder, x: Value) -> Value:
    axis = draw_axis(g, x)
    indices = g.feed(g.data.integers(-x.shape[axis], x.shape[axis], x.shape))
    reduction = g.choice(["add", "max", "min"])
    return g.input(x.shape).op("ScatterElements", indices, x, axis=axis, reduction=reduction)


@motif(1)
def rare_arithmetic(g: Builder, x: Value) -> Value:
    small = x.op("Tanh") * 0.75

    def fourier() -> Value:
        spectrum = small.op("Unsqueeze", [-1]).op("DFT", inverse=g.chance(0.5))
        return spectrum.op("ReduceMean", [-1], keepdims=0) / float(x.shape[-1]) ** 0.5

    def bits() -> Value:
        lhs, rhs = (g.feed(g.data.integers(0, 8, x.shape, np.uint8)) for _ in range(2))
        y = lhs.op(g.choice(["BitwiseAnd", "BitwiseOr", "BitwiseXor"]), rhs)
        y = y.op("BitShift", rhs, direction=g.choice(["LEFT", "RIGHT"]))
        return small + y.op("Cast", to=FLOAT) / 128.0

    forms = [
        fourier,
        bits,
        lambda: small.op(g.choice(["Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Atanh"])),
        lambda: (small + 2.0).op(g.choice(["Asinh", "Acosh"])),
    ]
    return g.choice(forms)()


@motif(0.3, None)
def determinants(g: Builder) -> Value:
    size = g.randint(1, 4)
    return g.input([g.randint(1, 3), g.choice(CHANNELS), size, size]).op("Det") / float(size)
