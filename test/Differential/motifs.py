"""Pieces of graph that a rewrite or a kernel matches, or nearly matches.

Every motif is well conditioned. It takes values of order 1 to values of order 1, divides only by
what is far from zero, and applies a discontinuous op only to values that have not been rounded.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import onnx
from builder import Builder, Value

CHANNELS = [1, 2, 3, 4, 5, 7, 8, 8, 9, 16, 16, 17, 24, 33]
# Large enough for a norm of equal values not to magnify their rounding errors.
EPSILONS = [0.05, 0.125, 0.5]
IMAGES = range(3, 6)


class Motif(NamedTuple):
    add: Callable[..., Value]
    weight: float
    ranks: range | None
    """Of the value that it continues from. With None it makes its own input, so it comes first."""


MOTIFS: list[Motif] = []


def motif(weight: float, ranks: range | None = range(2, 6)) -> Callable:
    def register(add: Callable[..., Value]) -> Callable[..., Value]:
        MOTIFS.append(Motif(add, weight, ranks))
        return add

    return register


# Parts of motifs.


def along(x: Value, axis: int) -> list[int]:
    """Returns the shape of a vector that broadcasts along one axis of `x`."""
    return [x.shape[axis]] + [1] * (x.rank - 1 - axis % x.rank)


def draw_broadcast(g: Builder, x: Value, axis: int) -> list[int]:
    """Returns a shape that broadcasts to `x`'s, most often along `axis`."""
    if g.chance(0.6):
        return [1] * g.randint(0, axis % x.rank) + along(x, axis)
    some = [g.choice([1, size]) for size in x.shape]
    return g.choice([[], [1], x.shape, some, along(x, g.randrange(x.rank))])


def draw_axis(g: Builder, x: Value) -> int:
    return g.choice([1, -1, g.randrange(-x.rank, x.rank)])


def nearly(g: Builder, number: float) -> float:
    """Now and then returns a number that is too far off for a formula to be recognised."""
    return number * g.choice([0.99, 1.002, 1.1]) if g.chance(0.05) else float(number)


def times(g: Builder, x: Value, factor: float) -> Value:
    factor = nearly(g, factor)
    return x * factor if g.chance(0.5) else x / (1 / factor)


def over_root(g: Builder, x: Value, square: Value) -> Value:
    form = g.randrange(4)
    if form == 0:
        return x * square.op("Pow", nearly(g, -0.5))
    return x * square.op("Sqrt").op("Reciprocal") if form == 1 else x / square.op("Sqrt")


def draw_window(g: Builder, x: Value, pooling: bool = False) -> dict[str, list[int]]:
    dims, padded = [], g.chance(0.5)
    for size in x.shape[2:]:
        kernel = g.choice([1, 2, 3, 3, 5])
        # A dilated window could miss the image, and pool nothing but padding.
        dilation = 1 if pooling and padded else g.choice([1, 1, 1, 2])
        low, high = (g.randint(0, kernel - pooling) * padded for _ in range(2))
        if (kernel - 1) * dilation >= size + low + high:
            kernel, low, high = 1, 0, 0
        dims.append((kernel, g.choice([1, 1, 2, 3]), dilation, low, high))
    kernels, strides, dilations, lows, highs = map(list, zip(*dims, strict=True))
    return {
        "kernel_shape": kernels,
        "strides": strides,
        "dilations": dilations,
        "pads": lows + highs,
    }


