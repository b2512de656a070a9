"""Motifs that can be removed, folded or moved."""

import numpy as np
import onnx
from builder import Builder, Value

from .parts import (
    IMAGES,
    affine_step,
    batch_norm,
    draw_axis,
    draw_conv,
    draw_linear,
    draw_matmul,
    draw_reshape,
    swap_last,
)
from .registry import motif
from .single_ops import activation, maybe_post_op, movement, normalization, pad, pooling, reduction


@motif(3)
def identity(g: Builder, x: Value) -> Value:
    forms = [
        lambda: x.op("Identity"),
        lambda: x.op("Cast", to=onnx.TensorProto.FLOAT),
        lambda: x.op("Cast", to=onnx.TensorProto.DOUBLE).op("Cast", to=onnx.TensorProto.FLOAT),
        lambda: x.op("Reshape", x.shape),
        lambda: x.op("Transpose", perm=list(range(x.rank))),
        lambda: x.op("Pad", [0] * 2 * x.rank),
        lambda: x.op("Concat", axis=1),
        # These two keep the shape, and yet change the values.
        lambda: x.op("Slice", [-1], [-1000], [1], [-1]),
        lambda: x.op("Pad", [1, -1], None, [1]) if x.shape[1] > 1 else x.op("Identity"),
    ]
    if g.chance(0.45):
        return g.ops(g.randint(1, 2), "Dropout", x, 0.25)[0]
    return g.choice(forms)()


@motif(1)
def constant_expression(g: Builder, x: Value) -> Value:
    value = g.constant(g.data.uniform(-1, 1, x.shape))
    for _ in range(g.randint(1, 3)):
        value = g.choice([activation, movement, reduction, identity])(g, value)
    return x + value if value.shape == x.shape else x.op("Neg")


@motif(2)
def rearrangements(g: Builder, x: Value) -> Value:
    reshapes = g.chance(0.4)
    for _ in range(g.randint(2, 3)):
        if reshapes != g.chance(0.15):
            x = draw_reshape(g, x)
        else:
            x = x.op("Transpose", perm=g.shuffled(range(x.rank)))
    return x


@motif(5)
def between_transposes(g: Builder, x: Value) -> Value:
    order = [0, x.rank - 1, *range(1, x.rank - 1)] if g.chance(0.5) else g.shuffled(range(x.rank))
    y = x.op("Transpose", perm=order)
    inner = [movement, movement, reduction, normalization, batch_norm, activation]
    inner += [pooling, pooling, draw_conv] if x.rank in IMAGES else []
    y = maybe_post_op(g, g.choice(inner)(g, y))
    if y.rank != x.rank or g.chance(0.2):
        return y.op("Transpose", perm=g.shuffled(range(y.rank)))
    return y.op("Transpose", perm=np.argsort(order).tolist())


@motif(2)
def transposed_product(g: Builder, x: Value) -> Value:
    if g.chance(0.3):
        return x.op("MatMul", swap_last(x).op("Tanh")) / float(x.shape[-1])
    y = swap_last(x) if g.chance(0.8) else x.op("Transpose", perm=g.shuffled(range(x.rank)))
    return draw_matmul(g, y)


@motif(3)
def affine_chain(g: Builder, x: Value) -> Value:
    axis = draw_axis(g, x)
    for _ in range(g.randint(2, 3)):
        x = affine_step(g, x, axis)
    return x


@motif(4)
def affine_before_linear(g: Builder, x: Value) -> Value:
    is_conv = x.rank in IMAGES and g.chance(0.6)
    return draw_linear(g, affine_step(g, x, 1 if is_conv else -1), is_conv)[0]


@motif(4)
def affine_after_linear(g: Builder, x: Value) -> Value:
    x, axis = draw_linear(g, x, x.rank in IMAGES and g.chance(0.6))
    for _ in range(g.randint(1, 2)):
        x = affine_step(g, x, axis)
    return x


@motif(4, IMAGES)
def padded_window(g: Builder, x: Value) -> Value:
    y = pad(g, x, list(range(g.choice([2, 2, 2, 2, 1]), x.rank)))
    return draw_conv(g, y) if g.chance(0.85) else pooling(g, y)
