"""Motifs for fusion and for the native kernels."""

import numpy as np
import onnx
from builder import Builder, Value

from .parts import (
    CHANNELS,
    IMAGES,
    affine_step,
    batch_norm,
    convolve,
    draw_linear,
    draw_matmul,
    draw_reshape,
    draw_window,
    same_size,
    swap_last,
)
from .registry import motif
from .single_ops import activation, maybe_post_op, post_op


@motif(5)
def epilogue(g: Builder, x: Value) -> Value:
    y, axis = draw_linear(g, x, x.rank in IMAGES and g.chance(0.65))
    for _ in range(g.randint(1, 3)):
        y = post_op(g, y, axis)
    return y


@motif(3, IMAGES)
def residual(g: Builder, x: Value) -> Value:
    """The sum may overwrite its addend only if nothing else needs that."""
    skip = g.choice([x, None, None]) or g.choice([activation, batch_norm])(g, x)
    source = g.choice([x, skip])
    y = convolve(g, source, x.shape[1], **same_size(x, g.choice([1, 3])))
    y = maybe_post_op(g, y + skip)
    return y - skip if g.chance(0.2) else y


@motif(1, IMAGES)
def atrous(g: Builder, x: Value) -> Value:
    """The outer taps just reach the image, or just miss it."""
    dilations = [max(size + g.randint(-1, 1), 1) for size in x.shape[2:]]
    window = {"kernel_shape": [3] * len(dilations), "dilations": dilations, "pads": dilations * 2}
    return convolve(g, x, g.choice(CHANNELS), **window)


@motif(2)
def shared_weights(g: Builder, x: Value) -> Value:
    """Two layers have one set of weights, and fold different scales into it."""
    is_conv = x.rank in IMAGES and g.chance(0.6)
    axis = 1 if is_conv else -1
    size = x.shape[axis]
    weights = g.weights([size, size] + [1] * (x.rank - 2) * is_conv, size)
    operator = "Conv" if is_conv else "MatMul"
    first = affine_step(g, x.op(operator, weights), axis)
    if g.chance(0.5):
        return first.op(operator, weights)
    return first + affine_step(g, x.op(operator, weights), axis)


@motif(3)
def reshaped_product(g: Builder, x: Value) -> Value:
    return post_op(g, draw_reshape(g, draw_matmul(g, x)), -1)


@motif(4.5, IMAGES)
def pooled_pointwise(g: Builder, x: Value) -> Value:
    y = convolve(g, x, g.choice(CHANNELS), **(draw_window(g, x) if g.chance(0.15) else {}))
    y = y.op("Relu") if g.chance(0.1) else y
    window = draw_window(g, y, pooling=True) | {"ceil_mode": g.chance(0.2)}
    return y.op("AveragePool", count_include_pad=g.chance(0.5), **window)


def draw_image(g: Builder, channels: list[int], least: int, most: int) -> Value:
    sizes = [g.randint(least, most) for _ in range(2)]
    shape = [g.choice([1, 1, 2]), g.choice(channels), *sizes]
    if g.chance(0.3):
        return g.input([shape[0], *sizes, shape[1]]).op("Transpose", perm=[0, 3, 1, 2])
    return g.input(shape)


@motif(6, None)
def winograd(g: Builder) -> Value:
    x = draw_image(g, [24, 32, 35, 48], 16, 27)
    kernel = g.choice([[3, 3], [3, 3], [3, 3], [5, 5], [1, 7], [7, 1], [3, 5]])
    pads = [g.choice([size // 2, size // 2, 0, 1]) for size in kernel * 2]
    y = convolve(g, x, g.choice([24, 32, 37]), kernel_shape=kernel, pads=pads)
    return maybe_post_op(g, y)


@motif(5, None)
def prologue(g: Builder) -> Value:
    x = draw_image(g, [16, 32, 48, 67], 3, 9)
    x = convolve(g, x, x.shape[1]) if g.chance(0.3) else x
    y = batch_norm(g, x) if g.chance(0.5) else x * g.input([*x.shape[:2], 1, 1])
    window = draw_window(g, x) if g.chance(0.1) else {}
    return maybe_post_op(g, convolve(g, y.op("Relu"), g.choice([16, 32, 41]), **window))


@motif(3.5, None)
def depthwise_block(g: Builder) -> Value:
    """The expanded image is too large for the cache, which is when its layers are merged."""
    x, width = draw_image(g, [3, 8], 46, 50), g.choice([64, 67, 72])
    y = convolve(g, x, width)
    y = activation(g, y) if g.chance(0.4) else y
    strides = [g.choice([1, 1, 2])] * 2
    y = convolve(g, y, width, width, strides=strides, **same_size(y, g.choice([3, 3, 5])))
    y = maybe_post_op(g, y)
    y = convolve(g, y, g.choice([x.shape[1], 17])) if g.chance(0.7) else y
    return y + x if y.shape == x.shape else y


@motif(8, None)
def branches(g: Builder) -> Value:
    """Pieces that may be computed in their places in a concatenation."""
    x = draw_image(g, [8, 16, 19], 3, 9)
    pieces = [convolve(g, x, g.choice([8, 16, 21]))]
    for _ in range(g.randint(1, 2)):
        source = g.choice([x, *pieces])
        if g.chance(0.25):
            pieces.append(g.choice([source, None]) or source.op("MaxPool", **same_size(x, 3)))
        else:
            pieces.append(maybe_post_op(g, convolve(g, source, g.choice([5, 16, 32]))))
        if g.chance(0.2):
            pieces = [g.op("Concat", *pieces, axis=1)]
    y = g.op("Concat", *g.shuffled(pieces), axis=1)
    return convolve(g, y, g.choice([8, 16])) if g.chance(0.7) else y


@motif(2, None)
def integers(g: Builder) -> Value:
    """Exact arithmetic, which no rewrite may treat as it does floats."""
    dtype, size = g.choice([np.int32, np.int64]), g.randint(2, 9)

    def draw(*shape: int) -> np.ndarray:
        return g.data.choice([-7, -3, -2, -1, 1, 2, 3, 5, 9], shape).astype(dtype)

    x = g.feed(draw(size, size))
    for _ in range(g.randint(2, 4)):
        operator = g.choice(["Add", "Sub", "Mul", "Div", "Div", "Mod", "Max", "MatMul", "Where"])
        shapes = [(size, size)] + [(), (size,), (size, 1)] * (operator != "MatMul")
        other = draw(*g.choice(shapes))
        if operator == "Where":
            x = g.op("Where", x.op(g.choice(["Less", "Equal"]), other), swap_last(x), other)
        else:
            x = x.op(operator, other)
    g.kept.append(x)
    if g.chance(0.3):
        x.op("ArgMax", axis=g.randrange(2), select_last_index=g.chance(0.5))
    return x.op("Mod", np.array(3, dtype)).op("Cast", to=onnx.TensorProto.FLOAT)