def convolve(g: Builder, x: Value, channels: int, group: int = 1, **window) -> Value:
    """With no window, it is pointwise."""
    shape = [channels, x.shape[1] // group, *window.get("kernel_shape", [1] * (x.rank - 2))]
    bias = [g.shift([channels])] if g.chance(0.5) else []
    return x.op("Conv", g.weights(shape, math.prod(shape[1:])), *bias, group=group, **window)


def same_size(x: Value, kernel: int) -> dict[str, list[int]]:
    return {"kernel_shape": [kernel] * (x.rank - 2), "pads": [kernel // 2] * 2 * (x.rank - 2)}


def draw_conv(g: Builder, x: Value) -> Value:
    channels = x.shape[1]
    group = g.choice([n for n in range(1, channels + 1) if channels % n == 0] + [1] * 3)
    width = g.choice(CHANNELS) if group == 1 else group * g.choice([1, 1, 2, 3])
    if g.chance(0.15):
        window = draw_window(g, x) | {"pads": [0] * 2 * (x.rank - 2)}
        # Cropping the start by less than the kernel leaves something of any image.
        window["pads"][0] = g.randrange(window["kernel_shape"][0])
        window["output_padding"] = [g.randrange(stride) for stride in window["strides"]]
        shape = [channels, width // group, *window["kernel_shape"]]
        bias = [g.shift([width])] if g.chance(0.5) else []
        weights = g.weights(shape, shape[0] // group * math.prod(shape[2:]))
        return x.op("ConvTranspose", weights, *bias, group=group, **window)
    if g.chance(0.1):
        mode = g.choice(["SAME_UPPER", "SAME_LOWER"])
        kernel = [g.randint(1, 4) for _ in x.shape[2:]]
        return convolve(g, x, width, group, kernel_shape=kernel, auto_pad=mode)
    return convolve(g, x, width, group, **(draw_window(g, x) if g.chance(0.75) else {}))


def project(g: Builder, x: Value, width: int) -> Value:
    return x.op("MatMul", g.weights([x.shape[-1], width], x.shape[-1]))


def draw_matmul(g: Builder, x: Value) -> Value:
    depth, width = x.shape[-1], g.choice([*CHANNELS, x.shape[-1], x.shape[-2]])
    if x.rank == 2 and g.chance(0.6):
        left, right = g.chance(0.25), g.chance(0.5)
        depth, rows = x.shape[:: 1 if left else -1]
        weights = g.weights([width, depth] if right else [depth, width], depth)
        bias = g.shift(g.choice([[width], [width], [], [rows, 1], [rows, width]]))
        alpha, beta = g.choice([1.0, 1.0, -0.5]), g.choice([1.0, 1.0, 0.5])
        return x.op("Gemm", weights, bias, transA=left, transB=right, alpha=alpha, beta=beta)
    if g.chance(0.15):
        return g.weights([width, x.shape[-2]], x.shape[-2]).op("MatMul", x)
    if g.chance(0.2):
        batch = [g.choice([1, size]) for size in x.shape[:-2]]
        return x.op("MatMul", g.weights([*batch, depth, width], depth))
    return project(g, x, width)


def draw_linear(g: Builder, x: Value, is_conv: bool) -> tuple[Value, int]:
    """Returns a convolution or a product, and the axis of its channels."""
    return (draw_conv(g, x), 1) if is_conv else (draw_matmul(g, x), -1)


def batch_norm(g: Builder, x: Value) -> Value:
    shape = [x.shape[1]]
    parameters = g.scale(shape), g.shift(shape), g.shift(shape), g.positive(shape)
    return x.op("BatchNormalization", *parameters, epsilon=g.choice([1e-5, 0.125]))


def affine_step(g: Builder, x: Value, axis: int) -> Value:
    shape = draw_broadcast(g, x, axis)
    steps = [
        lambda: x + g.shift(shape),
        lambda: x + g.shift(shape),
        lambda: x * g.scale(shape),
        lambda: x - g.shift(shape),
        lambda: g.shift(shape) - x,
        lambda: x / g.scale(shape),
        lambda: x.op("Neg"),
        lambda: batch_norm(g, x),
    ]
    return g.choice(steps)()


def post_op(g: Builder, x: Value, axis: int) -> Value:
    if g.chance(0.55):
        return activation(g, x)
    if g.chance(0.4):
        return affine_step(g, x, axis)
    other = g.input(x.shape if g.chance(0.6) else draw_broadcast(g, x, axis))
    return g.op(g.choice(["Add", "Add", "Sub", "Mul", "Max", "Min"]), *g.shuffled([x, other]))


def maybe_post_op(g: Builder, x: Value, axis: int = 1) -> Value:
    return post_op(g, x, axis) if g.chance(0.4) else x


def draw_reshape(g: Builder, x: Value) -> Value:
    shape, at = x.shape, g.randrange(x.rank - 1)
    shapes = [g.shuffled(shape)]
    if x.rank > 2:
        shapes.append([*shape[:at], -1, *shape[at + 2 :]])
    if x.rank < 5:
        factor = g.choice([n for n in (1, 2, 3, 4) if shape[at] % n == 0])
        shapes.append([*shape[:at], factor, -1, *shape[at + 1 :]])
    return x.op("Reshape", g.choice(shapes))


def swap_last(x: Value) -> Value:
    return x.op("Transpose", perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])


# Single ops.


@motif(1)
def activation(g: Builder, x: Value) -> Value:
    plain = ["Relu", "Relu", "Sigmoid", "Tanh", "Abs", "HardSwish", "Softplus", "Erf", "Sin"]
    forms = [
        lambda: x.op(g.choice(["LeakyRelu", "Elu"]), alpha=g.choice([0.1, 1.5, -0.5])),
        lambda: x.op("HardSigmoid", alpha=g.choice([0.2, -0.4]), beta=g.choice([0.5, 0.3])),
        lambda: x.op("Gelu", approximate=g.choice(["none", "tanh"])),
        lambda: x.op("Clip", *g.choice([(0.0, 6.0), (-0.5, 0.7), (None, 0.5), (0.5, -0.5)])),
        lambda: x.op("PRelu", g.shift(draw_broadcast(g, x, 1))),
    ]
    return x.op(g.choice(plain)) if g.chance(0.55) else g.choice(forms)()


@motif(3, IMAGES)
def pooling(g: Builder, x: Value) -> Value:
    if g.chance(0.15):
        return x.op(g.choice(["GlobalAveragePool", "GlobalMaxPool"]))
    if x.rank == 4 and g.chance(0.2):
        return x.op("LRN", size=g.choice([1, 3, 5]), alpha=0.5, beta=g.choice([0.5, 0.75]))
    window = draw_window(g, x, pooling=True) | {"ceil_mode": g.chance(0.25)}
    if g.chance(0.5):
        return x.op("MaxPool", **window)
    return x.op("AveragePool", count_include_pad=g.chance(0.5), **window)


@motif(1.5)
def reduction(g: Builder, x: Value) -> Value:
    axes = g.sample(range(x.rank), g.randint(1, x.rank - 1))
    keep = x.rank - len(axes) < 2 or g.chance(0.5)
    operator = g.choice(["ReduceMean", "ReduceMax", "ReduceMin", "ReduceSum"])
    y = x.op(operator, axes, keepdims=keep)
    return y / float(math.prod(x.shape[i] for i in axes)) if operator == "ReduceSum" else y


@motif(1.5)
def normalization(g: Builder, x: Value) -> Value:
    axis, epsilon = g.choice([-1, -1, -2]), g.choice(EPSILONS)
    if g.chance(0.3):
        return x.op(g.choice(["Softmax", "LogSoftmax"]), axis=draw_axis(g, x))
    if x.rank > 2 and g.chance(0.25):
        shape = [x.shape[1]]
        return x.op("InstanceNormalization", g.scale(shape), g.shift(shape), epsilon=epsilon)
    if g.chance(0.5):
        x += g.input(x.shape)
    shape = x.shape[axis:]
    return x.op("LayerNormalization", g.scale(shape), g.shift(shape), axis=axis, epsilon=epsilon)


def pad(g: Builder, x: Value, axes: list[int]) -> Value:
    mode = g.choice(["constant"] * 6 + ["reflect", "edge"])
    most = [min(2, size - 1) if mode == "reflect" else 2 for size in x.shape]
    pads = [g.randint(0, most[i]) * (i in axes) for i in range(x.rank) for _ in range(2)]
    if mode == "constant" and x.shape[axes[0]] > 1 and g.chance(0.1):
        pads[2 * axes[0]] = -1
    return x.op("Pad", pads[::2] + pads[1::2], g.choice([None, 0.0, 0.0, 0.5]), mode=mode)


@motif(3)
def movement(g: Builder, x: Value) -> Value:
    axis = draw_axis(g, x)
    size = x.shape[axis]
    start, step = g.randrange(size), g.choice([1, 1, 2, -1])
    scales = [1.0] * (x.rank - 1) + [2.0]

    def split() -> Value:
        sizes = [start, size - start] if start else [size]
        return g.choice(g.ops(len(sizes), "Split", x, sizes, axis=axis))

    forms = [
        split,
        lambda: pad(g, x, [axis % x.rank]),
        lambda: x.op("Slice", [start], [step * 1000], [axis], [step]),
        lambda: x.op("Gather", [g.randrange(-size, size) for _ in range(3)], axis=axis),
        lambda: g.op("Concat", *g.shuffled([x, g.choice([x, g.input(x.shape)])]), axis=axis),
        lambda: x.op("Expand", [3 if extent == 1 else 1 for extent in x.shape]),
        lambda: x.op("Resize", None, scales, mode="linear" if x.rank == 4 else "nearest"),
    ]
    return g.choice(forms)()


# Simplification.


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


# Ops in pieces.


@motif(2.5)
def batch_norm_in_pieces(g: Builder, x: Value) -> Value:
    axis = draw_axis(g, x)
    gamma, beta, mean, variance = (
        make(along(x, draw_axis(g, x) if g.chance(0.05) else axis))
        for make in (g.scale, g.shift, g.shift, g.positive)
    )
    if g.chance(0.5):
        scale = over_root(g, gamma, variance + 0.125)
        return x * scale + (beta - mean * scale)
    y = over_root(g, x - mean, variance + 0.125)
    return y * gamma + beta if g.chance(0.7) else y


def stand_in(g: Builder, x: Value) -> Value:
    """Returns `x`, or now and then another tensor that a formula must not take for it."""
    return g.input(x.shape) if g.chance(0.06) else x


@motif(2.5)
def gelu_in_pieces(g: Builder, x: Value) -> Value:
    if g.chance(0.6):
        core = times(g, x, math.sqrt(0.5)).op("Erf")
    else:
        cube = x.op("Pow", 3.0) if g.chance(0.6) else x * x * x
        core = times(g, x + times(g, cube, 0.044715), math.sqrt(2 / math.pi)).op("Tanh")
    gate, x = core + nearly(g, 1), stand_in(g, x)
    return times(g, x * gate, 0.5) if g.chance(0.5) else times(g, x, 0.5) * gate


@motif(2)
def silu_in_pieces(g: Builder, x: Value) -> Value:
    return stand_in(g, x) * (x * 1.702 if g.chance(0.1) else x).op("Sigmoid")


@motif(2.5)
def hard_swish_in_pieces(g: Builder, x: Value) -> Value:
    if g.chance(0.5):
        return stand_in(g, x) * x.op("HardSigmoid", alpha=nearly(g, 1 / 6), beta=nearly(g, 0.5))
    gate = (x + nearly(g, 3)).op("Clip", g.choice([0.0] * 9 + [0.5]), nearly(g, 6))
    return times(g, stand_in(g, x) * gate, 1 / 6)


@motif(5)
def norm_in_pieces(g: Builder, x: Value) -> Value:
    axes = g.choice([[-1]] * 5 + [[-2, -1], [draw_axis(g, x)]])

    def mean(y: Value) -> Value:
        return y.op("ReduceMean", [draw_axis(g, x)] if g.chance(0.05) else axes)

    def square(y: Value) -> Value:
        return y * y if g.chance(0.5) else y.op("Pow", 2.0)

    if g.chance(0.45):
        y, variance = x, mean(square(stand_in(g, x)))
    elif g.chance(0.75):
        y = x - mean(stand_in(g, x))
        variance = mean(square(y))
    else:
        centre = x.op("ReduceMean", axes)
        y, variance = x - centre, (x * x).op("ReduceMean", axes) - square(centre)
        variance = variance.op("Max", 0.0) if g.chance(0.5) else variance
    y = over_root(g, y, variance + g.choice(EPSILONS))
    if g.chance(0.6):
        y *= g.scale(draw_broadcast(g, x, -1))
    return y + g.shift(draw_broadcast(g, x, -1)) if g.chance(0.4) else y


@motif(2.5)
def softmax_in_pieces(g: Builder, x: Value) -> Value:
    axis = draw_axis(g, x)

    def reduce(y: Value, operator: str) -> Value:
        return y.op(operator, [draw_axis(g, x) if g.chance(0.08) else axis])

    powers = (x - reduce(x, "ReduceMax") if g.chance(0.6) else x).op("Exp")
    return powers / reduce(powers, "ReduceSum")


def mask_scores(g: Builder, scores: Value) -> Value:
    shape = [*(g.choice([1, size]) for size in scores.shape[:-1]), scores.shape[-1]]
    visible = g.data.random(shape[g.randrange(scores.rank) :]) < 0.6
    give = g.choice([g.feed, g.constant])
    if g.chance(0.4):
        # Only after a select does a row that is hidden entirely have well-defined weights.
        low = g.choice([-1e9, -3e38, -2.0])
        if g.chance(0.5):
            return g.op("Where", give(visible), scores, low)
        return g.op("Where", give(~visible), low, scores)
    visible[..., g.randrange(shape[-1])] = True
    mask = np.where(visible, 0, g.choice([-1.5, -1e4, -np.inf])).astype(np.float32)
    return scores + give(mask) if g.chance(0.8) else scores - give(-mask)


def attend(g: Builder, query: Value, transposed_key: Value, value: Value) -> Value:
    scale, scales_query = 1 / math.sqrt(query.shape[-1]), g.chance(0.3)
    scores = (times(g, query, scale) if scales_query else query).op("MatMul", transposed_key)
    scores = scores if scales_query else times(g, scores, scale)
    if g.chance(0.5):
        weights = mask_scores(g, scores).op("Softmax", axis=-1)
    else:
        weights = scores.op("Softmax", axis=-2 if g.chance(0.15) else -1)
    if g.chance(0.1):
        weights = g.op("Where", weights.op("IsNaN"), g.choice([0.0, 0.0, 0.5]), weights)
    return weights.op("MatMul", value)


@motif(2)
def attention(g: Builder, x: Value) -> Value:
    batch = [size if g.chance(0.8) else 1 for size in x.shape[:-2]]
    keys = g.choice([1, 5, 17, 50, x.shape[-2]])
    key, value = (g.input([*batch, keys, width]) for width in (x.shape[-1], g.choice(CHANNELS)))
    return attend(g, x, swap_last(key), value)


@motif(4, None)
def projected_attention(g: Builder) -> Value:
    batch, length, heads = g.randint(1, 2), g.choice([2, 3, 8, 50]), g.choice([1, 1, 1, 2, 3])
    width = heads * g.choice([2, 3, 8, 16])
    x = g.input([batch, length, g.choice([width, 5])])
    memory = g.input([batch, 4, x.shape[-1]]) if g.chance(0.2) else x

    def make_heads(source: Value, order: list[int]) -> Value:
        y = project(g, source, width)
        y = y + g.shift([width]) if g.chance(0.3) else y
        y = y.op("Tanh") if g.chance(0.05) else y
        if heads > 1:
            return y.op("Reshape", [0, 0, heads, -1]).op("Transpose", perm=order)
        return y if order[-1] == 3 else swap_last(y)

    plain, transposed = [0, 2, 1, 3], [0, 2, 3, 1]
    y = attend(g, make_heads(x, plain), make_heads(memory, transposed), make_heads(memory, plain))
    return y.op("Transpose", perm=plain).op("Reshape", [0, 0, -1]) if heads > 1 else y


# Fusion and kernels.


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
